"""ETH-XGaze's and GazeNeRF's HDF5 files, one for each person, brought to ST-ED's scale."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import h5py
import numpy as np

from xunet import geometry
from xunet.data.sources import hdf5
from xunet.data.sources.gazecapture_split import official_split
from xunet.data.sources.source import Note, Source
from xunet.data.sources.splitting import split_by_subject
from xunet.errors import InputError
from xunet.faces import align
from xunet.geometry import FACE_SIZE
from xunet.types import GAZE, HEAD, Angles, Array, Example, Frames

WANTED = "ETH-XGaze's or GazeNeRF's files, or their folder"
XGAZE_CAMERAS = {224: (960, 600), 448: (960, 300)}
"""By the size of the patch, its focal length and its distance in mm."""
NERF_SIZE, NERF_DISTANCE = 512, 680
NERF_FOCAL_LENGTHS = {"xgaze_": 1600, "columbia_": 1600, "gaze_capture_": 1200, "mpii_": 1400}
TO_WIDTHS = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, FACE_SIZE]]) / FACE_SIZE


class Person(NamedTuple):
    """All of one file but its pixels."""

    path: Path
    warp: Array
    angles: Angles
    known: Array
    cameras: Array


def read(path: Path, *, note: Note) -> Source:
    """Checks every file's labels first."""
    found = (file for file in path.rglob("[!.]*") if file.suffix.lower() in (".h5", ".hdf5"))
    files = sorted(found) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} holds no .h5 file. Name {WANTED}.")
    people = [_person(file) for file in files]
    if len({person.cameras is None for person in people}) > 1:
        raise InputError(f"Only some files in {path} have cameras. Prepare the two kinds apart.")
    splits = _splits(people)
    if gazeless := sum(not person.known[GAZE] for person in people):
        note(f"The gaze is withheld or unsound in some files ({gazeless}), and marked unknown.")
    return Source(_examples(people, splits, note), sum(len(p.angles) for p in people))


def _splits(people: list[Person]) -> dict[str, str]:
    """By the bare number, so that the same people split alike whichever program made the files."""
    splits, numbers = {}, {}
    for path, _, _, known, _ in people:
        name = path.stem.lower()
        number = re.sub(r"^.*subject", "", name)
        if name.startswith("gaze_capture_"):
            if not re.fullmatch("[0-9]{5}", number):
                raise InputError(
                    f"The split of {path} goes by its name. End that in subject00002.h5."
                )
            splits[path.stem] = official_split(number)
        elif name.startswith("mpii_") or path.parent.name.startswith("test") or not known[GAZE]:
            splits[path.stem] = "test"
        else:
            numbers[path.stem] = number
    by_number = split_by_subject(numbers.values())
    return {name: by_number[number] for name, number in numbers.items()} | splits


def _normalising_camera(file: h5py.File, path: Path) -> tuple[int, int, int]:
    """The size, focal length and distance of a file's patches."""
    patches = file.get("face_patch")
    if not isinstance(patches, h5py.Dataset):
        raise InputError(f"{path} has no face_patch. Name {WANTED}.")
    sizes = [(size, size, 3) for size in (*XGAZE_CAMERAS, NERF_SIZE)]
    if patches.shape[1:] not in sizes or patches.dtype != np.uint8 or len(patches) > hdf5.MAX_ROWS:
        raise InputError(
            f"{path}: face_patch is {patches.dtype} {patches.shape}, not up to {hdf5.MAX_ROWS:,} "
            f"uint8 faces of 224, 448 or 512 px. Name {WANTED}."
        )
    if (size := patches.shape[1]) != NERF_SIZE:
        return size, *XGAZE_CAMERAS[size]
    for prefix, focal in NERF_FOCAL_LENGTHS.items():
        if path.name.lower().startswith(prefix):
            return size, focal, NERF_DISTANCE
    raise InputError(
        f"The scale of {path} depends on its data set. "
        f"Begin its name as GazeNeRF does, with {' or '.join(NERF_FOCAL_LENGTHS)}."
    )


def _person(path: Path) -> Person:
    with hdf5.opened(path, WANTED) as file:
        size, focal, distance = _normalising_camera(file, path)
        count = len(file["face_patch"])

        def column(key: str, *shape: int) -> Array:
            return hdf5.column(file, key, str(path), (count, *shape))

        def directions(key: str) -> Angles:
            return hdf5.radians(column(key, 2), f"{path}: {key}")

        angles, known = np.zeros((count, 2, 2), np.float32), np.ones(2, bool)
        angles[:, HEAD] = directions("face_head_pose")
        if "face_gaze" in file:
            angles[:, GAZE] = directions("face_gaze")
        elif "pitchyaw_head" in file and not path.name.lower().startswith("gaze_capture_"):
            in_head = geometry.direction(directions("pitchyaw_head") * (-1, 1))[..., None]
            in_camera = geometry.head_rotation(angles[:, HEAD]) @ in_head
            angles[:, GAZE] = geometry.angles_of(in_camera[..., 0])
        else:
            known[GAZE] = False
        # A patch is already normalised, so normalising it again only changes its scale.
        origin = np.array([0.0, 0, distance])
        warp, _ = geometry.normalise(geometry.pinhole(focal, size / 2), np.eye(3), origin, -origin)
        warp, cameras = warp / warp[2, 2], None
        if "c2w_Rmat" in file:
            intrinsics = TO_WIDTHS @ warp @ column("inmat", 3, 3)
            parts = column("c2w_Rmat", 3, 3), column("c2w_Tvec", 3)[..., None], intrinsics
            cameras = np.concatenate(parts, axis=-1)
    return Person(path, warp, angles, known, cameras)


def _examples(people: list[Person], splits: dict[str, str], note: Note) -> Iterator[Example]:
    blank = 0
    for path, warp, angles, known, cameras in people:
        with hdf5.opened(path, WANTED) as file:
            for row, bgr in enumerate(hdf5.rows(file["face_patch"])):
                if not bgr.any():
                    blank += 1
                    continue
                pixels = align.cut(bgr, warp[:2], FACE_SIZE, cv2.BORDER_CONSTANT)[..., ::-1]
                camera = None if cameras is None else cameras[row]
                frame = Frames(pixels, angles[row], known, camera=camera)
                yield Example(frame, path.stem, splits[path.stem])
    if blank:
        note(f"Left out the rows that were never filled ({blank:,}).")
