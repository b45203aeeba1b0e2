"""Angles, the face crop's camera and normalisation, and the depth warp, for NumPy or JAX.

Camera axes are x to the image's right, y down and z away from the camera, in millimetres.
Positive pitch is up, positive yaw is towards the image's left, and (0, 0) faces the camera.
The head's frame has the camera's axes when the face is frontal, and its origin 30 mm below the
middle of the eye corners.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from xunet.types import CROP_SIZES, GAZE, HEAD, Angles, Array

FACE_SIZE = CROP_SIZES["face"]  # ST-ED's normalised camera: pixels across,
FOCAL_LENGTH = 500.0  # focal length in those pixels,
DISTANCE = 600.0  # and millimetres to the head's origin.
EYE_REACH = np.radians([30, 45])  # the half-axes of the ellipse of turns that an eye can make

Depth = Callable[[Array, Array], Array]
"""A surface z(x, y) in the head's frame."""


def _xp(array: Array) -> Any:
    return array.__array_namespace__()


def direction(angles: Angles) -> Array:
    """The unit vector [..., 3] along which a person looks or faces (Eq. 4.8, in camera axes)."""
    xp = _xp(angles)
    pitch, yaw = angles[..., 0], angles[..., 1]
    return -xp.stack([xp.cos(pitch) * xp.sin(yaw), xp.sin(pitch), xp.cos(pitch) * xp.cos(yaw)], -1)


def angles_of(vector: Array) -> Angles:
    """The inverse of `direction`, for a vector of any length."""
    xp = _xp(vector)
    x, y, z = vector[..., 0], vector[..., 1], vector[..., 2]
    return xp.stack([xp.atan2(-y, xp.hypot(x, z)), xp.atan2(-x, -z)], -1)


def angular_error(a: Angles, b: Angles) -> Array:
    """The angle between two directions (Eq. 4.9), in a form whose slope is finite at zero."""
    u, v = direction(a), direction(b)
    xp = _xp(u - v)
    sine = xp.sqrt(xp.sum(xp.linalg.cross(u, v) ** 2, axis=-1) + 1e-18)
    return xp.atan2(sine, xp.sum(u * v, axis=-1))


def degrees_between(a: Angles, b: Angles) -> Array:
    """The same, with degrees in and out."""
    return np.degrees(angular_error(np.radians(a), np.radians(b)))


def eye_turns(sources: Angles, targets: Angles) -> Angles:
    """How far [N, 2] each eye turns in its head, between two sets of angles [N, 2, 2]."""
    turn = targets - sources
    return turn[:, GAZE] - turn[:, HEAD]


def rotation(angles: Angles) -> Array:
    """Ry(yaw) Rx(pitch), [..., 3, 3] (Eq. 4.2). A condition to learn from; see `head_rotation`."""
    xp = _xp(angles)
    cp, sp = xp.cos(angles[..., 0]), xp.sin(angles[..., 0])
    cy, sy = xp.cos(angles[..., 1]), xp.sin(angles[..., 1])
    rows = [[cy, sy * sp, sy * cp], [xp.zeros_like(cp), cp, -sp], [-sy, cy * sp, cy * cp]]
    return xp.stack([xp.stack(row, -1) for row in rows], -2)


def head_rotation(angles: Angles) -> Array:
    """Ry(yaw) Rx(-pitch): the physical rotation from the head's frame to the camera's."""
    return rotation(_xp(angles).stack([-angles[..., 0], angles[..., 1]], -1))


def camera(head: Angles) -> Array:
    """The face crop's camera as a head sees it, [..., 3, 7]: R, t and K, side by side.

    R and t take the camera's frame to the head's, in units of its distance. K is in image widths.
    """
    xp = _xp(head)
    turn = xp.matrix_transpose(head_rotation(head))
    intrinsics = pinhole(FOCAL_LENGTH / FACE_SIZE, (FACE_SIZE / 2 + 0.5) / FACE_SIZE, xp)
    return xp.concat([turn, -turn[..., 2:], xp.broadcast_to(intrinsics, turn.shape)], axis=-1)


