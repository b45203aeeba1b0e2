"""ST-ED's HDF5 file of GazeCapture: a group per person, with `pixels` and `labels`."""

import re
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from xunet.data.sources import hdf5
from xunet.data.sources.gazecapture_split import official_split
from xunet.data.sources.source import Note, Source
from xunet.errors import InputError
from xunet.geometry import FACE_SIZE
from xunet.types import Example, Frames

FACE_SHAPE = (FACE_SIZE, FACE_SIZE, 3)
FAZE_SHAPE = (64, 256, 3)
WANTED = "ST-ED's GazeCapture.h5 or MPIIGaze.h5"
REMAKE = "Make it with faze_preprocess's create_hdf_files_for_sted.py."


def read(path: Path, kind: str = "gazecapture", *, note: Note) -> Source:
    """Checks every person's shapes and labels first, and then yields the pixels unchanged."""
    with hdf5.opened(path, WANTED) as file:
        counts = {person: len(_angles(file, person, path)) for person in sorted(file)}
    if not any(counts.values()):
        raise InputError(f"{path} holds no images. {REMAKE}")
    return Source(_examples(path, splits_of(list(counts), path, note, kind)), sum(counts.values()))


def _angles(file: h5py.File, person: str, path: Path) -> NDArray[np.float32]:
    """One person's [N, 2, 2] angles, once the group has proved to be ST-ED's."""
    group = file[person]
    if isinstance(group, h5py.Group) and "3d_gaze_target" in group:
        raise InputError(
            f"{path} holds poses only. Name the raw folder, with --supplementary={path}."
        )
    for key in ("pixels", "labels"):
        if not (isinstance(group, h5py.Group) and isinstance(group.get(key), h5py.Dataset)):
            raise InputError(f"{path} has no {person}/{key}, so it is not ST-ED's file. {REMAKE}")
    pixels, labels = group["pixels"], group["labels"]
    if pixels.ndim == 4 and pixels.shape[1:] == FAZE_SHAPE:
        raise InputError(
            f"{path} holds 64x256 eye strips (FAZE's format), not 128x128 faces. {REMAKE}"
        )
    if pixels.ndim != 4 or pixels.shape[1:] != FACE_SHAPE or pixels.dtype != np.uint8:
        raise InputError(
            f"{path}: {person}/pixels is {pixels.dtype} {pixels.shape}, "
            f"not uint8 (N, 128, 128, 3). {REMAKE}"
        )
    rows = len(pixels)
    if rows > hdf5.MAX_ROWS:
        raise InputError(f"{path}: {person} has more than {hdf5.MAX_ROWS:,} images. {REMAKE}")
    if labels.ndim != 2 or len(labels) != rows or labels.shape[1] < 4 or labels.dtype.kind != "f":
        raise InputError(
            f"{path}: {person}/labels is {labels.dtype} {labels.shape}, "
            f"not floating point ({rows}, 4 or more). {REMAKE}"
        )
    return hdf5.radians(labels[:, :4], f"{path}: {person}/labels").reshape(-1, 2, 2)


def splits_of(people: list[str], path: Path, note: Note, kind: str) -> dict[str, str]:
    """The split of each person of GazeCapture or MPIIFaceGaze."""
    if kind == "mpii":
        return dict.fromkeys(people, "test")
    if all(re.fullmatch(r"p[0-9]{2}", person) for person in people):
        note(f"{path} names its people as MPIIFaceGaze does, so all are in test, as in ST-ED.")
        return dict.fromkeys(people, "test")
    for person in people:
        if not re.fullmatch(r"[0-9]{5}", person):
            raise InputError(
                f"{path} has a person {person!r}, but GazeCapture's split goes by five-digit "
                "names such as '00002'. Rename the groups, or use `xunet prepare folder`."
            )
    return {person: official_split(person) for person in people}


def _examples(path: Path, splits: dict[str, str]) -> Iterator[Example]:
    known = np.ones(2, bool)
    with hdf5.opened(path, WANTED) as file:
        for person, split in splits.items():
            angles, pixels = _angles(file, person, path), file[person]["pixels"]
            for picture, labels in zip(hdf5.rows(pixels), angles, strict=True):
                yield Example(Frames(picture, labels, known), person, split)
