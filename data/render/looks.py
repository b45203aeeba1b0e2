"""What differs between drawn people, and how it is chosen. Lengths are millimetres."""

from dataclasses import dataclass

import numpy as np

from xunet.data.render.avatar import Eye, Lids
from xunet.data.render.canvas import Colour, blend
from xunet.data.render.iris import draw_iris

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
    eyes: tuple[Eye, ...]
    sclera: Colour
    crease: float  # the height of the fold above the upper lid
    lashes: float  # the thickness of the lash line
    wall: Colour
    light: tuple[float, float]  # (pitch, yaw) in radians
    contrast: float  # 0 is flat light


def random_looks(rng: np.random.Generator) -> Looks:
    """A person. Darker skin makes dark hair and eyes likelier."""
    between = rng.uniform
    darkness = rng.random()
    skin = blend(_shade(SKINS, darkness), random_colour(rng), 0.025)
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
        eyes=_random_eyes(rng, darkness),
        sclera=blend(WHITE, skin, between(0.08, 0.22)),
        crease=between(1.6, 3.8),
        lashes=between(0.8, 1.7),
        wall=blend(random_colour(rng), blend((0.2, 0.2, 0.2), WHITE, rng.random() ** 0.5), 0.7),
        light=(between(0.2, 0.6), between(-0.7, 0.7)),
        contrast=between(0.4, 0.75),
    )


def random_iris_colour(rng: np.random.Generator, darkness: float) -> Colour:
    """The greater the `darkness`, from 0 to 1, the fewer light colours are possible."""
    return _shade(IRISES, rng.uniform(0.9 * darkness**1.5, 1))


def _random_eyes(rng: np.random.Generator, darkness: float) -> tuple[Eye, ...]:
    """The upper lid peaks nearer the nose, and the lower nearer the temple."""
    between = rng.uniform
    spacing, slant, opening = between(-1, 1), between(-1, 0.8), between(0.84, 1.14)
    along = np.linspace(0, 1, 25)
    inner = np.add(INNER_CORNER, (spacing, -slant / 2))
    outer = np.add(OUTER_CORNER, (between(-0.7, 0.7), slant))
    x, chord = np.linspace(inner, outer, len(along)).T
    arch, skew = 4 * along * (1 - along), 0.35 * (along - 0.5)
    upper = chord - 6.1 * opening * arch**0.85 * (1 - skew)
    lower = chord + 4.5 * opening * arch * (1 + skew)
    radius, iris = between(5.6, 6.2), draw_iris(random_iris_colour(rng, darkness), rng)
    return tuple(
        Eye(
            lids=Lids(side * x[::side], upper[::side], lower[::side]),
            pupil=(side * float(x.mean()), float(chord.mean()) - 1.1),
            iris_radius=radius,
            iris=iris,
        )
        for side in (-1, 1)
    )


def _shade(palette: tuple[Colour, ...], position: float) -> Colour:
    """The colour at `position`, from 0 to just under 1, along a palette."""
    index, share = divmod(position * (len(palette) - 1), 1)
    return blend(palette[int(index)], palette[int(index) + 1], share)


def random_colour(rng: np.random.Generator) -> Colour:
    """Any colour but the extremes."""
    return rng.uniform(0.1, 0.9), rng.uniform(0.1, 0.9), rng.uniform(0.1, 0.9)
