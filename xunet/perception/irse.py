"""The IR-SE backbone of ArcFace and e4e: residual blocks with squeeze-and-excitation."""

from collections.abc import Sequence

import jax.numpy as jnp
from flax import nnx

from xunet.convolution import Conv
from xunet.perception.batch_norm import BatchNorm, ConvNorm
from xunet.types import Array, Images

WIDTHS, DEPTHS = (64, 128, 256, 512), (3, 4, 14, 3)
SQUEEZE = 16
NAMES = (
    (r"backbone\.stem\.conv", "input_layer.0"),
    (r"backbone\.stem\.norm", "input_layer.1"),
    (r"backbone\.bend", "input_layer.2"),
    (r"backbone\.blocks", "body"),
    (r"shortcut\.conv", "shortcut_layer.0"),
    (r"shortcut\.norm", "shortcut_layer.1"),
    (r"(body\.\d+)\.norm", r"\1.res_layer.0"),
    (r"(body\.\d+)\.conv", r"\1.res_layer.1"),
    (r"(body\.\d+)\.bend", r"\1.res_layer.2"),
    (r"strided\.conv", "res_layer.3"),
    (r"strided\.norm", "res_layer.4"),
    (r"squeeze", "res_layer.5.fc1"),
    (r"excite", "res_layer.5.fc2"),
)
"""From our paths to PyTorch's, for `renamed_layers`."""


class PRelu(nnx.Module):
    """A leaky ReLU with a learned slope for each channel."""

    def __init__(self, width: int) -> None:
        self.slope = nnx.Param(jnp.full(width, 0.25, jnp.float32))

    def __call__(self, h: Array) -> Array:
        return jnp.where(h > 0, h, self.slope[...] * h)


class Block(nnx.Module):
    """Two convolutions, whose channels are gated by their means."""

    def __init__(self, inputs: int, width: int, stride: int, *, rngs: nnx.Rngs) -> None:
        self.stride, narrow = stride, max(width // SQUEEZE, 1)
        self.norm, self.bend = BatchNorm(inputs), PRelu(width)
        self.conv = Conv(inputs, width, (3, 3), use_bias=False, rngs=rngs)
        self.strided = ConvNorm(width, width, 3, stride, rngs=rngs)
        self.squeeze = Conv(width, narrow, (1, 1), use_bias=False, rngs=rngs)
        self.excite = Conv(narrow, width, (1, 1), use_bias=False, rngs=rngs)
        self.shortcut = ConvNorm(inputs, width, 1, rngs=rngs) if inputs != width else None

    def __call__(self, x: Array, axis_name: str | None) -> Array:
        h = self.strided(self.bend(self.conv(self.norm(x, axis_name))), axis_name)
        h *= nnx.sigmoid(self.excite(nnx.relu(self.squeeze(h.mean((1, 2), keepdims=True)))))
        x = x[:, :: self.stride, :: self.stride]
        return h + (x if self.shortcut is None else self.shortcut(x, axis_name))


class Backbone(nnx.Module):
    """Four stages, each of which halves the image. By default it is IR-SE50."""

    def __init__(
        self, widths: Sequence[int] = WIDTHS, depths: Sequence[int] = DEPTHS, *, rngs: nnx.Rngs
    ) -> None:
        self.stem, self.bend = ConvNorm(3, widths[0], 3, rngs=rngs), PRelu(widths[0])
        blocks, inputs = [], widths[0]
        for width, depth in zip(widths, depths, strict=True):
            blocks.append(Block(inputs, width, 2, rngs=rngs))
            blocks += [Block(width, width, 1, rngs=rngs) for _ in range(depth - 1)]
            inputs = width
        self.blocks = nnx.List(blocks)

    def __call__(self, images: Images, axis_name: str | None = None) -> list[Array]:
        """The output of each stage. With `axis_name`, batch norm trains along that mapped axis."""
        h, by_size = self.bend(self.stem(images, axis_name)), {}
        for block in self.blocks:
            h = block(h, axis_name)
            by_size[h.shape[1]] = h
        return list(by_size.values())
