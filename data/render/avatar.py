"""All that the renderer knows of a person. Lengths are millimetres in the head's frame."""

from dataclasses import dataclass

from xunet.data.render.canvas import Colour, Point
from xunet.types import Angles, Array, Pixels


@dataclass(frozen=True)
class Eye:
    """One eye, as it is when it looks straight ahead."""

    inner: Point  # the corners
    outer: Point
    pupil: Point
    upper_lid: float  # how far the lids arch from the line between the corners
    lower_lid: float
    crease: float  # the height of the fold above the upper lid
    lashes: float  # the thickness of the lash line
    iris_radius: float
    pupil_radius: float
    iris: Colour
    sclera: Colour


@dataclass(frozen=True)
class Avatar:
    """A head and its setting. The texture and the depth are maps, as `canvas` defines them."""

    texture: Pixels  # [N, N, 3]: the frontal face, lit, with skin where the eyes go
    coverage: Array  # uint8 [N, N]: 255 on the person, 0 where the background shows
    depth: Array  # float32 [M, M]: the surface's z
    eyes: tuple[Eye, Eye]
    background: Pixels  # [128, 128, 3], fixed to the camera
    light: Angles  # the direction of the lamp that glints in the eyes, fixed to the camera
