"""Batch normalisation, alone and after a convolution."""

import jax
import jax.numpy as jnp
from flax import nnx

from xunet.convolution import Conv

MOMENTUM = 0.1
EPSILON = 1e-5


class BatchNorm(nnx.Module):
    """PyTorch's batch norm, over the batches of all devices.

    `nnx.BatchNorm` fixes its axis when built, and keeps the biased variance.
    """

    def __init__(self, channels: int) -> None:
        self.scale = nnx.Param(jnp.ones(channels))
        self.bias = nnx.Param(jnp.zeros(channels))
        self.mean = nnx.BatchStat(jnp.zeros(channels))
        self.var = nnx.BatchStat(jnp.ones(channels))

    def __call__(self, h: jax.Array, axis_name: str | None) -> jax.Array:
        if axis_name is None:
            mean, var = self.mean[...], self.var[...]
        else:
            mean = jax.lax.pmean(h.mean(axis=(0, 1, 2)), axis_name)
            var = jax.lax.pmean(jnp.square(h - mean).mean(axis=(0, 1, 2)), axis_name)
            count = h.size // h.shape[-1] * jax.lax.axis_size(axis_name)
            for running, seen in (self.mean, mean), (self.var, var * (count / max(count - 1, 1))):
                running.set_value((1 - MOMENTUM) * running[...] + MOMENTUM * seen)
        return (h - mean) * (self.scale[...] * jax.lax.rsqrt(var + EPSILON)) + self.bias[...]


class ConvNorm(nnx.Module):
    """A convolution without bias, then batch norm."""

    def __init__(
        self, inputs: int, outputs: int, size: int, stride: int = 1, *, rngs: nnx.Rngs
    ) -> None:
        self.conv = Conv(
            inputs,
            outputs,
            (size, size),
            strides=stride,
            padding=size // 2,
            use_bias=False,
            kernel_init=nnx.initializers.variance_scaling(2, "fan_out", "normal"),
            rngs=rngs,
        )
        self.norm = BatchNorm(outputs)

    def __call__(self, h: jax.Array, axis_name: str | None) -> jax.Array:
        return self.norm(self.conv(h), axis_name)
