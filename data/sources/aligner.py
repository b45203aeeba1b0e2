"""Cutting labelled crops from whole photos."""

from collections.abc import Iterable, Iterator

import numpy as np

from xunet.data.sources.source import Note, Source
from xunet.errors import InputError
from xunet.faces import align
from xunet.faces.face import Face
from xunet.faces.landmarks import Finder
from xunet.types import CROP_SIZES, HEAD, Example, Frames

MOST_NAMED = 10  # of the photos that are left out


class Aligner:
    """Frames faces or eyes as the editor does. `read_head` fills in blank head angles."""

    def __init__(
        self, crop: str, size: int | None, read_head: bool, finder: Finder | None = None
    ) -> None:
        self.crop, self.size, self.read_head = crop, size or CROP_SIZES[crop], read_head
        self.finder = finder or Finder()
        self._suffixes = (" left", " right") if crop == "eye" else ("",)

    def source(
        self, photos: Iterable[tuple[str, Example]], total: int, note: Note, level: bool = False
    ) -> Source:
        """The crops of the named photos that show exactly one face. Each eye is a subject.

        `level` says that the labels are already those of a level crop.
        """

        def examples() -> Iterator[Example]:
            left_out, found = [], False
            for name, photo in photos:
                faces = self.finder.find(photo.frame.pixels)
                if len(faces) == 1:
                    found = True
                    yield from self._crops(photo, faces[0], level)
                else:
                    left_out.append(f"{name} shows {len(faces)} faces")
            if left_out and not found:
                raise InputError(f"No photo shows exactly one face: {left_out[0]}.")
            if left_out:
                reasons = "; ".join(left_out[:MOST_NAMED])
                note(f"Left out the photos without exactly one face ({len(left_out):,}): {reasons}")

        return Source(examples(), total * len(self._suffixes))

    def _crops(self, photo: Example, face: Face, level: bool) -> Iterator[Example]:
        pixels, labels, known, *_ = photo.frame
        roll = 0 if level else align.mesh_roll(face.mesh)
        angles = np.radians([align.rolled(pair, roll) for pair in np.degrees(labels)])
        if self.read_head and not known[HEAD]:
            known = known.copy()
            angles[HEAD], known[HEAD] = align.head_angles(face), True
        crops = align.crops(pixels, face, self.crop, self.size)
        for crop, suffix in zip(crops, self._suffixes, strict=True):
            frame = Frames(crop, angles.astype(np.float32), known)
            yield photo._replace(frame=frame, subject=photo.subject + suffix, person=photo.who)
