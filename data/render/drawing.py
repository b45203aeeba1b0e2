"""Draws an avatar from a person's looks.

Positions and sizes are millimetres in the head's frame: the eyes are at y = -30, the tip of the
nose at y = 5, and the mouth near y = 39.
"""

import cv2
import numpy as np

from xunet import geometry
from xunet.data.render.avatar import Avatar, Eye, Lamp
from xunet.data.render.canvas import Canvas, bell, blend, edge, grid, look_up, noise, planes
from xunet.data.render.eyes import LID_SHADOW, REACH
from xunet.data.render.looks import Looks, random_looks
from xunet.geometry import FACE_SIZE
from xunet.types import Array, Pixels

TEXTURE_SIZE = 320
SOFT_SIZE = 160  # shading, hair and depth need no more
WIDEST = -22.0  # the y at which the head is widest
CROWN = -128.0

SHADOW = (0.56, 0.44, 0.42)  # tints: shadows on skin are warm
BLUSH = (1.0, 0.82, 0.83)
NOSTRIL = (0.36, 0.24, 0.23)
MOUTH_LINE = (0.42, 0.28, 0.28)
SHEEN = (1.0, 0.96, 0.93)
BLACK = (0.05, 0.04, 0.04)
LID_RIM = (0.78, 0.64, 0.62)
INNER_CORNER = (0.9, 0.62, 0.6)


def random_avatar(rng: np.random.Generator) -> Avatar:
    """A new person, in a light and a room of their own."""
    looks = random_looks(rng)
    soft = Canvas(np.empty((3, SOFT_SIZE, SOFT_SIZE), np.float32), *grid(SOFT_SIZE))
    inside = _inside_face(soft, looks)
    hair = _hair_image(soft, looks, rng)
    soft.rgb[:] = 0.75 * hair
    coverage = np.maximum(_hair_outline(soft, looks), edge(inside, 2))
    coverage = np.maximum(coverage, _paint_neck(soft, looks, inside))
    coverage = np.maximum(coverage, _paint_ears(soft, looks))
    soft.paint(_skin(soft, looks, inside, rng), edge(inside, 2))
    _paint_front_hair(soft, looks, hair)

    size = (TEXTURE_SIZE, TEXTURE_SIZE)
    canvas = Canvas(np.stack([cv2.resize(plane, size) for plane in soft.rgb]), *grid(TEXTURE_SIZE))
    _paint_brows(canvas.around((0, looks.brow_level), (60, 12)), looks, rng)
    _paint_nostrils(canvas.around((0, 14), (24, 14)), looks)
    _paint_mouth(canvas.around((0, looks.mouth_level), (36, 22)), looks)
    for eye in looks.eyes:
        _paint_lids(canvas.around(eye.pupil, REACH), eye, looks)
    return Avatar(
        texture=canvas.pixels(),
        coverage=cv2.convertScaleAbs(coverage, alpha=255),
        depth=_depth(soft, looks),
        eyes=looks.eyes,
        background=_background(looks, rng),
        lamps=(Lamp(looks.light),),
    )


def _depth(canvas: Canvas, looks: Looks) -> Array:
    nose = looks.nose_height * canvas.spot((0, 4), (13, 18))
    cheeks = looks.bulge * canvas.spots((34, 18), (24, 24))
    return geometry.mean_depth(canvas.x, canvas.y) - nose - cheeks


def _background(looks: Looks, rng: np.random.Generator) -> Pixels:
    brightness = 1 + 0.06 * noise(rng, (3, 3), (FACE_SIZE, FACE_SIZE))
    return Canvas(planes(looks.wall) * brightness, *grid(FACE_SIZE)).pixels()


def _inside_face(canvas: Canvas, looks: Looks) -> Array:
    """Roughly the distance to the face's outline, positive inside."""
    height = np.maximum(*((canvas.y - WIDEST) / (end - WIDEST) for end in (CROWN, looks.chin)))
    power = abs(canvas.x / looks.half_width) ** looks.jaw + height ** (looks.jaw + 0.4)
    return looks.half_width * (1 - power ** (1 / looks.jaw))


