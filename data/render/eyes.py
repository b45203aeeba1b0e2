"""Turns an eye of a frontal texture, as the camera will see it once the head has turned."""

from typing import NamedTuple

import cv2
import numpy as np

from xunet.data.render.avatar import Eye, Lamp
from xunet.data.render.canvas import Canvas, bell, edge, look_up
from xunet.geometry import DISTANCE
from xunet.types import Array

REACH = (21.0, 17.0)  # from the pupil, of all that changes
IRIS_ARM = 11.5  # from the centre of rotation to the plane of the iris
IRIS_SUNK = 1.0  # how far that plane lies behind the face's surface
CORNEA_ARM, CORNEA_FOCUS = 5.5, 4.0  # to the cornea's centre, and on to a lamp's mirror image
UPPER_LID_FOLLOWS, LOWER_LID_FOLLOWS = 1.35, 0.45  # shares of the pupil's rise or fall
SKIN_GIVE = 9.0  # how far from a lid the skin moves with it
LASHES_DOWN = 0.22  # the sine of the downward turn at which the lashes cast most of their shade
LEAST_OPENING = 0.3  # of the opening at rest
FRONTAL_CAMERA = np.array([0, 0, -DISTANCE], np.float32)

LID_SHADOW = (0.5, 0.42, 0.4)
LASH_SHADOW = (0.42, 0.34, 0.32)
LIT_LID = (1.2, 1.2, 1.2)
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
    upper, lower = _move_lids(canvas, eye, rise=-IRIS_ARM * float(axis[1]))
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
    canvas.paint(iris.rgb, opening * edge(inside, 1.4))
    canvas.tint(LID_SHADOW, eye.shade * opening)
    _shade(canvas, upper, lower, opening, lowered=float(np.tanh(axis[1] / LASHES_DOWN)))

    back = _unit(view.camera - centre)
    for direction, lamp in view.lamps:
        image = centre + CORNEA_ARM * axis + CORNEA_FOCUS * _unit(back + direction)
        distance = np.linalg.norm(seen(image, back), axis=-1)
        canvas.paint(GLINT, lamp.strength * opening * edge(inside) * edge(lamp.radius - distance))


def _unit(vector: Array) -> Array:
    return vector / np.linalg.norm(vector)


def _shade(canvas: Canvas, upper: Array, lower: Array, opening: Array, lowered: float) -> None:
    """A lowered lid catches the light, and its lashes shade the eye. `lowered` is within ±1."""
    middle, down = edge(lower - upper - 2, 4), max(lowered, 0)
    canvas.tint(LIT_LID, lowered * middle * bell(canvas.y - upper + 4, 2.2))
    canvas.tint(LASH_SHADOW, down * opening)
    canvas.tint(LID_SHADOW, down * middle * bell(canvas.y - upper - 0.7, 1.8))


def _move_lids(canvas: Canvas, eye: Eye, rise: float) -> tuple[Array, Array]:
    """Stretches the skin so that the lids follow the pupil. Returns the y of their edges."""
    old_upper, old_lower = eye.lids.at(canvas.x)
    arch = np.sin(np.pi * eye.lids.along(canvas.x).clip(0, 1)).clip(0) ** 0.6
    lower = old_lower - LOWER_LID_FOLLOWS * rise * arch
    upper = old_upper - (UPPER_LID_FOLLOWS * rise + eye.widening) * arch
    upper = np.minimum(upper, lower - LEAST_OPENING * (old_lower - old_upper))

    between = edge((canvas.y - (upper + lower) / 2) / (lower - upper + 1e-3), 1)
    away = np.maximum(upper - canvas.y, canvas.y - lower)
    shift = (old_upper - upper) * (1 - between) + (old_lower - lower) * between
    shift *= edge(SKIN_GIVE / 2 - away, SKIN_GIVE) / (canvas.y[1] - canvas.y[0])
    rows, columns = np.indices(shift.shape, np.float32)
    for plane in canvas.rgb:
        plane[:] = cv2.remap(
            plane, columns, rows + shift, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
        ).clip(0, 1)
    return upper, lower
