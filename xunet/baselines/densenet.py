"""ST-ED's DenseNet encoder and decoder, between an image and a 2×2 map, which is flattened."""

import math

import jax
import jax.numpy as jnp
from flax import nnx
from ml_collections import ConfigDict

from xunet.baselines.layers import convolve_up
from xunet.convolution import Conv
from xunet.errors import InputError
from xunet.model.blocks import halve
from xunet.types import Array, Images

GRID = 2
NORM_AXES = {"instance": (1, 2), "layer": (1, 2, 3)}


def _conv(inputs: int, outputs: int, rngs: nnx.Rngs, size: int = 3, stride: int = 1) -> nnx.Conv:
    start = nnx.initializers.he_normal()
    return Conv(
        inputs,
        outputs,
        (size, size),
        stride,
        padding=size // 2,
        use_bias=False,
        kernel_init=start,
        rngs=rngs,
    )


def _activate(h: Array, norm: str) -> Array:
    h = h - h.mean(NORM_AXES[norm], keepdims=True)
    return nnx.leaky_relu(h * jax.lax.rsqrt((h * h).mean(NORM_AXES[norm], keepdims=True) + 1e-5))


def _block_count(config: ConfigDict) -> int:
    """One for each size from a quarter of the image down to 2 px."""
    count = math.log2(config.data.image_size / (2 * GRID))
    if count < 1 or count % 1:
        raise InputError("config.data.image_size must be a power of two, 8 or more.")
    return int(count)


class DenseBlock(nnx.Module):
    """Each layer appends `growth` channels."""

    def __init__(self, inputs: int, sizes: ConfigDict, rngs: nnx.Rngs) -> None:
        self.norm, self.outputs = sizes.norm, inputs + sizes.layers * sizes.growth
        widths = range(inputs, self.outputs, sizes.growth)
        self.convs = nnx.List(_conv(width, sizes.growth, rngs) for width in widths)

    def __call__(self, h: Array) -> tuple[Array, Array]:
        """All the channels, as they are and activated. Each is normalised only once."""
        raw, active = [h], _activate(h, self.norm)
        for conv in self.convs:
            raw.append(conv(active))
            active = jnp.concatenate([active, _activate(raw[-1], self.norm)], axis=-1)
        return jnp.concatenate(raw, axis=-1), active


class Encoder(nnx.Module):
    """Images to latents [B, outputs]."""

    def __init__(self, config: ConfigDict, rngs: nnx.Rngs) -> None:
        sizes = config.model
        self.norm, width = sizes.norm, 2 * sizes.width
        self.conv1 = _conv(3, sizes.width, rngs, stride=2)
        self.conv2 = _conv(sizes.width, width, rngs, stride=2)
        blocks = []
        for _ in range(_block_count(config)):
            blocks.append(DenseBlock(width, sizes, rngs))
            width = blocks[-1].outputs
        self.blocks, self.outputs = nnx.List(blocks), width * GRID**2
        self.transitions = nnx.List(_conv(b.outputs, b.outputs, rngs, size=1) for b in blocks[:-1])

    def __call__(self, images: Images) -> Array:
        h = self.conv2(_activate(self.conv1(images), self.norm))
        for block, transition in zip(self.blocks, self.transitions, strict=False):
            h = transition(halve(block(h)[1]))  # pooling first gives the same, for less work
        return self.blocks[-1](h)[0].transpose(0, 3, 1, 2).reshape(len(h), -1)


class Decoder(nnx.Module):
    """Latents [B, inputs] to images. Each transition keeps the share `compression` of its width."""

    def __init__(self, inputs: int, config: ConfigDict, rngs: nnx.Rngs) -> None:
        sizes = config.model
        if inputs % GRID**2:
            raise InputError(f"config.model.appearance must be a multiple of {GRID**2}.")
        self.norm = sizes.norm
        blocks, transitions = [DenseBlock(inputs // GRID**2, sizes, rngs)], []
        for _ in range(_block_count(config) - 1):
            width = math.ceil(blocks[-1].outputs * sizes.compression)
            transitions.append(_conv(blocks[-1].outputs, width, rngs))
            blocks.append(DenseBlock(width, sizes, rngs))
        self.blocks, self.transitions = nnx.List(blocks), nnx.List(transitions)
        self.conv1 = _conv(blocks[-1].outputs, 2 * sizes.width, rngs)
        self.conv2 = _conv(2 * sizes.width, sizes.width, rngs)
        self.conv3 = _conv(sizes.width, 3, rngs)

    def __call__(self, latents: Array) -> Images:
        h = latents.reshape(len(latents), -1, GRID, GRID).transpose(0, 2, 3, 1)
        for block, transition in zip(self.blocks, self.transitions, strict=False):
            h = convolve_up(block(h)[1], transition.kernel[...])
        h = self.blocks[-1](h)[0]
        for conv in (self.conv1, self.conv2):
            h = _activate(convolve_up(h, conv.kernel[...]), self.norm)
        return self.conv3(h)