def _relief(canvas: Canvas, looks: Looks) -> Array:
    """The height towards the camera of the forms that catch the light."""
    across, down = canvas.x / looks.half_width, (canvas.y + 10) / 95
    skull = -22 * across**2 - 16 * across**4 - 10 * down**2 - 8 * down**4
    brow_ridges = 2.5 * canvas.spots((28, looks.brow_level - 2), (24, 9))
    sockets = -5 * canvas.spots((27, -32), (17, 11))
    eyeballs = 3 * canvas.spots((32, -30), (11, 8))
    cheeks = (4 + looks.smile / 2) * canvas.spots((37, 4), (20, 20))
    bridge = 8 * canvas.spot((0, -9), (0.52 * looks.nose_width, 21))
    tip = 8 * canvas.spot((0, 7), (0.6 * looks.nose_width, 8))
    wings = 4.5 * canvas.spots((0.75 * looks.nose_width, 11), (4.8, 5.5))
    muzzle = 4.5 * canvas.spot((0, looks.mouth_level - 2), (24, 14))
    philtrum = -0.7 * canvas.spot((0, looks.mouth_level - 11), (3, 6))
    chin = 4.5 * canvas.spot((0, looks.chin - 15), (18, 11))
    nose = bridge + tip + wings
    return skull + brow_ridges + sockets + eyeballs + cheeks + nose + muzzle + philtrum + chin


def _skin(canvas: Canvas, looks: Looks, inside: Array, rng: np.random.Generator) -> Array:
    """The lit face [3, H, W], without its features."""
    step = float(canvas.y[1, 0] - canvas.y[0, 0])
    slope_y, slope_x = np.gradient(_relief(canvas, looks), step)
    right, down, away = geometry.direction(np.array(looks.light)).tolist()
    lit = (-slope_x * right - slope_y * down - away) / np.sqrt(1 + slope_x**2 + slope_y**2)
    lit = lit.clip(0, 1)

    blotches = 1 + 0.008 * noise(rng, (40, 40), inside.shape)
    skin = Canvas(planes(looks.skin) * blotches, canvas.x, canvas.y)
    flush = canvas.spots((39, 8), (19, 17)) + 0.5 * canvas.spot((0, 6), (11, 10))
    skin.tint(BLUSH, looks.blush * flush)
    if looks.stubble:
        jaw = edge(canvas.y - 23 + 34 * (canvas.x / looks.half_width) ** 4, 14)
        grain = 1 + 0.09 * noise(rng, (110, 110), inside.shape)
        around_lips = 1 - canvas.spot((0, looks.mouth_level + 3), (looks.mouth_width, 10))
        skin.tint(blend(looks.hair, BLACK, 0.2), looks.stubble * jaw * grain * around_lips)
    hollows = 0.25 * canvas.spots((27, -32), (17, 9)) + 0.3 * bell(inside, 9)
    skin.tint(SHADOW, 1.5 * looks.contrast * (1 - lit) + hollows)
    skin.paint(SHEEN, 0.16 * looks.contrast * bell(1 - lit, 0.06))
    return skin.rgb


def _paint_neck(canvas: Canvas, looks: Looks, inside: Array) -> Array:
    """Paints the neck, and returns its mask."""
    neck = edge(0.68 * looks.half_width - abs(canvas.x), 2) * edge(canvas.y)
    canvas.paint(looks.skin, neck)
    canvas.tint(SHADOW, neck * (0.45 + 0.6 * bell(inside, 14)))
    return neck


def _paint_ears(canvas: Canvas, looks: Looks) -> Array:
    """Paints the ears unless hair hides them, and returns their mask."""
    outward = abs(canvas.x) - looks.half_width + 0.12 * (canvas.y + 10)
    radius = np.hypot(outward / 9, (canvas.y + 10) / 25)
    ears = edge(1 - radius, 0.15) * (looks.hair_end < 0)
    canvas.paint(looks.skin, ears)
    canvas.tint(SHADOW, ears * (0.35 + 0.55 * bell(radius - 0.35, 0.35)))
    return ears


def _hair_image(canvas: Canvas, looks: Looks, rng: np.random.Generator) -> Array:
    """Strands [3, H, W] that fall outwards from the parting."""
    spread = 0.4 + 0.6 * np.tanh((canvas.y - CROWN + 5) / 55)
    lane = 0.7 * (canvas.x - looks.parting) / spread
    straight = noise(rng, (5, 60), lane.shape)
    strands = look_up(straight, lane, np.broadcast_to(canvas.y, lane.shape))
    return planes(looks.hair) * (0.9 + 0.11 * strands + 0.25 * bell(canvas.y + 62, 22))


def _hair_outline(canvas: Canvas, looks: Looks) -> Array:
    """The mask of the hair behind the face."""
    volume = 19 if looks.hair_end > 0 else 9
    above = np.maximum(-35 - canvas.y, 0) / 105
    below = np.maximum(canvas.y - looks.hair_end + 35, 0) / 48
    radius = np.hypot(canvas.x / (looks.half_width + volume), above + below**2)
    return edge(1 - radius, 0.04)


