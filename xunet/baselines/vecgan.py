"""VecGAN (Dalva et al., 2022), as ReDirTrans's supplement adapts it in its section D.2."""

from typing import Any

import jax.numpy as jnp
from flax import nnx
from ml_collections import ConfigDict

from xunet.baselines.baseline import DenseBaseline, Terms
from xunet.baselines.densenet import Decoder
from xunet.baselines.layers import LabelHead, Mlp
from xunet.baselines.objective import label_error
from xunet.baselines.sted import LABEL_WIDTH, ROTATABLE
from xunet.request import Request
from xunet.types import Angles, Array, Images


class VecGan(DenseBaseline):
    """Each of the four angles moves the latent along one fixed direction."""

    def __init__(self, config: ConfigDict, rngs: nnx.Rngs) -> None:
        super().__init__(config, rngs)
        width, latent = self.encoder.outputs, config.model.appearance + ROTATABLE
        self.labels = LabelHead(width, LABEL_WIDTH, rngs=rngs)
        self.embeddings = Mlp(width, width, latent, rngs=rngs)
        self.scales = Mlp(4, 32, 64, 64, 4, rngs=rngs)  # table 8
        self.axes = nnx.Param(rngs.params.normal((4, latent)) * latent**-0.5)
        self.decoder = Decoder(latent, config, rngs)

    def directions(self) -> Array:
        """A [4, latent], by Gram-Schmidt. Each row has entries of about unit size, as f does."""
        rows: list[Array] = []
        for row in self.axes[...]:
            row -= sum(other * (other @ row) for other in rows)
            rows.append(row / jnp.linalg.norm(row))
        return jnp.stack(rows) * len(rows[0]) ** 0.5

    def read(self, images: Images) -> Angles:
        return self.labels(self.encoder(images))

    def edit(self, request: Request) -> tuple[Array, Angles]:
        """f_s + (S(c_t) - S(ĉ_s)) A, and ĉ_s."""
        h = self.encoder(request.source)
        own = self.labels(h)
        wanted = jnp.where(request.turned[..., None], request.target_angles, own)
        new, old = (self.scales(angles.reshape(-1, 4)) for angles in (wanted, own))
        return self.embeddings(h) + (new - old) @ self.directions(), own

    def redirect(self, request: Request) -> Images:
        return self.decoder(self.edit(request)[0])

    def attempt(
        self, request: Request, target: Images, keys: Array, frozen: dict[str, Any]
    ) -> tuple[Images, Array, Terms]:
        latent, own = self.edit(request)
        made = self.decoder(latent)
        return made, made, {"labels": label_error(own, request.source_angles)}
