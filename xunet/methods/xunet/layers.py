"""Copies of the source that move as a whole, one with the iris and one with a pair of glasses.

A smooth flow cannot slide one thing past another without stretching both.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from xunet import geometry
from xunet.methods.xunet import warps
from xunet.resampling import pixel_grid, smooth
from xunet.types import Angles, Array, Images

LEVERS = np.array([[(10.5, 7), (-7, -7)], [(0, 0), (13, 13)]], np.float32)
"""The millimetres (right, down) that the iris and the glasses move past the lids, for a unit change
in the direction of the gaze and in that of the head."""
COUNT = len(LEVERS)
LEARNT_UNIT, CHOICE_GAIN = 14.0, 3.0  # these set how fast the iris's motion and the shares learn


def crop_width(crop: str) -> float:
    """About how many millimetres a crop spans. Any but an eye's is taken for a face's."""
    return 47.0 if crop == "eye" else geometry.DISTANCE * geometry.FACE_SIZE / geometry.FOCAL_LENGTH


class Layers(NamedTuple):
    """The copies [COUNT, B, H, W, 3], and how many pixels beyond the source each pixel lies."""

    images: Images
    beyond: Array

    def greys(self) -> Array:
        """The copies as the network sees them, [B, H, W, COUNT]."""
        return jnp.moveaxis(jax.lax.stop_gradient(self.images).mean(-1), 0, -1)

    def composed(self, moved: Images, choice: Array) -> tuple[Images, Array]:
        """`moved` and the copies, in the shares that `choice` [B, H, W, COUNT] gives each pixel.

        Also how blended each pixel is, which is 0 where it comes from one of them alone.
        """
        logits = jnp.moveaxis(CHOICE_GAIN * smooth(choice, 2), -1, 0)[..., None] - self.beyond
        shares = nnx.softmax(jnp.concatenate([jnp.zeros_like(logits[:1]), logits]), axis=0)
        return shares[0] * moved + (shares[1:] * self.images).sum(0), 1 - (shares**2).sum(0)


class Rigid(nnx.Module):
    """Motions that are affine in the picture, and linear in the turn.

    Only the iris's is refined by learning. The glasses' is fixed by their distance from the eye.
    """

    def __init__(self) -> None:
        self.iris = nnx.Param(jnp.zeros((2, 3, 3, 2)))

    def __call__(self, images: Images, source: Angles, target: Angles, width: Array) -> Layers:
        """For a crop that spans `width` millimetres."""
        size, learnt = images.shape[1], LEARNT_UNIT * self.iris[...]
        motions = jnp.stack([learnt, jnp.zeros_like(learnt)])
        motions = motions.at[:, :, (0, 1), 2, (0, 1)].add(-LEVERS) / width
        turn = geometry.direction(target) - geometry.direction(source)
        matrices = jnp.einsum("bdv,kdvij->ikbj", turn, motions, precision="highest")
        per_column, per_row, shift = matrices[..., None, None, :]
        across = (pixel_grid(size) - (size - 1) / 2) / size
        flows = across[..., :1] * per_column + across[..., 1:] * per_row + shift
        beyond = size * nnx.relu(jnp.abs(across + flows) - 0.5).max(-1, keepdims=True)
        return Layers(jnp.stack([warps.move(images, f / warps.FLOW_UNIT) for f in flows]), beyond)
