"""What is diffused: the target itself, or its difference from the source."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from ml_collections import ConfigDict

from xunet import geometry
from xunet.redirector import Request
from xunet.resampling import resample
from xunet.types import HEAD, Images


class Anchor(NamedTuple):
    """The diffusion runs on x = scale · (image - base)."""

    base: Images
    scale: float

    def encode(self, image: Images) -> Images:
        return self.scale * (image - self.base)

    def decode(self, x: Images) -> Images:
        return self.base + x / self.scale

    def clip(self, x: Images) -> Images:
        """Keeps the image within [-1, 1]."""
        return self.encode(jnp.clip(self.decode(x), -1, 1))


def aligned_source(request: Request, config: ConfigDict, crop: str) -> Images:
    """The source, turned to the target's head pose where the crop's geometry is known."""
    if crop != "face" or "head" not in config.model.controls:
        return request.source
    warp = jax.vmap(geometry.head_warp, (0, 0, None))
    heads = request.source_angles[:, HEAD], request.target_angles[:, HEAD]
    return resample(request.source, jnp.stack(warp(*heads, config.data.image_size), axis=-1))


def anchor_at(aligned: Images, config: ConfigDict) -> Anchor:
    """The config's anchor, given the aligned source."""
    base = aligned if config.diffusion.residual else jnp.zeros_like(aligned)
    return Anchor(base, config.diffusion.scale)
