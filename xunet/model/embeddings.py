"""What FiLM is told: the noise level and the pose of a frame.

A pose embedding takes the frame's angles [B, K, 2] for K directions, the other frame's, the
frame's role, and which examples are conditional. It returns one map or one vector per level.
"""

import math

import jax.numpy as jnp
from flax import nnx

from xunet.geometry import rotation
from xunet.model.sizes import Sizes
from xunet.types import Angles, Array

SOURCE, TARGET = range(2)


class Perceptron(nnx.Module):
    """Dense, swish, dense: features [B, F] to an embedding [B, 1, 1, E]."""

    def __init__(self, features: int, sizes: Sizes, rngs: nnx.Rngs) -> None:
        self.first = nnx.Linear(features, sizes.embedding, dtype=sizes.dtype, rngs=rngs)
        self.second = nnx.Linear(sizes.embedding, sizes.embedding, dtype=sizes.dtype, rngs=rngs)

    def __call__(self, features: Array) -> Array:
        return self.second(nnx.swish(self.first(features)))[:, None, None]


def noise_features(logsnr: Array, width: int) -> Array:
    """Sinusoids of the diffusion time that has this log-SNR: [B] to [B, width]."""
    time = 2 / math.pi * jnp.arctan(jnp.exp(-jnp.clip(logsnr, -20, 20) / 2))
    phase = 1000 * time[:, None] * 10000 ** -jnp.linspace(0, 1, width // 2)
    return jnp.concatenate([jnp.sin(phase), jnp.cos(phase)], axis=-1)


def positional_encoding(x: Array, octaves: int) -> Array:
    """Eq. 4.3 on each of the last axis's C values: [..., C] to [..., C * 2 * octaves]."""
    phase = x[..., None] * math.pi * 2.0 ** jnp.arange(octaves)
    return jnp.stack([jnp.sin(phase), jnp.cos(phase)], axis=-1).reshape(*x.shape[:-1], -1)


class RotationMap(nnx.Module):
    """The thesis's embedding (section 4.2.2): Eq. 4.2, a dense layer to H×W×3, then Eq. 4.3."""

    OCTAVES = 4  # the thesis gives no L; this is NeRF's for directions

    def __init__(self, directions: int, sizes: Sizes, rngs: nnx.Rngs) -> None:
        self.size, depth = sizes.image // sizes.patch, 3 * 2 * self.OCTAVES
        start = nnx.initializers.normal(1 / math.sqrt(depth))
        self.dense = nnx.Linear(9 * directions, self.size**2 * 3, rngs=rngs)
        self.positions = nnx.Param(start(rngs.params(), (self.size, self.size, depth)))
        self.roles = nnx.Param(start(rngs.params(), (2, depth)))
        self.levels = nnx.List(
            nnx.Conv(depth, sizes.embedding, (3, 3), 2**level, dtype=sizes.dtype, rngs=rngs)
            for level in range(len(sizes.multipliers))
        )

    def __call__(self, own: Angles, other: Angles, role: int, present: Array) -> list[Array]:
        plane = self.dense(rotation(own).reshape(len(own), -1))
        pose = positional_encoding(plane.reshape(-1, self.size, self.size, 3), self.OCTAVES)
        pose = pose * present[:, None, None, None] + self.positions[...] + self.roles[role]
        return [conv(pose) for conv in self.levels]


class RotationVector(nnx.Module):
    """One vector per frame, from its rotations (Eq. 4.2) and the turn from the other frame."""

    GAIN = 4.0  # brings turns of 15° to unit size

    def __init__(self, directions: int, sizes: Sizes, rngs: nnx.Rngs) -> None:
        self.levels = len(sizes.multipliers)
        self.perceptron = Perceptron(11 * directions + 2, sizes, rngs)

    def __call__(self, own: Angles, other: Angles, role: int, present: Array) -> list[Array]:
        parts = [(rotation(own) - jnp.eye(3)), own - other]
        pose = self.GAIN * jnp.concatenate([part.reshape(len(own), -1) for part in parts], -1)
        flags = jnp.stack([present, jnp.full(len(own), role)], -1)
        return [self.perceptron(jnp.hstack([pose * present[:, None], flags]))] * self.levels


POSE_EMBEDDINGS = {"map": RotationMap, "vector": RotationVector}
