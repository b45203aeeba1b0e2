"""The estimators that judge results: ResNet-50 (thesis table 5.2), and a ResNet-18 for a CPU."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
from flax import nnx

from xunet.perception.batch_norm import ConvNorm
from xunet.types import Angles, Images


class Layout(NamedTuple):
    """The blocks in each stage, their kind, and the stride of the stem's pool."""

    depths: Sequence[int]
    bottleneck: bool
    pool_stride: int


LAYOUTS = {
    # ST-ED's stride of 1 leaves no trace in the weights: the usual 2 would load them and misread.
    "resnet50": Layout((3, 4, 6, 3), bottleneck=True, pool_stride=1),
    # Without its last stage, which would see 2×2 pixels of an eye crop.
    "resnet18": Layout((2, 2, 2), bottleneck=False, pool_stride=2),
}


class Block(nnx.Module):
    """A residual block at `width` channels. A bottleneck returns four times as many."""

    def __init__(
        self, inputs: int, width: int, stride: int, bottleneck: bool, *, rngs: nnx.Rngs
    ) -> None:
        self.outputs = outputs = 4 * width if bottleneck else width
        shapes = [(inputs, width, 3, stride), (width, width, 3, 1)]
        if bottleneck:
            shapes = [(inputs, width, 1, 1), (width, width, 3, stride), (width, outputs, 1, 1)]
        self.units = nnx.List(ConvNorm(*shape, rngs=rngs) for shape in shapes)
        self.shortcut = (
            ConvNorm(inputs, outputs, 1, stride, rngs=rngs) if inputs != outputs else None
        )

    def __call__(self, x: jax.Array, axis_name: str | None) -> jax.Array:
        h = x
        for index, unit in enumerate(self.units):
            h = unit(nnx.relu(h) if index else h, axis_name)
        return nnx.relu(h + (x if self.shortcut is None else self.shortcut(x, axis_name)))


class ResNetTrunk(nnx.Module):
    """torchvision's ResNet without `fc`."""

    def __init__(self, layout: Layout, *, rngs: nnx.Rngs) -> None:
        self.stem, self.outputs = ConvNorm(3, 64, 7, 2, rngs=rngs), 64
        self.pool_stride = layout.pool_stride
        stages = []
        for level, depth in enumerate(layout.depths):
            blocks = []
            for index in range(depth):
                stride = 2 if level and not index else 1
                blocks.append(
                    Block(self.outputs, 64 << level, stride, layout.bottleneck, rngs=rngs)
                )
                self.outputs = blocks[-1].outputs
            stages.append(nnx.List(blocks))
        self.stages = nnx.List(stages)

    def __call__(self, images: Images, axis_name: str | None) -> jax.Array:
        """[B, outputs], averaged over space."""
        h = nnx.relu(self.stem(images, axis_name))
        h = nnx.max_pool(h, (3, 3), strides=(self.pool_stride,) * 2, padding=((1, 1), (1, 1)))
        for stage in self.stages:
            for block in stage:
                h = block(h, axis_name)
        return h.mean(axis=(1, 2))


class ResNetEstimator(nnx.Module):
    """An estimator of gaze and head. With "resnet50" it is ST-ED's."""

    def __init__(self, network: str = "resnet50", *, rngs: nnx.Rngs) -> None:
        as_in_pytorch = nnx.initializers.variance_scaling(1 / 3, "fan_in", "uniform")
        self.network, self.trunk = network, ResNetTrunk(LAYOUTS[network], rngs=rngs)
        self.fc = nnx.Linear(self.trunk.outputs, 4, kernel_init=as_in_pytorch, rngs=rngs)

    def __call__(self, images: Images, axis_name: str | None = None) -> Angles:
        """[B, 2 (gaze, head), 2].

        With `axis_name` it trains: batch norm takes its statistics from the whole batch along that
        mapped axis and updates the running ones. Without, it uses the running ones.
        """
        return self.fc(self.trunk(images, axis_name)).reshape(-1, 2, 2)

    def with_features(self, images: Images, early: bool = False) -> tuple[Angles, list[jax.Array]]:
        """The angles, and the pooled activations that they are read from, `early` or not."""
        pooled = self.trunk(images, None)
        return self.fc(pooled).reshape(-1, 2, 2), [pooled]
