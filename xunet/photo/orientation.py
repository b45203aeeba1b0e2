"""Between pixels as a file stores them and as a viewer shows them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xunet.types import Array


class Orientation(NamedTuple):
    """What a viewer does to stored pixels: transpose, then mirror each way."""

    transposed: bool = False
    mirrored: bool = False
    flipped: bool = False

    @classmethod
    def of_exif(cls, tag: object) -> Orientation:
        """From EXIF's orientation, 1 to 8. Anything else is upright."""
        return cls(tag in (5, 6, 7, 8), tag in (2, 3, 6, 7), tag in (3, 4, 7, 8))

    @classmethod
    def of_matrix(cls, matrix: Sequence[int]) -> Orientation:
        """From a video's 3x3 display matrix, row by row."""
        a, b, _, c, d, *_ = matrix
        return cls(abs(b) > abs(a), a + c < 0, b + d < 0)

    def _mirror(self, pixels: Array) -> Array:
        return pixels[:: -1 if self.flipped else 1, :: -1 if self.mirrored else 1]

    def _transpose(self, pixels: Array) -> Array:
        return pixels.swapaxes(0, 1) if self.transposed else pixels

    def shown(self, stored: Array) -> Array:
        return np.ascontiguousarray(self._mirror(self._transpose(stored)))

    def stored(self, shown: Array) -> Array:
        return np.ascontiguousarray(self._transpose(self._mirror(shown)))
