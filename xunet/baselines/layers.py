"""Layers that several baselines use."""

import itertools

import jax.numpy as jnp
from flax import nnx

from xunet import convolution
from xunet.types import Angles, Array


def convolve(h: Array, kernel: Array, padding: tuple[int, int]) -> Array:
    """[B, H, W, in] by [k, k, in, out]."""
    layout = ("NHWC", "HWIO", "NHWC")
    return convolution.convolve(h, kernel, (1, 1), [padding] * 2, dimension_numbers=layout)


def convolve_up(h: Array, kernel: Array) -> Array:
    """PyTorch's transposed 3×3 convolution with stride 2, padding 1 and output padding 1.

    Each of the four pixels of an output cell is a 2×2 convolution, so no zeros are inserted.
    """
    count, size, _, inputs = h.shape
    # Along each axis, output 2i + p takes input i + t times tap 1 + p - 2t, if there is one.
    taps = jnp.pad(kernel, ((1, 0), (1, 0), (0, 0), (0, 0))).reshape(2, 2, 2, 2, inputs, -1)
    taps = taps[::-1, :, ::-1].transpose(0, 2, 4, 1, 3, 5).reshape(2, 2, inputs, -1)
    cells = convolve(h, taps, (0, 1)).reshape(count, size, size, 2, -1)
    return cells.swapaxes(2, 3).reshape(count, 2 * size, 2 * size, -1)


class Mlp(nnx.Module):
    """Dense layers through `widths`, with leaky ReLUs between. `last` scales the last at first."""

    def __init__(self, *widths: int, rngs: nnx.Rngs, slope: float = 0.01, last: float = 1) -> None:
        self.slope = slope
        self.layers = nnx.List(nnx.Linear(*pair, rngs=rngs) for pair in itertools.pairwise(widths))
        self.layers[-1].kernel[...] *= last

    def __call__(self, h: Array) -> Array:
        for index, layer in enumerate(self.layers):
            h = layer(nnx.leaky_relu(h, self.slope) if index else h)
        return h


class LabelHead(Mlp):
    """Reads angles from a latent: within ±π/2, and zero at first."""

    def __init__(self, inputs: int, hidden: int, count: int = 4, *, rngs: nnx.Rngs) -> None:
        super().__init__(inputs, hidden, count, rngs=rngs, last=0)

    def __call__(self, h: Array) -> Angles:
        """[B, count / 2, 2]."""
        return (jnp.pi / 2 * jnp.tanh(super().__call__(h))).reshape(len(h), -1, 2)
