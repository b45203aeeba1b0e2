"""What FiLM is told: the noise level and the pose of a frame.

A pose embedding takes the frame's angles [B, K, 2] for K directions, the other frame's, the
frame's role, and which examples are conditional. It returns one map or one vector per level.
"""

import math

import jax.numpy as jnp
from flax import nnx

from xunet.convolution import Conv
from xunet.geometry import rotation
from xunet.model.sizes import Sizes
from xunet.resampling import pixel_grid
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


class PoseMap(nnx.Module):
    """Features for each pixel, plus a learned table and role, convolved down to each level."""

    def __init__(self, depth: int, sizes: Sizes, rngs: nnx.Rngs) -> None:
        self.size, start = sizes.image // sizes.patch, nnx.initializers.normal(depth**-0.5)
        self.positions = nnx.Param(start(rngs.params(), (self.size, self.size, depth)))
        self.roles = nnx.Param(start(rngs.params(), (2, depth)))
        self.levels = nnx.List(
            Conv(depth, sizes.embedding, (3, 3), 2**level, dtype=sizes.dtype, rngs=rngs)
            for level in range(len(sizes.multipliers))
        )

    def features(self, own: Array, other: Array, role: int) -> Array:
        """[B, size, size, depth]."""
        raise NotImplementedError

    def __call__(self, own: Array, other: Array, role: int, present: Array) -> list[Array]:
        pose = self.features(own, other, role) * present[:, None, None, None]
        return [conv(pose + self.positions[...] + self.roles[role]) for conv in self.levels]


class RotationMap(PoseMap):
    """The thesis's embedding (section 4.2.2): Eq. 4.2, a dense layer to H×W×3, then Eq. 4.3."""

    OCTAVES = 4  # the thesis gives no L; this is NeRF's for directions

    def __init__(self, directions: int, sizes: Sizes, rngs: nnx.Rngs) -> None:
        self.dense = nnx.Linear(9 * directions, (sizes.image // sizes.patch) ** 2 * 3, rngs=rngs)
        super().__init__(3 * 2 * self.OCTAVES, sizes, rngs)

    def matrices(self, own: Angles, other: Angles, role: int) -> Array:
        return rotation(own)

    def features(self, own: Angles, other: Angles, role: int) -> Array:
        plane = self.dense(self.matrices(own, other, role).reshape(len(own), -1))
        return positional_encoding(plane.reshape(-1, self.size, self.size, 3), self.OCTAVES)


class RelativeMap(RotationMap):
    """Section 6.4.1: the same, of R R_source⁻¹, which is the identity for the source."""

    def matrices(self, own: Angles, other: Angles, role: int) -> Array:
        return rotation(own) @ rotation(own if role == SOURCE else other).mT


class RayMap(PoseMap):
    """3DiM's embedding (section 5.1.1): each pixel's ray. It takes cameras in place of angles."""

    OCTAVES = (15, 8)  # of the origin and of the direction

    def __init__(self, directions: int, sizes: Sizes, rngs: nnx.Rngs) -> None:
        super().__init__(sum(3 + 6 * octaves for octaves in self.OCTAVES), sizes, rngs)

    def features(self, own: Array, other: Array, role: int) -> Array:
        parts = []
        for vectors, octaves in zip(rays(own, self.size), self.OCTAVES, strict=True):
            parts += [vectors, positional_encoding(vectors / math.pi, octaves)]
        return jnp.concatenate(parts, axis=-1)


def rays(cameras: Array, size: int) -> tuple[Array, Array]:
    """The origin t and the direction R K⁻¹ (x, y, 1) through each pixel, each [B, H, W, 3]."""
    turn, origin, intrinsics = jnp.split(cameras, [3, 4], axis=-1)
    points = jnp.concatenate([(pixel_grid(size) + 0.5) / size, jnp.ones((size, size, 1))], -1)
    along = jnp.einsum(
        "bij,bjk,hwk->bhwi", turn, jnp.linalg.inv(intrinsics), points, precision="highest"
    )
    along /= jnp.linalg.norm(along, axis=-1, keepdims=True)
    return jnp.broadcast_to(origin.reshape(-1, 1, 1, 3), along.shape), along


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


POSE_EMBEDDINGS = {
    "map": RotationMap,
    "relative": RelativeMap,
    "rays": RayMap,
    "vector": RotationVector,
}
