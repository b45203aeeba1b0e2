"""ReDirTrans-GAN: a translator for each row of W+, between a frozen encoder and generator."""

from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx
from ml_collections import ConfigDict

from xunet.baselines.baseline import Baseline, Terms
from xunet.baselines.gan.inversion import Inversion, delta_norm
from xunet.baselines.layers import Mlp
from xunet.baselines.objective import label_error
from xunet.baselines.redirtrans import Projection, Translator
from xunet.devices import AXIS
from xunet.errors import InputError
from xunet.geometry import angular_error
from xunet.losses import cosine_distance
from xunet.request import Request
from xunet.types import Angles, Array, Images

HIDDEN = (64, 128, 256)  # supplement table 2
QUIET_START = 0.01  # of the deprojector, so that training begins near the plain inversion
R1_GAMMA = 10.0
LEAST_ERROR = 0.1  # degrees, added before an error is inverted


class ReDirTransGan(Baseline):
    """It edits the first `config.model.rows` rows."""

    def __init__(
        self, config: ConfigDict, rngs: nnx.Rngs, inversion: Inversion | None = None
    ) -> None:
        self.inversion = inversion or Inversion(config.data.image_size, config.inversion, rngs)
        rows, width = config.model.rows, self.inversion.width
        if rows > self.inversion.rows:
            raise InputError(f"config.model.rows must be {self.inversion.rows} or fewer.")
        self.translators = nnx.List(
            Translator(width, HIDDEN, rngs, QUIET_START) for _ in range(rows)
        )
        self.logits = nnx.Param(jnp.zeros((2, rows)))
        self.critic = Mlp(width, width, width, width, 1, rngs=rngs, slope=0.2)

    @property
    def layer_weights(self) -> Array:
        """p [2 (gaze, head), rows], with a mean of 1."""
        return len(self.translators) * nnx.softmax(self.logits[...])

    def project(self, code: Array) -> list[Projection]:
        return [translator.project(code[:, k]) for k, translator in enumerate(self.translators)]

    def edit(self, code: Array, angles: Angles, turned: Array) -> Array:
        """f̂_k = f_k + Σ_i p_ik Δ_ik, where Δ_i swaps direction i's embedding alone."""
        alone = [turned & only for only in jnp.eye(2, dtype=bool)]
        rows = zip(self.translators, self.project(code), self.layer_weights.T, strict=True)
        residuals = [
            sum(p[i] * translator.residual(source, angles, alone[i]) for i in range(2))
            for translator, source, p in rows
        ]
        return code.at[:, : len(residuals)].add(jnp.stack(residuals, axis=1))

    def read(self, images: Images) -> Angles:
        angles = jnp.stack([row.angles for row in self.project(self.inversion.encode(images))], -1)
        return jnp.mean(angles * self.layer_weights[:, None], axis=-1)

    def redirect(self, request: Request) -> Images:
        code = self.inversion.encode(request.source)
        return self.inversion.decode(self.edit(code, request.target_angles, request.turned))

    def attempt(
        self, request: Request, target: Images, keys: Array, frozen: dict[str, Any]
    ) -> tuple[Images, Array, Terms]:
        """Inversion moves the gaze, so the source's labels are read from the inverted picture."""
        code = self.inversion.encode(request.source)
        labels, rows = frozen["estimator"](self.inversion.decode(code)), self.project(code)
        edited = self.edit(code, request.target_angles, request.turned)
        angles = jnp.stack([row.angles for row in rows])
        errors = jnp.degrees(angular_error(jax.lax.stop_gradient(angles), labels)).mean(1)
        accuracy = 1 / (jax.lax.pmean(errors, AXIS).T + LEAST_ERROR)
        terms = {
            "labels": label_error(angles, labels),
            "embedding": sum(row.spread() for row in rows) / len(rows),
            "layer_weights": 2 * cosine_distance(self.layer_weights, accuracy),
            "delta": delta_norm(edited),
        }
        return self.inversion.decode(edited), edited, terms

    def suspicion(self, shown: Array) -> Array:
        return -self.critic(shown)

    def critic_loss(self, shown: Array, target: Images, keys: Array) -> Array:
        """Rows of the edited code against the mapping network's, with the R1 penalty."""
        real = self.inversion.sample(keys)
        slopes = jax.grad(lambda rows: self.critic(rows).sum())(real)
        entropy = nnx.softplus(-self.critic(real)).mean() + nnx.softplus(self.critic(shown)).mean()
        return entropy + R1_GAMMA / 2 * jnp.sum(slopes**2, -1).mean()
