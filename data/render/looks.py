"""What differs between drawn people, and how it is chosen. Lengths are millimetres."""

from dataclasses import dataclass

import numpy as np

from xunet.data.render.avatar import Eye
from xunet.data.render.canvas import Colour, blend

INNER_CORNER = (19.1, -28.5)  # of the eye at the image's right, where ST-ED's framing puts them
OUTER_CORNER = (46.2, -31.5)

SKINS = (  # from light to dark
    (0.98, 0.84, 0.76),
    (0.95, 0.77, 0.65),
    (0.88, 0.68, 0.52),
    (0.75, 0.54, 0.39),
    (0.58, 0.39, 0.28),
    (0.42, 0.28, 0.21),
)
HAIRS = (  # from fair to black
    (0.8, 0.66, 0.42),
    (0.56, 0.3, 0.16),
    (0.33, 0.21, 0.13),
    (0.17, 0.12, 0.09),
    (0.08, 0.07, 0.07),
)
IRISES = (  # from blue through green to dark brown
    (0.33, 0.5, 0.68),
    (0.42, 0.5, 0.53),
    (0.35, 0.46, 0.28),
    (0.48, 0.34, 0.16),
    (0.33, 0.19, 0.1),
    (0.18, 0.11, 0.08),
)
GREY_HAIR = (0.66, 0.65, 0.64)
BARE_LIPS, RED_LIPS = (0.92, 0.72, 0.73), (0.84, 0.42, 0.5)  # as tints of the skin
WHITE = (0.97, 0.95, 0.94)


@dataclass(frozen=True)
class Looks:
    """The traits of one drawn person."""

    skin: Colour
    blush: float  # 0..1
    stubble: float  # 0..1
    half_width: float
    jaw: float  # the outline's exponent: 2 is an oval, and more is squarer
    chin: float  # y
    nose_width: float  # half, at the wings
    nose_height: float  # above the mean face's
    bulge: float  # of the cheeks, above the mean face's
    lips: Colour
    lip_thickness: float
    mouth_width: float  # half
    mouth_level: float  # y
    smile: float  # the rise of the corners
    brow_level: float  # y
    brow_arch: float
    brow_thickness: float  # half
    hair: Colour
    hair_end: float  # y
    hairline: float  # y
    parting: float  # x
    eyes: tuple[Eye, Eye]
    wall: Colour
    light: tuple[float, float]  # (pitch, yaw) in radians
    contrast: float  # 0 is flat light


def random_looks(rng: np.random.Generator) -> Looks:
    """A person. Darker skin makes dark hair and eyes likelier."""
    between = rng.uniform
    darkness = rng.random()
    skin = blend(_shade(SKINS, darkness), _random_colour(rng), 0.025)
    bearded, long_haired = rng.random() < 0.2, rng.random() < 0.5
    hair = _shade(HAIRS, between(0.75 * darkness, 1))
    return Looks(
        skin=skin,
        blush=between(0.15, 0.8),
        stubble=bearded * between(0.25, 0.75),
        half_width=between(62, 71),
        jaw=between(1.8, 2.25),
        chin=between(73, 82),
        nose_width=between(13, 17),
        nose_height=between(-3, 4),
        bulge=between(-2.5, 2.5),
        lips=blend(BARE_LIPS, RED_LIPS, 0 if bearded else rng.random() ** 2),
        lip_thickness=between(6.5, 10),
        mouth_width=between(22, 27),
        mouth_level=between(37, 41),
        smile=between(0.5, 4.5),
        brow_level=between(-49, -44.5),
        brow_arch=between(2, 5),
        brow_thickness=between(1.7, 3.3),
        hair=blend(hair, GREY_HAIR, between(0.5, 1) * (rng.random() < 0.08)),
        hair_end=between(40, 130) if long_haired and not bearded else between(-30, -15),
        hairline=between(-108, -76),
        parting=between(-30, 30),
        eyes=_random_eyes(rng, darkness, skin),
        wall=blend(_random_colour(rng), blend((0.2, 0.2, 0.2), WHITE, rng.random() ** 0.5), 0.7),
        light=(between(0.2, 0.6), between(-0.7, 0.7)),
        contrast=between(0.4, 0.75),
    )


def _random_eyes(rng: np.random.Generator, darkness: float, skin: Colour) -> tuple[Eye, Eye]:
    between = rng.uniform
    spacing, slant, opening = between(-1, 1), between(-1, 0.8), between(0.84, 1.14)
    inner_x, outer_x = INNER_CORNER[0] + spacing, OUTER_CORNER[0] + between(-0.7, 0.7)
    inner_y, outer_y = INNER_CORNER[1] - slant / 2, OUTER_CORNER[1] + slant
    crease, lashes = between(1.6, 3.8), between(0.8, 1.7)
    iris_radius, pupil_radius = between(5.6, 6.2), between(1.7, 2.6)
    iris = _shade(IRISES, between(0.9 * darkness**1.5, 1))
    sclera = blend(WHITE, skin, between(0.08, 0.22))
    left, right = (
        Eye(
            inner=(side * inner_x, inner_y),
            outer=(side * outer_x, outer_y),
            pupil=(side * (inner_x + outer_x) / 2, (inner_y + outer_y) / 2 - 1.1),
            upper_lid=6.1 * opening,
            lower_lid=4.5 * opening,
            crease=crease,
            lashes=lashes,
            iris_radius=iris_radius,
            pupil_radius=pupil_radius,
            iris=iris,
            sclera=sclera,
        )
        for side in (-1, 1)
    )
    return left, right


def _shade(palette: tuple[Colour, ...], position: float) -> Colour:
    """The colour at `position`, from 0 to just under 1, along a palette."""
    index, share = divmod(position * (len(palette) - 1), 1)
    return blend(palette[int(index)], palette[int(index) + 1], share)


def _random_colour(rng: np.random.Generator) -> Colour:
    return rng.uniform(0.1, 0.9), rng.uniform(0.1, 0.9), rng.uniform(0.1, 0.9)
