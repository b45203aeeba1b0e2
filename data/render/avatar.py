"""All that the renderer knows of a person. Lengths are millimetres in the head's frame."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from xunet.data.render.canvas import Point
from xunet.types import Angles, Array, Pixels


class Lids(NamedTuple):
    """The edges of the lids, from corner to corner."""

    x: Array  # [K], rising
    upper: Array  # [K], y
    lower: Array

    def at(self, x: Array) -> tuple[Array, Array]:
        """The y of the upper and the lower edge. Past the corners they are the same."""
        upper, lower = (np.interp(x, self.x, y).astype(np.float32) for y in self[1:])
        return upper, lower

    def along(self, x: Array) -> Array:
        """0 at the corner on the image's left, and 1 at the other."""
        return (x - float(self.x[0])) / float(self.x[-1] - self.x[0])


@dataclass(frozen=True)
class Eye:
    """One eye, as it is when it looks straight ahead."""

    lids: Lids  # as the texture shows them
    pupil: Point
    iris_radius: float
    iris: Array  # float32 [N, N, 3]: the square around the iris
    widening: float = 0.0  # how much higher than in the texture the upper lid rests
    shade: float = 0.0  # how much darker it is between the lids, 0..1


class Lamp(NamedTuple):
    """A light that glints in the eyes, fixed to the camera."""

    direction: Angles
    radius: float = 0.7  # of its glint
    strength: float = 0.9


@dataclass(frozen=True)
class Avatar:
    """A head and its setting. The square arrays are maps, as `canvas` defines them."""

    texture: Pixels  # [N, N, 3]: the frontal face, lit, with the whites of the eyes but no irises
    coverage: Array  # uint8 [N, N]: 255 on the person, 0 where the background shows
    depth: Array  # float32 [M, M]: the surface's z
    eyes: tuple[Eye, ...]
    background: Pixels  # [128, 128, 3], fixed to the camera; not a map
    lamps: tuple[Lamp, ...]
    glasses: Array | None = None  # float32 [N, N, 4]: the light they add, and the share they pass
    facing: tuple[float, float] = (0.0, 0.0)  # the head's own angles in the texture, radians
