"""Array aliases and the records that pass between the layers."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = Any
"""A NumPy or a JAX array, where either will do."""
Tree = Any
"""A nest of dictionaries and tuples with arrays at its leaves."""
Pixels = NDArray[np.uint8]
"""RGB in 0..255, [..., H, W, 3]."""
Images = Any
"""RGB in [-1, 1], floating point, [B, H, W, 3]."""
Angles = Any
"""(pitch, yaw) on the last axis. Radians, unless the name or the docstring says degrees."""

DIRECTIONS = ("gaze", "head")
"""The order of the directions in every [..., 2, 2] array of angles."""
GAZE, HEAD = range(2)
SPLITS = ("train", "val", "test")
CROP_SIZES = {"face": 128, "eye": 64, "ffhq": 256}
"""The framings that photos can be aligned to, with their usual size in pixels."""
CROPS = (*CROP_SIZES, "custom")
"""ST-ED's face patch; one eye, spanning about 0.6 of the width; FFHQ's head; anything else."""
EXTRAS: dict[str, tuple[int, ...]] = {"code": (236,), "camera": (3, 7)}
"""The fields of `Frames` that only some data has, and their shapes."""


class Frames(NamedTuple):
    """Labelled images: one, or a batch along the leading axes."""

    pixels: Array  # uint8 [..., H, W, 3]
    angles: Array  # float32 [..., 2 (gaze, head), 2 (pitch, yaw)]; zero where unknown
    known: Array  # bool [..., 2 (gaze, head)]
    code: Array = None  # float32 [..., 236]: DECA's
    camera: Array = None  # float32 [..., 3, 7]: as `geometry.camera` lays it out


class Pairs(NamedTuple):
    """Two frames of one subject."""

    source: Frames
    target: Frames


class Origin(NamedTuple):
    """How an image came about, in data that holds synthetic ones."""

    source: str  # the real image, as in "train/17"
    label: str  # "requested", "verified" by an estimator, or "shortened" in the picture
    synthetic: bool = True


class Example(NamedTuple):
    """What every source of data yields."""

    frame: Frames
    subject: str
    split: str
    origin: Origin | None = None
    person: str = ""  # where one person is several subjects, such as two eyes

    @property
    def who(self) -> str:
        """The person, who is the subject unless another is named."""
        return self.person or self.subject
