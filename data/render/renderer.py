"""An avatar at any gaze and head pose, through ST-ED's normalised camera."""

from functools import partial

import cv2
import numpy as np

from xunet import geometry
from xunet.data.render import eyes
from xunet.data.render.avatar import Avatar
from xunet.data.render.canvas import editing, look_up
from xunet.faces import align
from xunet.geometry import DISTANCE, FACE_SIZE
from xunet.types import Angles, Array, Pixels

WHOLE = np.eye(2, 3)


class Shot:
    """An avatar at one head pose. `frame` takes the face crop's pixels to those of the picture."""

    def __init__(
        self, avatar: Avatar, head: Angles, frame: Array = WHOLE, size: int = FACE_SIZE
    ) -> None:
        self.avatar, self.head, self.size = avatar, np.asarray(head, np.float32), size
        points = geometry.surface_points(partial(look_up, avatar.depth), self.head, FACE_SIZE)
        doubled = 2 * frame + (0, 0, 0.5)
        self._places = [
            cv2.warpAffine(at, doubled, (2 * size, 2 * size), borderMode=cv2.BORDER_REPLICATE)
            for at in points[:2]
        ]
        self._cover = self._seen(avatar.coverage) / np.float32(255)
        self._background = align.cut(avatar.background, frame, size)
        self._glasses = None if avatar.glasses is None else self._seen(avatar.glasses)

    def _seen(self, image: Array) -> Array:
        fine = look_up(image, *self._places)
        return cv2.resize(fine, (self.size, self.size), interpolation=cv2.INTER_AREA)

    def _towards(self, angles: Angles) -> Array:
        """A direction that is given relative to the camera, in the head's frame."""
        vector = geometry.direction(np.asarray(angles, np.float32))
        return geometry.head_rotation(self.head).T @ vector

    def __call__(self, gaze: Angles) -> Pixels:
        """The picture, with both eyes on a point as far away as the camera, along the gaze."""
        avatar = self.avatar
        view = eyes.View(
            camera=DISTANCE * self._towards((0, 0)),
            target=DISTANCE * self._towards(gaze),
            lamps=[(self._towards(lamp.direction), lamp) for lamp in avatar.lamps],
        )
        texture = avatar.texture.copy()
        for eye in avatar.eyes:
            with editing(texture, eye.pupil, eyes.REACH) as canvas:
                eyes.paint_eye(canvas, eye, avatar.depth, view)
        person = self._seen(texture)
        if self._glasses is not None:
            added, passed = np.split(self._glasses, [3], -1)
            person = cv2.convertScaleAbs(person * passed + 255 * added)
        return np.asarray(cv2.blendLinear(person, self._background, self._cover, 1 - self._cover))


def render(avatar: Avatar, gaze: Angles, head: Angles) -> Pixels:
    """The face crop [128, 128, 3]. Both directions are (pitch, yaw), relative to the camera."""
    return Shot(avatar, head)(gaze)
