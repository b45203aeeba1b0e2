"""An avatar at any gaze and head pose, through ST-ED's normalised camera."""

from functools import partial

import cv2
import numpy as np

from xunet import geometry
from xunet.data.render import eyes
from xunet.data.render.avatar import Avatar
from xunet.data.render.canvas import Canvas, grid, look_up, window
from xunet.geometry import DISTANCE, FACE_SIZE
from xunet.types import Angles, Pixels

SUPERSAMPLED = 2 * FACE_SIZE


def render(avatar: Avatar, gaze: Angles, head: Angles) -> Pixels:
    """The face crop [128, 128, 3]. Both directions are (pitch, yaw), relative to the camera."""
    gaze, head = np.asarray(gaze, np.float32), np.asarray(head, np.float32)
    x, y, _ = geometry.surface_points(partial(look_up, avatar.depth), head, FACE_SIZE)
    x, y = (cv2.resize(at, (SUPERSAMPLED, SUPERSAMPLED)) for at in (x, y))
    person, coverage = (
        cv2.resize(look_up(image, x, y), (FACE_SIZE, FACE_SIZE), interpolation=cv2.INTER_AREA)
        for image in (_with_eyes(avatar, gaze, head), avatar.coverage)
    )
    cover = coverage / np.float32(255)
    return np.asarray(cv2.blendLinear(person, avatar.background, cover, 1 - cover))


def _with_eyes(avatar: Avatar, gaze: Angles, head: Angles) -> Pixels:
    """The texture, with both eyes on a point as far away as the camera, along the gaze."""
    to_head = geometry.head_rotation(head).T
    view = eyes.View(
        camera=-DISTANCE * to_head[:, 2],
        target=DISTANCE * to_head @ geometry.direction(gaze),
        light=to_head @ geometry.direction(avatar.light),
    )
    texture = avatar.texture.copy()
    x, y = grid(len(texture))
    for eye in avatar.eyes:
        rows, columns = window(len(texture), eye.pupil, eyes.REACH)
        skin = texture[rows, columns].transpose(2, 0, 1).astype(np.float32, order="C") / 255
        canvas = Canvas(skin, x[:, columns], y[rows])
        eyes.paint_eye(canvas, eye, avatar.depth, view)
        texture[rows, columns] = canvas.pixels()
    return texture
