"""Convolutions as matrix products, wherever a CPU gains by that.

XLA's own convolution does every multiplication, and is slow to find its kernel's gradient.
"""

import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from xunet.types import Array

TILE, PATCH = 4, 6  # pixels each way: of the result, and of the input that it takes
POINTS = 0, 2 / 3, -2 / 3, 3 / 2, -3 / 2  # and infinity; these round less than whole numbers
LEAST_CHANNELS, LEAST_TILES = 64, 16  # with fewer, the transforms cost what they save
LEAST_WIDENING = 4  # outputs per value in a window, from which it pays to lay the windows out


def _values(terms: int) -> np.ndarray:
    """Takes a polynomial's coefficients to its values at the points."""
    return np.vstack([np.vander(POINTS, terms, increasing=True), np.eye(terms)[-1]])


def _mixed(matrix: np.ndarray, planes: Array) -> Array:
    """`matrix` applied along both of the leading axes."""
    both_ways = np.kron(matrix, matrix).astype(np.float32)
    flat = both_ways @ planes.reshape(len(planes) ** 2, -1)
    return flat.reshape(len(matrix), len(matrix), *planes.shape[2:])


@jax.jit
@jax.checkpoint  # the transformed arrays are large, and cheap to make again
def winograd(h: Array, kernel: Array) -> Array:
    """[B, H, W, C], with zeros around it, by [3, 3, C, D], in a quarter of the multiplications.

    This is F(4×4, 3×3) of Lavin and Gray (2016), so 4 must divide H and W.
    """
    count, height, width, depth = h.shape
    rows, columns, overlap = height // TILE, width // TILE, PATCH - TILE
    cells = jnp.pad(h, ((0, 0), (1, TILE - 1), (1, TILE - 1), (0, 0)))
    cells = cells.reshape(count, rows + 1, TILE, columns + 1, TILE, depth)
    cells = cells.transpose(2, 4, 0, 1, 3, 5)
    strips = jnp.concatenate([cells[:, :, :, :-1], cells[:overlap, :, :, 1:]], 0)
    patches = jnp.concatenate([strips[..., :-1, :], strips[:, :overlap, ..., 1:, :]], 1)

    inputs = _mixed(np.linalg.inv(_values(PATCH)).T, patches.reshape(PATCH, PATCH, -1, depth))
    tiles = _mixed(_values(TILE).T, inputs @ _mixed(_values(len(kernel)), kernel))
    tiles = tiles.reshape(TILE, TILE, count, rows, columns, -1)
    return tiles.transpose(2, 3, 0, 4, 1, 5).reshape(count, height, width, -1)


def convolve(
    h: Array, kernel: Array, strides: tuple[int, ...], padding: Any, **options: Any
) -> Array:
    """`jax.lax.conv_general_dilated`, for channels last."""

    def plain(kernel: Array) -> Array:
        return jax.lax.conv_general_dilated(h, kernel, strides, padding, **options)

    dilations = *options.get("lhs_dilation", ()), *options.get("rhs_dilation", ())
    dense = math.prod(dilations) == 1 and h.shape[3] == kernel.shape[2]  # and in one group
    if not (dense and h.dtype == jnp.float32 and jax.default_backend() == "cpu"):
        return plain(kernel)
    taps, outputs = math.prod(kernel.shape[:3]), kernel.shape[3]
    if LEAST_WIDENING * taps <= outputs:
        windows = plain(jnp.eye(taps).reshape(*kernel.shape[:3], taps))
        return windows @ kernel.reshape(taps, outputs)
    count, height, width, _ = h.shape
    fits = kernel.shape[:2] == (3, 3) and strides == (1, 1) and padding in ("SAME", [(1, 1)] * 2)
    tiled = not (height % TILE or width % TILE) and count * height * width >= LEAST_TILES * TILE**2
    wide = min(kernel.shape[2:]) >= LEAST_CHANNELS
    return winograd(h, kernel) if fits and tiled and wide else plain(kernel)


Conv = functools.partial(nnx.Conv, conv_general_dilated=convolve)
