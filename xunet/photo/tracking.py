"""Keeping hold of each face from frame to frame."""

import itertools
import math
import warnings

from xunet.faces.face import Face
from xunet.photo.editor import Editor, EditWarning
from xunet.types import Pixels

SEARCH_SECONDS = 1.0  # between searches for newcomers
RETRY_SECONDS = 0.2  # the same, while no face is held


class Tracker:
    """Follows faces, which is cheap, and searches the whole frame only now and then."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._faces: dict[int, Face] = {}
        self._names = itertools.count()
        self._searched = -math.inf
        self._chosen: Face | None = None
        self._rank = self._company = 0  # its place among the faces when last seen, and their number
        self._previous: Pixels | None = None
        self.most = 0
        """The most faces that one search has found."""

    def step(self, pixels: Pixels, seconds: float) -> dict[int, Face]:
        """The faces to edit in the next frame, under names that last while they stay in sight."""
        held: dict[int, Face] = {}
        lost = {}
        for name, before in self._faces.items():
            face = self._editor.finder.follow(pixels, before)
            if face and not _among(face, held):
                held[name] = face
            else:
                lost[name] = before
        if lost and self._editor.face:
            self._note_company(*lost.values())
        wait = SEARCH_SECONDS if held else RETRY_SECONDS
        complete = held and self._editor.face
        if lost or (not complete and abs(seconds - self._searched) >= wait):
            self._searched = seconds
            for face in self._wanted(self._editor.find(pixels)):
                if not _among(face, held):
                    names = [name for name in _among(face, lost) if name not in held]
                    held[names[0] if names else next(self._names)] = face
        self._faces, self._previous = held, pixels
        self._chosen = next(iter(held.values()), self._chosen)
        return held

    def _note_company(self, chosen: Face) -> None:
        """Others may have come since the last search, and must not pass for the one who left."""
        assert self._previous is not None
        faces = self._editor.find(self._previous)
        others = [face for face in faces if not chosen.covers(face.centre)]
        self._rank = sum(face.centre[0] < chosen.centre[0] for face in others)
        self._company = len(others) + 1

    def _wanted(self, faces: list[Face]) -> list[Face]:
        """A chosen face is known again by its place, or by its rank among as many as before."""
        self.most = max(self.most, len(faces))
        number = self._editor.face
        if number is None:
            return faces
        if self._chosen is None:
            return faces[number - 1 : number]
        if nearby := [face for face in faces if self._chosen.covers(face.centre)]:
            return nearby[:1]
        if len(faces) != self._company:
            return []
        message = f"Face {number} was lost and found elsewhere; check that it is the same person."
        warnings.warn(message, EditWarning, stacklevel=2)
        return [faces[self._rank]]


def _among(face: Face, others: dict[int, Face]) -> list[int]:
    return [name for name, other in others.items() if other.covers(face.centre)]
