"""One face in one picture: its crops, and how well they show it."""

from typing import NamedTuple

import numpy as np

from xunet import geometry, images
from xunet.card import Card
from xunet.faces import align
from xunet.faces.face import Face
from xunet.faces.paste import ramp
from xunet.types import Pixels

CLOSED, OPEN = 0.11, 0.18  # the gap between the lids, over the eye's width
TURNED, IN_PROFILE = 38.0, 50.0  # degrees from the camera; the mesh reads a profile as about 50


def facing(face: Face) -> float:
    """1 where the head shows both eyes well, falling to 0 towards a profile."""
    turn = np.degrees(geometry.angular_error(align.head_angles(face), np.zeros(2)))
    return float(ramp(turn, IN_PROFILE, TURNED))


class View(NamedTuple):
    """A face, or with `face` None a picture that is already an aligned crop."""

    pixels: Pixels
    face: Face | None

    @property
    def roll(self) -> float:
        return align.mesh_roll(self.face.mesh) if self.face else 0.0

    def crops(self, card: Card) -> list[Pixels]:
        """What the model of `card` looks at: both eyes, or the face."""
        if self.face is None:
            return [images.resize(self.pixels, card.image_size)]
        return align.crops(self.pixels, self.face, card.crop, card.image_size)

    def trust(self, card: Card) -> list[float]:
        """How much each crop's reading counts: a closed eye shows no gaze."""
        if self.face is None or card.crop != "eye":
            return [1.0]
        return [0.01 + ramp(eye.openness, CLOSED, OPEN) for eye in self.face.eyes]


def is_crop(pixels: Pixels, faces: list[Face], card: Card) -> bool:
    """Whether a picture has the model's size, and shows no face that is framed otherwise."""
    size = card.image_size
    if pixels.shape[:2] != (size, size):
        return False
    corners = np.array([[0.25, 0.25], [0.75, 0.75]]) * size
    matrices = [matrix for face in faces for matrix in align.frames(face, card.crop, size)]
    return all(np.abs(align.transform(m, corners) - corners).max() < size / 8 for m in matrices)
