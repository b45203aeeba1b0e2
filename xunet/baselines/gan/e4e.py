"""e4e's encoder (Tov et al., 2021): a feature pyramid with one head for each row of W+."""

import math
from collections.abc import Sequence

import jax.numpy as jnp
import numpy as np
from flax import nnx

from xunet.baselines.gan.stylegan import EqualLinear
from xunet.convolution import Conv
from xunet.perception.irse import Backbone
from xunet.resampling import mixed
from xunet.types import Array, Images

FIRST_ROWS = (3, 7)  # that read the middle and the fine map


def _doubled(h: Array) -> Array:
    """Bilinear, with the corners aligned."""
    size = h.shape[1]
    places = np.linspace(0, size - 1, 2 * size)[:, None]
    return mixed(h, np.float32(np.maximum(0, 1 - abs(places - np.arange(size)))))


def _level(row: int) -> int:
    return sum(row >= first for first in FIRST_ROWS)


class Head(nnx.Module):
    """Halves a map of `size` until it is one vector."""

    def __init__(self, width: int, size: int, rngs: nnx.Rngs) -> None:
        start = nnx.initializers.he_normal()
        self.convs = nnx.List(
            Conv(width, width, (3, 3), 2, padding=1, kernel_init=start, rngs=rngs)
            for _ in range(int(math.log2(size)))
        )
        self.linear = EqualLinear(width, width, rngs)

    def __call__(self, h: Array) -> Array:
        for conv in self.convs:
            h = nnx.leaky_relu(conv(h))
        return self.linear(h[:, 0, 0])


class Encoder(nnx.Module):
    """Images to W+ less its mean, [B, rows, widths[-1]]."""

    def __init__(
        self, size: int, rows: int, widths: Sequence[int], depths: Sequence[int], rngs: nnx.Rngs
    ) -> None:
        self.backbone, style = Backbone(widths, depths, rngs=rngs), widths[-1]
        self.latlayer1, self.latlayer2 = (Conv(widths[i], style, (1, 1), rngs=rngs) for i in (2, 1))
        self.styles = nnx.List(Head(style, size // 16 << _level(row), rngs) for row in range(rows))

    def __call__(self, images: Images, axis_name: str | None) -> Array:
        _, fine, middle, coarse = self.backbone(images, axis_name)
        middle = _doubled(coarse) + self.latlayer1(middle)
        maps = coarse, middle, _doubled(middle) + self.latlayer2(fine)
        first, *deltas = (head(maps[_level(row)]) for row, head in enumerate(self.styles))
        return jnp.stack([first, *(first + delta for delta in deltas)], axis=1)
