"""The X-UNet's trunk: one U-Net that both frames pass through, joined by cross-attention.

The frames travel as two streams. `begin` takes either as far as the first cross-attention, so a
sampler computes that part of the source once. `finish` takes both from there, and drops the source
at the last cross-attention, after which it cannot reach the output.
"""

import dataclasses
from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import nnx

from xunet import randomness
from xunet.convolution import Conv
from xunet.model.blocks import ZEROS, Attention, GroupNorm, Residual, double, halve
from xunet.model.embeddings import Perceptron, noise_features
from xunet.model.sizes import Sizes
from xunet.types import Array


class Stream(NamedTuple):
    """One frame on its way through the trunk."""

    h: Array
    skips: tuple[Array, ...]
    embeddings: list[Array]
    keys: Array | None


@dataclasses.dataclass(frozen=True)
class Wiring:
    """A block's place: its level, and whether it takes a skip before it or leaves one after."""

    level: int
    pops: bool = False
    pushes: bool = False


def _layout(sizes: Sizes, rngs: nnx.Rngs) -> list[tuple[Residual | Attention, Wiring]]:
    """Every block between the stem and the head, in order."""
    blocks: list[tuple[Residual | Attention, Wiring]] = []
    width, skips = sizes.channels, [sizes.channels]
    top = len(sizes.multipliers) - 1

    def x_block(level: int, pops: bool = False) -> None:
        nonlocal width
        width_in = width + (skips.pop() if pops else 0)
        width = sizes.channels * sizes.multipliers[level]
        blocks.append((Residual(width_in, width, sizes, rngs), Wiring(level, pops)))
        if level in sizes.attention_levels:
            for cross in (False, True):
                blocks.append((Attention(width, sizes, rngs, cross=cross), Wiring(level)))

    def push() -> None:
        block, wiring = blocks.pop()
        blocks.append((block, dataclasses.replace(wiring, pushes=True)))
        skips.append(width)

    for level in range(top + 1):
        for _ in range(sizes.blocks):
            x_block(level)
            push()
        if level < top:
            blocks.append((Residual(width, width, sizes, rngs, halve), Wiring(level + 1)))
            push()
    x_block(top)
    for level in range(top, -1, -1):
        for _ in range(sizes.blocks + 1):
            x_block(level, pops=True)
        if level > 0:
            blocks.append((Residual(width, width, sizes, rngs, double), Wiring(level - 1)))
    return blocks


def _to_patches(image: Array, patch: int) -> Array:
    """[B, H, W, C] to [B, H/p, W/p, p·p·C]."""
    count, cells = len(image), image.shape[1] // patch
    grid = image.reshape(count, cells, patch, cells, -1)
    return grid.swapaxes(2, 3).reshape(count, cells, cells, -1)


def _from_patches(h: Array, patch: int) -> Array:
    """The inverse of `_to_patches`."""
    count, cells = h.shape[:2]
    grid = h.reshape(count, cells, cells, patch, -1)
    return grid.swapaxes(2, 3).reshape(count, cells * patch, cells * patch, -1)


class XUNet(nnx.Module):
    """`finish(begin(source, ...), begin(noisy target, ...))` is the prediction for the target."""

    def __init__(self, sizes: Sizes, rngs: nnx.Rngs) -> None:
        self.sizes = sizes
        area, width, dtype = sizes.patch**2, sizes.channels * sizes.multipliers[0], sizes.dtype
        self.noise = Perceptron(sizes.embedding, sizes, rngs)
        self.stem = Conv(area * sizes.inputs, sizes.channels, (3, 3), dtype=dtype, rngs=rngs)
        blocks, self.wirings = zip(*_layout(sizes, rngs), strict=True)
        self.blocks = nnx.List(blocks)
        self.crossings = tuple(
            i for i, block in enumerate(blocks) if isinstance(block, Attention) and block.cross
        )
        self.norm = GroupNorm(width, sizes.groups)
        self.head = Conv(
            width, area * sizes.outputs, (3, 3), kernel_init=ZEROS, dtype=dtype, rngs=rngs
        )

    def _advance(self, index: int, stream: Stream, other: Stream) -> Stream:
        """Applies one block to `stream`. Only cross-attention looks at `other`."""
        block, wiring = self.blocks[index], self.wirings[index]
        h, skips = stream.h, stream.skips
        if wiring.pops:
            h, skips = jnp.concatenate([h, skips[-1]], axis=-1), skips[:-1]
        call = jax.checkpoint(block.__call__) if self.sizes.remat else block
        if isinstance(block, Attention):
            h = call(h, other.h if block.cross else h)
        else:
            keys = None if stream.keys is None else randomness.fold(stream.keys, index)
            h = call(h, stream.embeddings[wiring.level], keys)
        return stream._replace(h=h, skips=(*skips, h) if wiring.pushes else skips)

    def begin(
        self, image: Array, logsnr: Array, poses: list[Array], keys: Array | None = None
    ) -> Stream:
        """One frame, with its own noise level [B], up to the first cross-attention."""
        noise = self.noise(noise_features(logsnr, self.sizes.embedding))
        h = self.stem(_to_patches(image, self.sizes.patch))
        stream = Stream(h, (h,), [pose + noise for pose in poses], keys)
        for index in range(self.crossings[0]):
            stream = self._advance(index, stream, stream)
        return stream

    def finish(self, source: Stream, target: Stream) -> Array:
        """The output for the target frame, float32 [B, H, W, outputs]."""
        for index in range(self.crossings[0], len(self.blocks)):
            target, before = self._advance(index, target, source), target
            if index < self.crossings[-1]:
                source = self._advance(index, source, before)
        h = self.head(nnx.swish(self.norm(target.h)))
        return _from_patches(h, self.sizes.patch).astype(jnp.float32)
