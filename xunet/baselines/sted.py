"""ST-ED (Zheng et al., 2020): a latent of factors, each of which is rotated by its own angles."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from flax import nnx
from ml_collections import ConfigDict

from xunet import randomness
from xunet.baselines.baseline import DenseBaseline, Terms
from xunet.baselines.densenet import Decoder
from xunet.baselines.layers import LabelHead, Mlp
from xunet.baselines.objective import label_error
from xunet.geometry import rotation
from xunet.losses import cosine_distance
from xunet.request import Request
from xunet.types import Angles, Array, Images

VECTORS = 16  # in each factor
FACTORS = 4  # with one angle, and as many with two; the last are the head and then the gaze
ROTATABLE = FACTORS * (2 + 3) * VECTORS
LABEL_WIDTH = 96


class Code(NamedTuple):
    """The factors of each image, and their pseudo-labels."""

    appearance: Array  # [B, A]
    planar: Array  # [B, 4, 2, 16]
    spatial: Array  # [B, 4, 3, 16]
    turns: Array  # [B, 4], of the planar factors
    angles: Angles  # [B, 4, 2], of the spatial ones

    @property
    def latent(self) -> Array:
        return jnp.hstack([part.reshape(len(part), -1) for part in self[:3]])

    @property
    def directions(self) -> Angles:
        """Gaze and head, in the order of labels."""
        return self.angles[:, :1:-1]

    def moved(self, turns: Array, angles: Angles) -> Code:
        """z' = Q(c') Q(c)ᵀ z."""
        cos, sin = (f(turns - self.turns)[..., None] for f in (jnp.cos, jnp.sin))
        x, y = jnp.unstack(self.planar, axis=2)
        planar = jnp.stack([cos * x - sin * y, sin * x + cos * y], axis=2)
        spatial = rotation(angles) @ rotation(self.angles).mT @ self.spatial
        return Code(self.appearance, planar, spatial, turns, angles)

    def canonical(self) -> Array:
        """The latent with every factor turned back to zero."""
        return self.moved(jnp.zeros_like(self.turns), jnp.zeros_like(self.angles)).latent


class StEd(DenseBaseline):
    """Besides gaze and head, six unnamed factors learn whatever else differs within a pair."""

    def __init__(self, config: ConfigDict, rngs: nnx.Rngs) -> None:
        super().__init__(config, rngs)
        width, latent = self.encoder.outputs, config.model.appearance + ROTATABLE
        self.labels = LabelHead(width, LABEL_WIDTH, 3 * FACTORS, rngs=rngs)
        self.embeddings = Mlp(width, width, latent, rngs=rngs)
        self.decoder = Decoder(latent, config, rngs)
        self.disentangles = bool(config.loss.disentanglement)

    def encode(self, images: Images) -> Code:
        h, count = self.encoder(images), len(images)
        latent, labels = self.embeddings(h), self.labels(h)
        start = latent.shape[1] - ROTATABLE
        appearance, *factors = jnp.split(latent, [start, start + FACTORS * 2 * VECTORS], axis=1)
        planar, spatial = (part.reshape(count, FACTORS, -1, VECTORS) for part in factors)
        return Code(appearance, planar, spatial, labels[:, :2].reshape(count, -1), labels[:, 2:])

    def read(self, images: Images) -> Angles:
        return self.encode(images).directions

    def redirect(self, request: Request) -> Images:
        code = self.encode(request.source)
        wanted = jnp.where(request.turned[..., None], request.target_angles, code.directions)
        angles = code.angles.at[:, 2:].set(wanted[:, ::-1])
        return self.decoder(code.moved(code.turns, angles).latent)

    def attempt(
        self, request: Request, target: Images, keys: Array, frozen: dict[str, Any]
    ) -> tuple[Images, Array, Terms]:
        a, b = self.encode(request.source), self.encode(target)
        made = self.decoder(a.moved(b.turns, b.angles).latent)
        errors = label_error(a.directions, request.source_angles)
        errors += label_error(b.directions, request.target_angles)
        terms = {"labels": errors / 2, "embedding": cosine_distance(a.canonical(), b.canonical())}
        if self.disentangles:
            terms["disentanglement"] = self._disentanglement(a, b, keys)
        return made, made, terms

    def _disentanglement(self, a: Code, b: Code, keys: Array) -> Array:
        """A picture with only some factors moved must encode to what it was decoded from."""
        planar, spatial = jnp.unstack(randomness.uniform(keys, (2, FACTORS)) < 0.5, axis=1)
        mixed = a.moved(
            jnp.where(planar, b.turns, a.turns), jnp.where(spatial[..., None], b.angles, a.angles)
        )
        again = self.encode(self.decoder(mixed.latent))
        apart = cosine_distance(mixed.latent, again.latent)
        return apart + label_error(mixed.directions, again.directions)
