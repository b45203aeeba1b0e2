"""Paints an eye into a frontal texture, as the camera will see it once the head has turned."""

from typing import NamedTuple

import numpy as np

from xunet.data.render.avatar import Eye
from xunet.data.render.canvas import Canvas, bell, edge, look_up, planes
from xunet.types import Array

EYEBALL_RADIUS = 12.0
REACH = (19.0, 15.0)  # from the pupil, of all that is painted
UPPER_LID_FOLLOWS = 0.68  # the share of the pupil's rise or fall
LOWER_LID_FOLLOWS = 0.3
CORNEA_OFFSET = 5.0  # from the eyeball's centre to the cornea's, along the gaze
GLINT_RADIUS = 0.75

LID_SHADOW = (0.5, 0.42, 0.4)
LID_RIM = (0.78, 0.64, 0.62)
INNER_CORNER = (0.9, 0.62, 0.6)
LASH = (0.07, 0.05, 0.05)
PUPIL = (0.02, 0.02, 0.025)
GLINT = (1.0, 1.0, 1.0)


class View(NamedTuple):
    """Vectors [3] in the head's frame."""

    camera: Array  # a point
    target: Array  # the point that both eyes look at
    light: Array  # a direction


def paint_eye(canvas: Canvas, eye: Eye, depth: Array, view: View) -> None:
    """Opens `eye` in `canvas`, which shows skin and has the head's origin."""
    x, y = (np.full((1, 1), at, np.float32) for at in eye.pupil)
    centre = np.stack([x, y, look_up(depth, x, y) + EYEBALL_RADIUS]).ravel()
    axis = _unit(view.target - centre)

    along = (canvas.x - eye.inner[0]) / (eye.outer[0] - eye.inner[0])  # 0 inner, 1 outer
    upper, lower = _lids(eye, along, rise=-EYEBALL_RADIUS * float(axis[1]))
    below_upper, above_lower = canvas.y - upper, lower - canvas.y
    between_corners = edge(0.5 - abs(along - 0.5), 0.05)
    opening = edge(np.minimum(below_upper, above_lower)) * between_corners

    normals = _normals(canvas, depth, centre, view.camera)
    ball = _eyeball(canvas, eye, normals, axis)
    ball.tint(INNER_CORNER, bell(along, 0.13))
    ball.tint(LID_SHADOW, 0.85 * bell(below_upper, 2.0) + 0.3 * (2 * along.clip(0, 1) - 1) ** 2)
    mirror = _unit(_unit(view.camera - centre) + view.light)  # the normal that reflects the lamp
    glint = _unit(CORNEA_OFFSET * axis + (EYEBALL_RADIUS - CORNEA_OFFSET) * mirror)
    ball.paint(GLINT, 0.9 * edge(GLINT_RADIUS - _distance(normals, glint)))

    resting_upper, _ = _lids(eye, along, rise=0)
    crease = 0.65 * resting_upper + 0.35 * upper - eye.crease
    canvas.tint(
        LID_SHADOW, 0.42 * bell(canvas.y - crease, 0.9) * edge(0.5 - abs(along - 0.53), 0.25)
    )
    canvas.tint(LID_RIM, bell(above_lower + 0.4, 1.0) * between_corners)
    canvas.paint(ball.rgb, opening)
    thickness = eye.lashes * (0.55 + 0.7 * along.clip(0, 1))
    lashes = edge(thickness / 2 - abs(below_upper + thickness / 2 - 0.2))
    canvas.paint(LASH, 0.9 * lashes * edge(0.51 - abs(along - 0.54), 0.14))


def _unit(vectors: Array) -> Array:
    return vectors / np.sqrt((vectors * vectors).sum(0))


def _lids(eye: Eye, along: Array, rise: float) -> tuple[Array, Array]:
    """The y of both lids. The upper peaks nearer the nose, and the lower nearer the temple."""
    chord = eye.inner[1] + along * (eye.outer[1] - eye.inner[1])
    along = along.clip(0, 1)
    arch, skew = 4 * along * (1 - along), 0.35 * (along - 0.5)
    upper = (eye.upper_lid + UPPER_LID_FOLLOWS * rise) * arch**0.85 * (1 - skew)
    lower = (eye.lower_lid - LOWER_LID_FOLLOWS * rise) * arch * (1 + skew)
    return chord - upper, chord + lower


def _normals(canvas: Canvas, depth: Array, centre: Array, camera: Array) -> Array:
    """The eyeball's normal [3, H, W] where the camera's ray through each texel meets it.

    A ray that misses takes the normal of the nearest point.
    """
    x, y = np.meshgrid(canvas.x, canvas.y)
    surface = np.stack([x, y, look_up(depth, x, y)])
    ray = _unit(surface - camera[:, None, None])
    offset = surface - centre[:, None, None]
    nearest = offset - (offset * ray).sum(0) * ray
    half_chord = np.sqrt(np.maximum(EYEBALL_RADIUS**2 - (nearest * nearest).sum(0), 0))
    return _unit(nearest - half_chord * ray)


def _distance(normals: Array, axis: Array) -> Array:
    """How far each point of the eyeball lies from an axis through its centre."""
    cosine = (normals * axis[:, None, None]).sum(0).clip(0, 1)
    return EYEBALL_RADIUS * np.sqrt(1 - cosine * cosine)


def _eyeball(canvas: Canvas, eye: Eye, normals: Array, axis: Array) -> Canvas:
    """Sclera, iris, limbus and pupil, without the lids."""
    radius = _distance(normals, axis)
    ball = Canvas(planes(eye.sclera) * np.ones_like(radius), canvas.x, canvas.y)
    limbus = 0.62 * bell(radius - eye.iris_radius, 1.2)
    lit_from_above = 1 + normals[1] - axis[1]
    ball.paint(planes(eye.iris) * ((1 - limbus) * lit_from_above), edge(eye.iris_radius - radius))
    ball.paint(PUPIL, edge(eye.pupil_radius - radius))
    return ball
