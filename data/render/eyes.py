"""Turns an eye of a frontal texture, as the camera will see it once the head has turned."""

from typing import NamedTuple

import cv2
import numpy as np

from xunet.data.render.avatar import Eye, Lamp
from xunet.data.render.canvas import Canvas, bell, edge, look_up
from xunet.geometry import DISTANCE
from xunet.types import Array

REACH = (24.0, 19.0)  # from the pupil, of all that changes
IRIS_ARM = np.array([10.5, 8.5, 10.5], np.float32)
"""From the centre of rotation to the iris. An eye pitches about a point nearer its front."""
IRIS_SUNK = 1.0  # how far the iris lies behind the face's surface
CORNEA_ARM, CORNEA_FOCUS = 5.5, 4.0  # to the cornea's centre, and on to a lamp's mirror image
CORNERS_FOLLOW = 0.35  # the share of the pupil's rise or fall by which the whole opening moves,
UPPER_LID_RISES, UPPER_LID_FALLS, LOWER_LID_FOLLOWS = 0.8, 1.5, 0.35  # and each lid beyond that
LIDS_SWAY = 0.3  # the share of its move sideways
SKIN_GIVE = 7.0  # how far from a lid the skin moves with it, at least
LEAST_OPENING = 0.3  # of the opening at rest
FRONTAL_CAMERA = np.array([0, 0, -DISTANCE], np.float32)

LID_SHADOW = (0.5, 0.42, 0.4)
UPPER_LID_LIGHT, LOWER_LID_LIGHT, WHITE_LIGHT = -1.2, 1.6, 0.35
"""Changes of log brightness, by the sine of a turn upwards or, for the white, away from it."""
MOST_TILT = 0.25  # that sine levels off here, or a lowered lid would shine like metal
GLINT = (1.0, 1.0, 1.0)


class View(NamedTuple):
    """Points and directions [3] in the head's frame."""

    camera: Array
    target: Array  # the point that both eyes look at
    lamps: list[tuple[Array, Lamp]]  # each with its direction


def paint_eye(canvas: Canvas, eye: Eye, depth: Array, view: View) -> None:
    """Moves the lids in `canvas`, which has the head's origin, and paints the iris between them."""
    x, y = (np.full((1, 1), at, np.float32) for at in eye.pupil)
    front = np.stack([x, y, look_up(depth, x, y)]).ravel()
    centre = front + (IRIS_SUNK + IRIS_ARM) * _unit(front - FRONTAL_CAMERA)
    axis = _unit(view.target - centre)
    upper, lower = _move_lids(canvas, eye, *(IRIS_ARM * axis)[:2].tolist())
    opening = edge(np.minimum(canvas.y - upper, lower - canvas.y), 1.1) * edge(lower - upper - 0.5)

    x, y = np.meshgrid(canvas.x, canvas.y)
    rays = np.stack([x, y, look_up(depth, x, y)], -1) - view.camera

    def seen(point: Array, normal: Array) -> Array:
        """Where each ray meets the plane through `point`, measured from it."""
        towards = point - view.camera
        return rays * ((towards @ normal) / (rays @ normal))[..., None] - towards

    right = _unit(np.array([-axis[2], 0, axis[0]], np.float32))
    offsets = seen(centre + IRIS_ARM * axis, axis)
    across, down = offsets @ right, offsets @ np.cross(right, axis)
    inside = eye.iris_radius - np.hypot(across, down)
    colours = look_up(eye.iris, across, down, extent=eye.iris_radius)
    iris = Canvas(colours.transpose(2, 0, 1), canvas.x, canvas.y)
    iris.tint(LID_SHADOW, 0.85 * bell(canvas.y - upper, 2.0))
    _light(canvas, eye, upper, lower, opening, axis)
    canvas.paint(iris.rgb, opening * edge(inside, 1.4))
    canvas.tint(LID_SHADOW, eye.shade * opening)

    back = _unit(view.camera - centre)
    for direction, lamp in view.lamps:
        image = centre + CORNEA_ARM * axis + CORNEA_FOCUS * _unit(back + direction)
        distance = np.linalg.norm(seen(image, back), axis=-1)
        canvas.paint(GLINT, lamp.strength * opening * edge(inside) * edge(lamp.radius - distance))


def _unit(vector: Array) -> Array:
    return vector / np.linalg.norm(vector)


def _light(
    canvas: Canvas, eye: Eye, upper: Array, lower: Array, opening: Array, axis: Array
) -> None:
    """The lids tilt with the eyeball under them, and the white brightens where it is bared."""
    lids = UPPER_LID_LIGHT * bell(canvas.y - upper + 3, 3.5)
    lids = lids + LOWER_LID_LIGHT * bell(canvas.y - lower - 0.5, 4)
    white = WHITE_LIGHT * opening * np.tanh((canvas.x - eye.pupil[0]) / 5)
    tilt = MOST_TILT * np.tanh(axis[1] / MOST_TILT)
    gain = np.exp(-tilt * bell(canvas.x - eye.pupil[0], 10) * lids - axis[0] * white)
    canvas.rgb[:] = (canvas.rgb * gain).clip(0, 1)


def _move_lids(canvas: Canvas, eye: Eye, sideways: float, down: float) -> tuple[Array, Array]:
    """Stretches the skin so that the lids follow the pupil. Returns the y of their edges."""
    arch = np.sin(np.pi * eye.lids.along(canvas.x).clip(0, 1)).clip(0)
    sway, arch = -LIDS_SWAY * sideways * arch, arch**0.6
    old_upper, old_lower = eye.lids.at(canvas.x + sway)
    follows = UPPER_LID_FALLS if down > 0 else UPPER_LID_RISES
    whole = CORNERS_FOLLOW * down * edge(REACH[0] - 5 - abs(canvas.x - eye.pupil[0]), 10)
    lower = old_lower + whole + LOWER_LID_FOLLOWS * down * arch
    upper = old_upper + whole + (follows * down - eye.widening) * arch
    upper = np.minimum(upper, lower - LEAST_OPENING * (old_lower - old_upper))

    between = edge((canvas.y - (upper + lower) / 2) / (lower - upper + 1e-3), 1)
    away = np.maximum(upper - canvas.y, canvas.y - lower)
    reach = max(SKIN_GIVE, 2 * float((upper - old_upper).max()))  # less would fold the skin
    give = edge(reach / 2 - away, reach) / (canvas.y[1] - canvas.y[0])
    shift = (old_upper - upper) * (1 - between) + (old_lower - lower) * between
    rows, columns = np.indices(shift.shape, np.float32)
    places = columns + give * sway, rows + give * shift
    for plane in canvas.rgb:
        plane[:] = cv2.remap(plane, *places, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    canvas.rgb.clip(0, 1, out=canvas.rgb)
    return upper, lower
