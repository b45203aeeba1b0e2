"""Draws an iris and its pupil."""

import numpy as np

from xunet.data.render.canvas import Canvas, Colour, bell, edge, grid, planes
from xunet.types import Array

SIZE = 32
SPOKES = 40
PUPIL = (0.02, 0.02, 0.025)
AMBER = (1.1, 0.8, 0.45)


def draw_iris(colour: Colour, rng: np.random.Generator) -> Array:
    """The square around an iris of about this colour, float32 [SIZE, SIZE, 3]."""
    between = rng.uniform
    x, y = grid(SIZE, extent=1)
    radius, pupil = np.hypot(x, y), between(0.25, 0.55)
    angles = np.linspace(-np.pi, np.pi, SPOKES)
    spokes = np.interp(np.arctan2(y, x), angles, rng.normal(1, between(0.03, 0.16), SPOKES))
    limbus = 1 - between(0.2, 0.6) * bell(radius.clip(0, 1) - 1, between(0.12, 0.3))
    lit_from_above = 1 + between(0.1, 0.45) * y
    iris = Canvas(planes(colour) * spokes.astype(np.float32) * limbus * lit_from_above, x, y)
    iris.tint(AMBER, rng.random() ** 2 * bell(radius - pupil, 0.2))
    iris.paint(PUPIL, between(0.6, 1) * edge(pupil - radius, between(0.12, 0.35)))
    return np.ascontiguousarray(iris.rgb.transpose(1, 2, 0).clip(0, 1))
