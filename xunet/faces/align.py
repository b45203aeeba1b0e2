"""Aligned crops. A frame is the 2x3 matrix that takes a photo's (x, y) to a crop's."""

import math

import cv2
import numpy as np

from xunet import geometry
from xunet.faces.face import EYE_CORNERS, MOUTH_CORNERS, SIDES, Face
from xunet.types import Angles, Array

EYE_SPAN = 0.61  # of the crop's width, from corner to corner
EYE_CENTRE = (0.52, 0.507)  # where the middle of the corners lies: image-left eye, in crop widths
HEAD_EYE_CORNERS = np.array(
    [[-46.2, -31.5, 3.0], [-19.1, -28.5, -3.0], [19.1, -28.5, -3.0], [46.2, -31.5, 3.0]]
)
"""In the head's frame of `geometry`, millimetres."""
LEVEL_PITCH = math.radians(2.6)  # what the mesh reads on level portraits

_LEFT, _RIGHT = [33, 133, 234, 127, 70, 50], [263, 362, 454, 356, 300, 280]  # mirror pairs
_FOREHEAD, _UNDER_NOSE = [10, 151, 9, 109, 338], [2, 164, 0, 205, 425]


def frame(centre: Array, angle: float, width: float, size: int) -> Array:
    """The square of `width` about `centre`, whose rows run `angle` clockwise of the photo's."""
    cos, sin = math.cos(angle), math.sin(angle)
    linear = size / width * np.array([[cos, sin], [-sin, cos]])
    return np.column_stack([linear, (size - 1) / 2 - linear @ centre])


def transform(matrix: Array, points: Array) -> Array:
    """Applies a 2x3 matrix to points [..., 2]."""
    return points @ matrix[:, :2].T + matrix[:, 2]


def inverse(matrix: Array) -> Array:
    """The 2x3 matrix that undoes `matrix`."""
    return cv2.invertAffineTransform(matrix)


def zoom(matrix: Array) -> float:
    """Crop pixels per photo pixel."""
    return math.hypot(*matrix[0, :2])


def slope(start: Array, end: Array) -> float:
    """The clockwise angle of a line in the photo."""
    return math.atan2(end[1] - start[1], end[0] - start[0])


def mesh_roll(mesh: Array) -> float:
    """The clockwise tilt of the line through both eyes."""
    return slope(mesh[EYE_CORNERS[:2]].mean(0), mesh[EYE_CORNERS[2:]].mean(0))


def rolled(degrees: Angles, roll: float) -> Angles:
    """A direction in the picture, as seen in a crop whose rows run `roll` radians clockwise."""
    vector = geometry.direction(np.radians(np.asarray(degrees, np.float64)))
    vector[:2] = frame(np.zeros(2), roll, 1, 1)[:, :2] @ vector[:2]
    return np.degrees(geometry.angles_of(vector))


def head_angles(face: Face) -> Angles:
    """The head's (pitch, yaw) in radians, as seen in its level crop."""
    level = frame(np.zeros(2), mesh_roll(face.mesh), 1, 1)
    mesh = np.column_stack([transform(level, face.mesh[:, :2]), face.mesh[:, 2]])
    right = (mesh[_RIGHT] - mesh[_LEFT]).mean(0)
    down = (mesh[_UNDER_NOSE] - mesh[_FOREHEAD]).mean(0)
    return geometry.angles_of(np.cross(down, right)) - (LEVEL_PITCH, 0)


def eye_frame(face: Face, side: int, size: int) -> Array:
    """One eye as in the Columbia crops: level and not mirrored. Side 0 is image-left."""
    eye = face.eyes[side]
    matrix = frame(eye.corners.mean(0), mesh_roll(face.mesh), eye.width / EYE_SPAN, size)
    matrix[:, 2] += (np.array(EYE_CENTRE) - 0.5) * (-size if side else size, size)
    return matrix


def face_frame(face: Face, size: int) -> Array:
    """ST-ED's face patch: puts the eye corners where a head at these angles has them."""
    x, y, z = HEAD_EYE_CORNERS.T
    column, row = geometry.project(x, y, z, head_angles(face), size)
    wanted, found = column + 1j * row, face.mesh[EYE_CORNERS, :2] @ (1, 1j)
    turn, shift = np.polyfit(found, wanted, 1)  # a similarity, in the complex plane
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def ffhq_frame(face: Face, size: int) -> Array:
    """FFHQ's square, from the line through the eyes and the line from them to the mouth."""
    left, right = face.mesh[EYE_CORNERS, :2].reshape(2, 2, 2).mean(1)
    between, across = (left + right) / 2, right - left
    down = face.mesh[MOUTH_CORNERS, :2].mean(0) - between
    half = max(2 * math.hypot(*across), 1.8 * math.hypot(*down))
    angle = slope(np.zeros(2), across + np.array([down[1], -down[0]]))
    return frame(between + 0.1 * down, angle, 2 * half, size)


def frames(face: Face, crop: str, size: int) -> list[Array]:
    """The frame of each of the face's crops: both eyes, or the face."""
    if crop == "eye":
        return [eye_frame(face, side, size) for side in SIDES]
    return [(ffhq_frame if crop == "ffhq" else face_frame)(face, size)]


def crops(pixels: Array, face: Face, crop: str, size: int) -> list[Array]:
    """What `frames` cut from the photo."""
    take = _cut_with_mirrored_edges if crop == "ffhq" else cut
    return [take(pixels, matrix, size) for matrix in frames(face, crop, size)]


def _cut_with_mirrored_edges(pixels: Array, matrix: Array, size: int) -> Array:
    """As in FFHQ, what lies outside the photo is its reflection, blurred."""
    crop = cut(pixels, matrix, size, cv2.BORDER_REFLECT_101)
    inside = cut(np.ones(pixels.shape[:2], np.uint8), matrix, size, cv2.BORDER_CONSTANT)
    blurred, share = (
        cv2.GaussianBlur(x, (0, 0), size / 50) for x in (crop, inside.astype(np.float32))
    )
    share = np.clip(2 * share, 0, 1)
    return cv2.blendLinear(crop, blurred, share, 1 - share)


def cut(pixels: Array, matrix: Array, size: int, border: int = cv2.BORDER_REPLICATE) -> Array:
    """The crop [size, size, ...], averaged by area. By default the photo's edge repeats."""
    factor = math.ceil(1 / zoom(matrix))
    finer = matrix * factor
    finer[:, 2] += (factor - 1) / 2
    method = cv2.INTER_CUBIC if factor <= 2 else cv2.INTER_LINEAR
    large = cv2.warpAffine(pixels, finer, (size * factor,) * 2, flags=method, borderMode=border)
    return cv2.resize(large, (size, size), interpolation=cv2.INTER_AREA)
