"""Painting with soft masks, in millimetres of the head's frame.

Every map of an avatar is a square that spans ±EXTENT in x and y, whatever its resolution.
"""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from xunet.types import Array

EXTENT = 104.0
SHARP = 0.8  # the width of the crispest edge that does not alias

Point = tuple[float, float]
Colour = tuple[float, float, float]
"""RGB in 0..1."""


def grid(size: int, extent: float = EXTENT) -> tuple[Array, Array]:
    """The x [1, size] and y [size, 1] of the pixels of a map."""
    centres = (np.arange(size, dtype=np.float32) + 0.5) * (2 * extent / size) - extent
    return centres[None, :], centres[:, None]


def _index(position: Array, size: int, extent: float = EXTENT) -> Array:
    return (position + extent) * (size / (2 * extent)) - 0.5


def window(size: int, centre: Point, reach: Point) -> tuple[slice, slice]:
    """The rows and columns of a map that lie within `reach` of `centre`."""
    columns, rows = (
        slice(max(round(_index(at - by, size)), 0), round(_index(at + by, size)) + 1)
        for at, by in zip(centre, reach, strict=True)
    )
    return rows, columns


def look_up(image: Array, x: Array, y: Array, extent: float = EXTENT) -> Array:
    """A map's values at the points (x, y), both float32 [H, W]."""
    columns, rows = _index(x, len(image), extent), _index(y, len(image), extent)
    return cv2.remap(image, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def edge(distance: Array, width: Array = SHARP) -> Array:
    """A mask that rises smoothly from 0 to 1 over `width`, as `distance` turns positive."""
    ramp = (distance / width + 0.5).clip(0, 1)
    return ramp * ramp * (3 - 2 * ramp)


def bell(distance: Array, width: Array) -> Array:
    """A Gaussian of height 1, whose tail stops short of slow subnormal numbers."""
    return np.exp(-np.minimum((distance / width) ** 2, 16))


def noise(rng: np.random.Generator, cells: tuple[int, int], shape: tuple[int, int]) -> Array:
    """Smooth noise of about unit strength. Both sizes are (rows, columns)."""
    coarse = rng.standard_normal(cells, np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def blend(a: Colour, b: Colour, share: float) -> Colour:
    """The colour that lies `share` of the way from `a` to `b`."""
    red, green, blue = (float(p + share * (q - p)) for p, q in zip(a, b, strict=True))
    return red, green, blue


def planes(colour: Colour) -> Array:
    """A colour as [3, 1, 1], to broadcast over a canvas."""
    return np.array(colour, np.float32)[:, None, None]


@dataclass(frozen=True)
class Canvas:
    """A map, or a part of one, that is painted in place."""

    rgb: Array  # float32 [3, H, W], in 0..1
    x: Array  # [1, W]
    y: Array  # [H, 1]

    def around(self, centre: Point, reach: Point) -> Canvas:
        """A view of part of a whole map, with its origin at `centre`."""
        rows, columns = window(len(self.y), centre, reach)
        x, y = self.x[:, columns] - centre[0], self.y[rows] - centre[1]
        return Canvas(self.rgb[:, rows, columns], x, y)

    def spot(self, centre: Point, radii: Point) -> Array:
        """A soft elliptical mask."""
        return bell(self.x - centre[0], radii[0]) * bell(self.y - centre[1], radii[1])

    def spots(self, centre: Point, radii: Point) -> Array:
        """A spot and its mirror image."""
        return bell(abs(self.x) - centre[0], radii[0]) * bell(self.y - centre[1], radii[1])

    def paint(self, colour: Colour | Array, mask: Array) -> None:
        """Covers the mask with a colour, or with an image [3, H, W]."""
        change = (planes(colour) if isinstance(colour, tuple) else colour) - self.rgb
        change *= mask
        self.rgb[:] += change

    def tint(self, colour: Colour, mask: Array) -> None:
        """Multiplies by a colour under the mask, which keeps the shading."""
        self.rgb[:] *= 1 + (planes(colour) - 1) * mask

    def pixels(self) -> Array:
        """The picture as uint8 [H, W, 3]."""
        return cv2.merge([cv2.convertScaleAbs(plane, alpha=255) for plane in self.rgb])


@contextlib.contextmanager
def editing(texture: Array, centre: Point, reach: Point) -> Iterator[Canvas]:
    """Part of a uint8 map as a canvas with the head's origin, which is written back at the end."""
    (x, y), (rows, columns) = grid(len(texture)), window(len(texture), centre, reach)
    rgb = texture[rows, columns].transpose(2, 0, 1).astype(np.float32, order="C") / 255
    canvas = Canvas(rgb, x[:, columns], y[rows])
    yield canvas
    texture[rows, columns] = canvas.pixels()