def normalise(intrinsics: Array, turn: Array, origin: Array, gaze: Array) -> tuple[Array, Angles]:
    """ST-ED's data normalisation: the warp from a photo's pixels to the crop's, and the labels.

    The head has the rotation `turn`, its `origin` is a point and `gaze` a vector, all in the frame
    of the photo's camera. The labels are [2 (gaze, head), 2].
    """
    xp = _xp(turn)
    distance = xp.linalg.vector_norm(origin)
    down = xp.linalg.cross(origin, turn[:, 0])
    axes = xp.stack([xp.linalg.cross(down, origin), down, origin])
    axes = axes / xp.linalg.vector_norm(axes, axis=-1, keepdims=True)
    view = pinhole(FOCAL_LENGTH, FACE_SIZE / 2, xp) * xp.asarray([1, 1, DISTANCE / distance])
    labels = angles_of(xp.stack([axes @ gaze, -axes @ turn[:, 2]]))
    return view @ axes @ xp.linalg.inv(intrinsics), labels


def pinhole(focal: float, centre: float, xp: Any = np) -> Array:
    """The intrinsics K of a square image."""
    return xp.asarray([[focal, 0, centre], [0, focal, centre], [0, 0, 1]])


def within_reach(gaze: Angles, head: Angles) -> Array:
    """Whether an eye can make this turn in the head."""
    in_head = angles_of((direction(gaze)[..., None, :] @ head_rotation(head))[..., 0, :])
    return _xp(gaze).linalg.vector_norm(in_head / EYE_REACH, axis=-1) <= 1


def mean_depth(x: Array, y: Array) -> Array:
    """An average face: a dome that levels off at the ears, with a nose on it."""
    xp = _xp(x)
    spread = (x / 74) ** 2 + ((y + 5) / 125) ** 2
    dome = -10 + 70 * (1 - xp.exp(-0.25 * spread - 0.75 * spread**2))
    return dome - 24 * xp.exp(-((x / 13) ** 2) - (y / 22) ** 2)


def project(x: Array, y: Array, z: Array, head: Angles, size: int) -> tuple[Array, Array]:
    """The (column, row) at which points of one head's frame appear in a face crop of `size`."""
    turn = head_rotation(head)
    right, down, away = (turn[i, 0] * x + turn[i, 1] * y + turn[i, 2] * z for i in range(3))
    zoom, scale = size / FACE_SIZE, FOCAL_LENGTH / (away + DISTANCE)
    centre = (FACE_SIZE / 2 + 0.5) * zoom - 0.5
    return centre + zoom * scale * right, centre + zoom * scale * down


def surface_points(depth: Depth, head: Angles, size: int) -> tuple[Array, Array, Array]:
    """The point (x, y, z) of `depth` seen at each pixel, each [size, size]: `project`'s inverse.

    Damped fixed-point steps along each ray. They hold to about 25° of yaw and 15° of pitch.
    """
    xp = _xp(head)
    turn = head_rotation(head)
    pixel = (xp.arange(size, dtype=head.dtype) + 0.5) * (FACE_SIZE / size) - 0.5
    slope = (pixel - FACE_SIZE / 2) / FOCAL_LENGTH
    ray = [turn[0, i] * slope[None, :] + turn[1, i] * slope[:, None] + turn[2, i] for i in range(3)]
    eye = -DISTANCE * turn[2]

    def at(z: Array) -> tuple[Array, Array]:
        length = (z - eye[2]) / ray[2]
        return eye[0] + length * ray[0], eye[1] + length * ray[1]

    z = xp.zeros_like(ray[2])
    for _ in range(8):
        z = z + 0.7 * (depth(*at(z)) - z)
    return *at(z), z


def head_warp(
    source_head: Angles, target_head: Angles, size: int, side: int = 1
) -> tuple[Array, Array]:
    """For each pixel of the turned face, the (column, row) of the source that shows its point.

    With `side` -1, it is that point's twin on the other half of the face.
    """
    x, y, z = surface_points(mean_depth, target_head, size)
    return project(side * x, y, z, source_head, size)
