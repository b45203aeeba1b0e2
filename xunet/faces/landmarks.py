"""Finding the faces of a photo, and following one through a video."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from xunet.faces import align
from xunet.faces.face import EYE_CORNERS, LEFT, RIGHT, Eye, Face
from xunet.faces.networks import IRIS_SIZE, MESH_SIZE, Networks
from xunet.types import Array, Pixels

# The detector sees upright faces of about 10 to 300 pixels. Each search is the side of the square
# to whose area the photo is reduced, a margin for faces that fill it, and the quarter turns to try.
SEARCHES = ((192, 64, 4), (560, 0, 4), (2200, 0, 1))
FACE_MARGIN, EYE_MARGIN = 1.5, 2.3  # what the two landmark networks expect around their subject
# Where the detector scores below SURE, the mesh must find the face at this logit rather than 0.
SURE, CONVINCING = 0.8, 6.0


class _Square(NamedTuple):
    centre: Array
    angle: float
    width: float


def _around(mesh: Array) -> _Square:
    angle = align.mesh_roll(mesh)
    level = align.frame(np.zeros(2), angle, 1, 1)
    points = align.transform(level, mesh[:, :2])
    low, high = points.min(0), points.max(0)
    centre = align.transform(align.inverse(level), (low + high) / 2)
    return _Square(centre, angle, FACE_MARGIN * (high - low).max())


class Finder:
    """Finds landmarks in RGB pixels [H, W, 3]. Not for several threads at once."""

    def __init__(self) -> None:
        self._networks = Networks()

    def find(self, pixels: Pixels) -> list[Face]:
        """All faces, from left to right."""
        faces: list[Face] = []
        for score, square in sorted(self._proposals(pixels), key=lambda proposal: -proposal[0]):
            if any(face.covers(square.centre) for face in faces):
                continue
            face = self._face(pixels, square, passes=3, least=CONVINCING * (score < SURE))
            if face and not any(other.covers(face.centre) for other in faces):
                faces.append(face)
        return sorted(faces, key=lambda face: face.centre[0])

    def follow(self, pixels: Pixels, face: Face) -> Face | None:
        """The face that was at `face` a frame ago, or None if it is lost."""
        return self._face(pixels, _around(face.mesh), passes=1, least=0)

    def _proposals(self, pixels: Pixels) -> Iterator[tuple[float, _Square]]:
        full = np.array(pixels.shape[1::-1])
        for side, margin, turns in reversed(SEARCHES):
            size = np.maximum(1, np.round(full * min(1, side / np.sqrt(full.prod())))).astype(int)
            pixels = np.asarray(cv2.resize(pixels, size.tolist(), interpolation=cv2.INTER_AREA))
            padded = np.pad(pixels, ((margin, margin), (margin, margin), (0, 0)))
            for turn in range(turns):
                turned = np.ascontiguousarray(np.rot90(padded, turn))
                back = align.frame((np.array(turned.shape[1::-1]) - 1) / 2, -turn * np.pi / 2, 1, 1)
                for row in self._networks.detect(turned):
                    points = np.array([row[:2] + row[2:4] / 2, row[4:6], row[6:8]])
                    centre, *eyes = align.transform(back, points) * full / size + (full - 1) / 2
                    width = FACE_MARGIN * row[2:4].max() * full.max() / size.max()
                    score = row[-1] - 0.03 * bool(turn)  # a tie goes to the upright face
                    yield score, _Square(centre, align.slope(*eyes), width)

    def _face(self, pixels: Pixels, square: _Square, passes: int, least: float) -> Face | None:
        for _ in range(passes):
            matrix = align.frame(*square, MESH_SIZE)
            points, presence = self._networks.mesh(align.cut(pixels, matrix, MESH_SIZE))
            flat = align.transform(align.inverse(matrix), points[:, :2])
            mesh = np.column_stack([flat, points[:, 2] / align.zoom(matrix)])
            square = _around(mesh)
        if presence < least:
            return None
        return Face(mesh, (self._eye(pixels, mesh, LEFT), self._eye(pixels, mesh, RIGHT)))

    def _eye(self, pixels: Pixels, mesh: Array, side: int) -> Eye:
        start, end = mesh[EYE_CORNERS[2 * side : 2 * side + 2]]
        width = EYE_MARGIN * float(np.linalg.norm(end - start))
        matrix = align.frame((start + end)[:2] / 2, align.slope(start, end), width, IRIS_SIZE)
        if side == RIGHT:
            matrix[0] = (0, 0, IRIS_SIZE - 1) - matrix[0]
        found = self._networks.eye(align.cut(pixels, matrix, IRIS_SIZE))
        return Eye(*(align.transform(align.inverse(matrix), points) for points in found))
