"""The X-UNet's blocks. Each acts on one frame, [B, H, W, C]; both frames use the same blocks."""

import math
from collections.abc import Callable
from typing import Literal

import jax
import jax.numpy as jnp
from flax import nnx

from xunet import randomness
from xunet.convolution import Conv
from xunet.model.sizes import Sizes
from xunet.types import Array

ZEROS = nnx.initializers.zeros


def halve(h: Array) -> Array:
    """The mean of each 2×2 cell."""
    return (h[:, ::2, ::2] + h[:, ::2, 1::2] + h[:, 1::2, ::2] + h[:, 1::2, 1::2]) / 4


def double(h: Array) -> Array:
    """Each pixel repeated over a 2×2 cell."""
    return h.repeat(2, axis=1).repeat(2, axis=2)


class GroupNorm(nnx.Module):
    """Group normalisation with float32 statistics.

    It reduces over pixels first and over each group second, which keeps the channels contiguous
    and takes a fraction of the time of `nnx.GroupNorm` on a CPU.
    """

    def __init__(self, width: int, groups: int) -> None:
        self.groups = groups
        self.scale = nnx.Param(jnp.ones(width))
        self.bias = nnx.Param(jnp.zeros(width))

    def _group_mean(self, x: Array) -> Array:
        groups = x.mean((1, 2)).reshape(len(x), self.groups, -1)
        return groups.mean(-1).repeat(groups.shape[-1], axis=-1)[:, None, None]

    def __call__(self, h: Array) -> Array:
        x = h.astype(jnp.float32)
        mean = self._group_mean(x)
        variance = jnp.maximum(self._group_mean(x * x) - mean * mean, 0)
        gain = jax.lax.rsqrt(variance + 1e-6) * self.scale[...]
        return (x * gain + (self.bias[...] - mean * gain)).astype(h.dtype)


class Residual(nnx.Module):
    """Two convolutions around FiLM by the embedding, which is a map or one vector per frame."""

    def __init__(
        self,
        width_in: int,
        width: int,
        sizes: Sizes,
        rngs: nnx.Rngs,
        resample: Callable[[Array], Array] | None = None,
    ) -> None:
        dtype = sizes.dtype
        self.resample, self.dropout = resample, sizes.dropout
        self.norm1 = GroupNorm(width_in, sizes.groups)
        self.conv1 = Conv(width_in, width, (3, 3), dtype=dtype, rngs=rngs)
        self.norm2 = GroupNorm(width, sizes.groups)
        self.film = nnx.Linear(sizes.embedding, 2 * width, dtype=dtype, rngs=rngs)
        self.conv2 = Conv(width, width, (3, 3), kernel_init=ZEROS, dtype=dtype, rngs=rngs)
        self.shortcut = (
            None if width_in == width else nnx.Linear(width_in, width, dtype=dtype, rngs=rngs)
        )

    def __call__(self, h: Array, embedding: Array, keys: Array | None = None) -> Array:
        """Dropout applies when there are `keys`, one per example."""
        a = nnx.swish(self.norm1(h))
        if self.resample:
            a, h = self.resample(a), self.resample(h)
        scale, shift = jnp.split(self.film(nnx.swish(embedding)), 2, axis=-1)
        a = nnx.swish(self.norm2(self.conv1(a)) * (1 + scale) + shift)
        if keys is not None and self.dropout:
            kept = randomness.uniform(keys, a.shape[1:]) >= self.dropout
            a = jnp.where(kept, a / (1 - self.dropout), 0)
        if self.shortcut is not None:
            h = self.shortcut(h)
        return (self.conv2(a) + h) / math.sqrt(2)


def _kernel(query: Array) -> Literal["cudnn"] | None:
    """cuDNN's fused attention, wherever it takes these arrays."""
    fits = query.dtype == jnp.bfloat16 and query.shape[-1] in range(8, 129, 8)
    return "cudnn" if fits and jax.default_backend() == "gpu" else None


class Attention(nnx.Module):
    """Attention from a frame to itself or, if `cross`, to the other frame."""

    def __init__(self, width: int, sizes: Sizes, rngs: nnx.Rngs, *, cross: bool) -> None:
        self.heads, self.cross = sizes.heads, cross
        self.norm = GroupNorm(width, sizes.groups)
        self.query, self.key, self.value = (
            nnx.Linear(width, width, dtype=sizes.dtype, rngs=rngs) for _ in range(3)
        )
        self.out = nnx.Linear(width, width, kernel_init=ZEROS, dtype=sizes.dtype, rngs=rngs)

    def __call__(self, h: Array, context: Array) -> Array:
        def heads(x: Array) -> Array:
            return x.reshape(len(x), -1, self.heads, x.shape[-1] // self.heads)

        a, b = self.norm(h), self.norm(context)
        query, key, value = heads(self.query(a)), heads(self.key(b)), heads(self.value(b))
        mixed = jax.nn.dot_product_attention(query, key, value, implementation=_kernel(query))
        return (self.out(mixed.reshape(h.shape)) + h) / math.sqrt(2)
