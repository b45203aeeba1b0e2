"""Cutting labelled crops from whole photos."""

from collections.abc import Iterable, Iterator, Sequence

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

    def source(self, photos: Iterable[Example], names: Sequence[str], note: Note) -> Source:
        """The crops of the photos that show exactly one face. Each eye is a subject."""

        def examples() -> Iterator[Example]:
            left_out = []
            for photo, name in zip(photos, names, strict=True):
                faces = self.finder.find(photo.frame.pixels)
                if len(faces) == 1:
                    yield from self._crops(photo, *faces)
                else:
                    left_out.append(f"{name} shows {len(faces)} faces")
            if len(left_out) == len(names):
                raise InputError(f"No photo shows exactly one face: {left_out[0]}.")
            if left_out:
                reasons = "; ".join(left_out[:MOST_NAMED])
                note(f"Left out the photos without exactly one face ({len(left_out):,}): {reasons}")

        return Source(examples(), len(names) * len(self._suffixes))

    def _crops(self, photo: Example, face: Face) -> Iterator[Example]:
        pixels, labels, known = photo.frame
        roll = align.mesh_roll(face.mesh)
        angles = np.radians([align.rolled(pair, roll) for pair in np.degrees(labels)])
        if self.read_head and not known[HEAD]:
            known = known.copy()
            angles[HEAD], known[HEAD] = align.head_angles(face), True
        crops = align.crops(pixels, face, self.crop, self.size)
        for crop, suffix in zip(crops, self._suffixes, strict=True):
            frame = Frames(crop, angles.astype(np.float32), known)
            yield Example(frame, photo.subject + suffix, photo.split)
