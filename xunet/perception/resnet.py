"""ResNet-50: the estimator that judges results (thesis table 5.2)."""

import jax
import jax.numpy as jnp
from flax import nnx

from xunet.types import Angles, Images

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
            for running, seen in (self.mean, mean), (self.var, var * (count / (count - 1))):
                running.set_value((1 - MOMENTUM) * running[...] + MOMENTUM * seen)
        return (h - mean) * (self.scale[...] * jax.lax.rsqrt(var + EPSILON)) + self.bias[...]


class ConvNorm(nnx.Module):
    """A convolution without bias, then batch norm."""

    def __init__(
        self, inputs: int, outputs: int, size: int, stride: int = 1, *, rngs: nnx.Rngs
    ) -> None:
        self.conv = nnx.Conv(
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


class Bottleneck(nnx.Module):
    """A residual block that works at `width` channels and returns four times as many."""

    def __init__(self, inputs: int, width: int, stride: int, *, rngs: nnx.Rngs) -> None:
        outputs = 4 * width
        self.narrow = ConvNorm(inputs, width, 1, rngs=rngs)
        self.mix = ConvNorm(width, width, 3, stride, rngs=rngs)
        self.widen = ConvNorm(width, outputs, 1, rngs=rngs)
        self.shortcut = (
            ConvNorm(inputs, outputs, 1, stride, rngs=rngs) if inputs != outputs else None
        )

    def __call__(self, x: jax.Array, axis_name: str | None) -> jax.Array:
        h = nnx.relu(self.narrow(x, axis_name))
        h = nnx.relu(self.mix(h, axis_name))
        h = self.widen(h, axis_name)
        return nnx.relu(h + (x if self.shortcut is None else self.shortcut(x, axis_name)))


class ResNetTrunk(nnx.Module):
    """torchvision's ResNet-50 without `fc`, and with ST-ED's stride of 1 in the stem's pool.

    That stride leaves no trace in the weights: the usual 2 would load them and misread angles.
    """

    def __init__(self, *, rngs: nnx.Rngs) -> None:
        def stage(inputs: int, width: int, depth: int, stride: int) -> nnx.List:
            first = Bottleneck(inputs, width, stride, rngs=rngs)
            rest = (Bottleneck(4 * width, width, 1, rngs=rngs) for _ in range(depth - 1))
            return nnx.List([first, *rest])

        self.stem = ConvNorm(3, 64, 7, 2, rngs=rngs)
        self.stages = nnx.List(
            [
                stage(64, 64, depth=3, stride=1),
                stage(256, 128, depth=4, stride=2),
                stage(512, 256, depth=6, stride=2),
                stage(1024, 512, depth=3, stride=2),
            ]
        )

    def __call__(self, images: Images, axis_name: str | None) -> jax.Array:
        """[B, 2048], averaged over space."""
        h = nnx.relu(self.stem(images, axis_name))
        h = nnx.max_pool(h, (3, 3), strides=(1, 1), padding="SAME")
        for stage in self.stages:
            for block in stage:
                h = block(h, axis_name)
        return h.mean(axis=(1, 2))


class ResNetEstimator(nnx.Module):
    """ST-ED's ResNet-50 estimator of gaze and head."""

    def __init__(self, *, rngs: nnx.Rngs) -> None:
        as_in_pytorch = nnx.initializers.variance_scaling(1 / 3, "fan_in", "uniform")
        self.trunk = ResNetTrunk(rngs=rngs)
        self.fc = nnx.Linear(2048, 4, kernel_init=as_in_pytorch, rngs=rngs)

    def __call__(self, images: Images, axis_name: str | None = None) -> Angles:
        """[B, 2 (gaze, head), 2].

        With `axis_name` it trains: batch norm takes its statistics from the whole batch along that
        mapped axis and updates the running ones. Without, it uses the running ones.
        """
        return self.fc(self.trunk(images, axis_name)).reshape(-1, 2, 2)

    def with_features(self, images: Images) -> tuple[Angles, list[jax.Array]]:
        """The angles, and the pooled activations that they are read from."""
        pooled = self.trunk(images, None)
        return self.fc(pooled).reshape(-1, 2, 2), [pooled]
