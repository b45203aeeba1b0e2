"""The landmarks of one face, in the photo's pixels, whose centres lie at integers."""

from typing import NamedTuple

import numpy as np

from xunet.types import Array

LEFT, RIGHT = SIDES = (0, 1)
"""The eyes, by where they are in an upright image."""
MOUTH_CORNERS = [61, 291]
EYE_CORNERS = [33, 133, 362, 263]
"""Rows of the mesh, from image-left to image-right."""


class Eye(NamedTuple):
    """One eye, not mirrored."""

    contour: Array  # [71, 2]: the lower lid 0-8 and the upper 9-15, each from the outer corner
    iris: Array  # [5, 2]: the centre, then four points of the rim

    @property
    def corners(self) -> Array:
        """The outer and the inner corner, [2, 2]."""
        return self.contour[[0, 8]]

    @property
    def width(self) -> float:
        """From corner to corner."""
        return float(np.linalg.norm(self.contour[0] - self.contour[8]))

    @property
    def lids(self) -> Array:
        """The outline of the opening, [16, 2], in order around it."""
        return np.concatenate([self.contour[:9], self.contour[15:8:-1]])

    @property
    def openness(self) -> float:
        """The gap between the middles of the lids, over the width."""
        return float(np.linalg.norm(self.contour[12] - self.contour[4])) / self.width


class Face(NamedTuple):
    """One face."""

    mesh: Array  # [468, 3]: x, y, and depth away from the camera at the same scale
    eyes: tuple[Eye, Eye]  # image-left, image-right

    @property
    def centre(self) -> Array:
        """The mean (x, y) of the mesh."""
        return self.mesh[:, :2].mean(0)

    @property
    def radius(self) -> float:
        """The mesh's root-mean-square distance from its middle, whichever way the head turns."""
        return float(np.sqrt(self.mesh.var(0).sum()))

    def covers(self, point: Array) -> bool:
        """Whether another face, centred on `point`, would be this one."""
        return bool(np.linalg.norm(point - self.centre) < 1.6 * self.radius)