def _paint_front_hair(canvas: Canvas, looks: Looks, hair: Array) -> None:
    """Two sweeps of hair, from the parting down to the temples."""
    temples = looks.half_width * np.sign(canvas.x - looks.parting)
    along = (canvas.x - looks.parting) / (temples - looks.parting)
    hairline = looks.hairline + (-30 - looks.hairline) * (0.45 * along + 0.55 * along**5)
    over = (hairline - canvas.y) / (1 + 2 * along**4)
    above_ears = edge(-24 - canvas.y, 14)
    canvas.tint(SHADOW, 0.5 * bell(over, 6) * above_ears)
    canvas.paint(hair, edge(over, 3) * above_ears)


def _paint_brows(canvas: Canvas, looks: Looks, rng: np.random.Generator) -> None:
    along = (abs(canvas.x) - 11) / 43  # from the nose to the temple
    clipped = along.clip(0, 1)
    middle = 2 - looks.brow_arch * np.sin(np.pi * 0.97 * clipped**1.3)
    thickness = looks.brow_thickness * (1.1 - 0.8 * clipped**2.5)
    brows = edge(thickness - abs(canvas.y - middle), 2.2) * edge(along, 0.2) * edge(1 - along, 0.12)
    hairs = 0.82 + 0.05 * noise(rng, (14, 110), brows.shape)
    canvas.tint(blend(looks.hair, BLACK, 0.25), brows * hairs)


def _paint_lids(canvas: Canvas, eye: Eye, looks: Looks) -> None:
    """The lids, and the white of the eye. The canvas has its origin at the pupil."""
    x, y = canvas.x + eye.pupil[0], canvas.y + eye.pupil[1]
    upper, lower = eye.lids.at(x)
    along = eye.lids.along(x) if eye.pupil[0] > 0 else 1 - eye.lids.along(x)  # 0 inner, 1 outer
    between_corners = edge(0.5 - abs(along - 0.5), 0.05)
    white = Canvas(planes(looks.sclera) * np.ones_like(x + y), x, y)
    white.tint(INNER_CORNER, bell(along, 0.13))
    white.tint(LID_SHADOW, 0.85 * bell(y - upper, 2.0) + 0.3 * (2 * along.clip(0, 1) - 1) ** 2)
    crease = bell(y - upper + looks.crease, 0.9) * edge(0.5 - abs(along - 0.53), 0.25)
    canvas.tint(LID_SHADOW, 0.42 * crease)
    canvas.tint(LID_RIM, bell(lower - y + 0.4, 1.0) * between_corners)
    canvas.paint(white.rgb, edge(np.minimum(y - upper, lower - y)) * between_corners)
    thickness = looks.lashes * (0.55 + 0.7 * along.clip(0, 1))
    lashes = edge(thickness / 2 - abs(y - upper + thickness / 2 - 0.2))
    canvas.paint(BLACK, 0.9 * lashes * edge(0.51 - abs(along - 0.54), 0.14))


def _paint_nostrils(canvas: Canvas, looks: Looks) -> None:
    wing = np.hypot((abs(canvas.x) - looks.nose_width + 5.5) / 6, (canvas.y + 2.5) / 6.3)
    outer_side = edge(abs(canvas.x) - looks.nose_width + 3 + 0.5 * canvas.y, 7)
    canvas.tint(SHADOW, 0.35 * bell(wing - 1, 0.22) * outer_side)
    canvas.tint(SHADOW, 0.35 * canvas.spot((0, 4), (0.7 * looks.nose_width, 3)))
    canvas.tint(NOSTRIL, 0.9 * canvas.spots((0.5 * looks.nose_width, 1), (3.4, 1.7)))


def _paint_mouth(canvas: Canvas, looks: Looks) -> None:
    across = canvas.x / looks.mouth_width
    fullness = np.maximum(1 - across**2, 0)
    below = canvas.y + looks.smile * (np.minimum(across**2, 1.2) - 0.4) - 0.6 * bell(across, 0.18)
    cupids_bow = 1 - 0.17 * bell(across, 0.13)
    upper = 0.78 * looks.lip_thickness * fullness**1.15 * cupids_bow
    lower = 1.1 * looks.lip_thickness * fullness**0.8
    within = edge(1 - abs(across), 0.12)
    lips = edge(np.minimum(below + upper, lower - below), 1.6) * within
    canvas.tint(SHADOW, 0.32 * bell(below - lower - 2, 3) * bell(across, 0.6))
    canvas.tint(looks.lips, lips)
    canvas.tint(SHADOW, 0.3 * lips * edge(1 - below, 3))
    canvas.paint(SHEEN, 0.16 * bell(below - 0.45 * lower, 1.8) * bell(across, 0.35))
    canvas.tint(MOUTH_LINE, 0.9 * bell(below, 0.85) * edge(1.04 - abs(across), 0.14))
    canvas.tint(SHADOW, 0.3 * bell(abs(across) - 1, 0.12) * bell(below, 2.6))
