"""ReDirTrans (Jin et al., 2023): takes gaze and head out of a latent, and puts new ones in."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import nnx
from ml_collections import ConfigDict

from xunet.baselines.baseline import DenseBaseline, Terms
from xunet.baselines.densenet import Decoder
from xunet.baselines.layers import LabelHead, Mlp
from xunet.baselines.objective import label_error
from xunet.baselines.sted import LABEL_WIDTH, VECTORS
from xunet.devices import AXIS
from xunet.geometry import rotation
from xunet.losses import cosine_distance
from xunet.request import Request
from xunet.types import Angles, Array, Images

EMBEDDINGS = 2 * 3 * VECTORS


class Projection(NamedTuple):
    """ĉ [B, 2 (gaze, head), 2] and z [B, 2, 3, 16]."""

    angles: Angles
    embeddings: Array

    @property
    def canonical(self) -> Array:
        """z_N = R(ĉ)ᵀ z."""
        return rotation(self.angles).mT @ self.embeddings

    def moved(self, angles: Angles, turned: Array) -> Array:
        """R(c) z_N for the directions that are `turned` [B, 2], and z for the others."""
        rotated = rotation(angles) @ self.canonical
        return jnp.where(turned[..., None, None], rotated, self.embeddings)

    def spread(self) -> Array:
        """L_emb: how far each z_N of the whole batch is from the first, summed over directions."""
        own = self.canonical.reshape(len(self.angles), 2, -1)
        everyone = jax.lax.all_gather(own, AXIS, tiled=True)
        others = len(everyone) / max(len(everyone) - 1, 1)
        return 2 * others * cosine_distance(own, everyone[:1])


class Translator(nnx.Module):
    """The projector P and the deprojector DP (supplement tables 1 and 2), by hidden widths."""

    def __init__(
        self, width: int, hidden: tuple[int, int, int], rngs: nnx.Rngs, last: float = 1
    ) -> None:
        self.labels = LabelHead(width, hidden[0], rngs=rngs)
        self.embeddings = Mlp(width, hidden[1], EMBEDDINGS, rngs=rngs)
        self.deprojector = Mlp(EMBEDDINGS, hidden[2], width, rngs=rngs, last=last)

    def project(self, latent: Array) -> Projection:
        return Projection(self.labels(latent), self.embeddings(latent).reshape(-1, 2, 3, VECTORS))

    def residual(self, source: Projection, angles: Angles, turned: Array) -> Array:
        """DP(ẑ_t) - DP(z_s)."""
        new, old = (
            self.deprojector(z.reshape(-1, EMBEDDINGS))
            for z in (source.moved(angles, turned), source.embeddings)
        )
        return new - old


class ReDirTrans(DenseBaseline):
    """The translator between ST-ED's encoder and decoder."""

    def __init__(self, config: ConfigDict, rngs: nnx.Rngs) -> None:
        super().__init__(config, rngs)
        width = self.encoder.outputs
        self.translator = Translator(width, (LABEL_WIDTH, width, width // 3), rngs)
        self.decoder = Decoder(width, config, rngs)

    def read(self, images: Images) -> Angles:
        return self.translator.labels(self.encoder(images))

    def edit(self, request: Request) -> tuple[Array, Projection]:
        """f̂_t, and what was projected from f_s."""
        latent = self.encoder(request.source)
        source = self.translator.project(latent)
        residual = self.translator.residual(source, request.target_angles, request.turned)
        return latent + residual, source

    def redirect(self, request: Request) -> Images:
        return self.decoder(self.edit(request)[0])

    def attempt(
        self, request: Request, target: Images, keys: Array, frozen: dict[str, Any]
    ) -> tuple[Images, Array, Terms]:
        latent, source = self.edit(request)
        made, labels = self.decoder(latent), label_error(source.angles, request.source_angles)
        return made, made, {"labels": labels, "embedding": source.spread()}
