"""Raw GazeCapture and MPIIFaceGaze, with the cameras and poses of FAZE's supplementary files."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import h5py
import numpy as np

from xunet import geometry, images
from xunet.data.sources import hdf5
from xunet.data.sources.aligner import Aligner
from xunet.data.sources.archive import inside
from xunet.data.sources.gazecapture import splits_of
from xunet.data.sources.source import Note, Source
from xunet.errors import InputError
from xunet.geometry import FACE_SIZE
from xunet.types import Array, Example, Frames, Pixels

FILES = {"gazecapture": "GazeCapture_supplementary.h5", "mpii": "MPIIFaceGaze_supplementary.h5"}
ADDRESS = "https://files.ait.ethz.ch/projects/faze/preprocessing/"
ORIGIN = np.array([0.0, 30, 0])  # ST-ED's, in the frame of FAZE's poses
OUTLINE = np.array(
    [
        (side * x, y, z)
        for x, y, z in ((0, -82, 5), (55, -65, 35), (74, 0, 70), (50, 75, 45), (0, 105, 0))
        for side in (1, -1)
    ],
    np.float64,
)
"""Forehead to chin, mm. It stands in for the mesh by which ST-ED drops a face at the edge."""


class Row(NamedTuple):
    """One photo's entries."""

    name: str
    camera: Array  # fx, fy, cx, cy
    distortion: Array
    pose: Array  # a rotation vector and a translation, from the head to the camera
    target: Array

    @property
    def intrinsics(self) -> Array:
        return _intrinsics(*self.camera)


def read(root: Path, supplementary: Path | None, kind: str, crop: str, *, note: Note) -> Source:
    """Checks every row first. The file is looked for in and beside `root` unless it is named."""
    near = (folder / FILES[kind] for folder in (root, root.resolve().parent))
    path = supplementary or next((file for file in near if file.is_file()), None)
    if path is None:
        raise InputError(
            f"The raw folder {root} has no poses. Get {FILES[kind]} from {ADDRESS}, "
            "and give --supplementary=FILE."
        )
    counts, resolved = {}, root.resolve()
    with hdf5.opened(path, FILES[kind]) as file:
        for person in sorted(file):
            rows = _rows(file, person, path)
            if rows and (root / rows[0].name.partition("/")[0]).exists():
                counts[person] = len(rows)
                for row in rows:
                    inside(resolved, row.name, f"{root}/{row.name}")
        if not counts:
            raise InputError(
                f"{root} holds none of the photos that {path} lists. Name their folder."
            )
        if absent := len(file) - len(counts):
            note(f"Left out the people who have no photos in {root} ({absent:,}).")
    splits, total = splits_of(list(counts), path, note, kind), sum(counts.values())

    def photos() -> Iterator[tuple[str, Example, Array]]:
        at_edge = 0
        for person, split in splits.items():
            with hdf5.opened(path, FILES[kind]) as file:
                rows = _rows(file, person, path)
            for row in rows:
                name = f"{root}/{row.name}"
                pixels = images.read(inside(resolved, row.name, name), name)
                if not _in_frame(row, pixels):
                    at_edge += 1
                    continue
                warp, labels = normalised(row)
                pixels = _undistorted(pixels, row, recentre=person.startswith("p"))
                yield name, Example(Frames(pixels, labels, np.ones(2, bool)), person, split), warp
        if at_edge == total:
            raise InputError(
                f"By {path}, every face leaves its photo. Use the photos at full size."
            )
        if at_edge:
            note(f"Left out the photos whose face leaves the frame ({at_edge:,}), as ST-ED does.")

    if crop == "face":
        return Source((_warped(example, warp) for _, example, warp in photos()), total)
    return Aligner(crop, None, False).source((x[:2] for x in photos()), total, note, level=True)


def normalised(row: Row) -> tuple[Array, Array]:
    """The warp and the labels."""
    turn = cv2.Rodrigues(row.pose[:3])[0]
    origin = turn @ ORIGIN + row.pose[3:]
    return geometry.normalise(row.intrinsics, turn, origin, row.target - origin)


def _warped(photo: Example, warp: Array) -> Example:
    """Bilinear and not anti-aliased, as everyone else's patches are."""
    patch = cv2.warpPerspective(photo.frame.pixels, warp, (FACE_SIZE, FACE_SIZE))
    return photo._replace(frame=photo.frame._replace(pixels=patch))


def _rows(file: h5py.File, person: str, path: Path) -> list[Row]:
    group, where = file[person], f"{path}: {person}"
    names = group.get("file_name") if isinstance(group, h5py.Group) else None
    if not isinstance(names, h5py.Dataset) or names.ndim != 1 or names.dtype.kind not in "SO":
        raise InputError(f"{where} has no file_name. Name FAZE's supplementary file ({ADDRESS}).")
    if (count := len(names)) > hdf5.MAX_ROWS:
        raise InputError(f"{where} has more than {hdf5.MAX_ROWS:,} images. Copy the file again.")
    cameras = hdf5.column(group, "camera_parameters", where, (count, 4))
    distortions = hdf5.column(group, "distortion_parameters", where, (count, 5), (count, 4))
    poses = hdf5.column(group, "head_pose", where, (count, 6))
    targets = hdf5.column(group, "3d_gaze_target", where, (count, 3))
    for row in np.flatnonzero((cameras[:, :2] <= 0).any(1) | (poses[:, 5] <= 0)):
        raise InputError(f"{where} has no camera in front of a face in row {row}. Remove that row.")
    return list(
        map(
            Row,
            names.asstr("utf-8", "replace")[:],
            cameras,
            distortions,
            poses,
            targets,
            strict=True,
        )
    )


def _intrinsics(fx: float, fy: float, cx: float, cy: float) -> Array:
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])


def _in_frame(row: Row, pixels: Pixels) -> bool:
    points, _ = cv2.projectPoints(
        OUTLINE, row.pose[:3], row.pose[3:], row.intrinsics, row.distortion
    )
    return bool(((points >= 0) & (points <= pixels.shape[1::-1])).all())


def _undistorted(pixels: Pixels, row: Row, recentre: bool) -> Pixels:
    maps = _maps(tuple(row.camera), tuple(row.distortion), pixels.shape[1::-1], recentre)
    return np.asarray(cv2.remap(pixels, *maps, cv2.INTER_LINEAR))


@functools.lru_cache(maxsize=8)
def _maps(
    camera: tuple[float, ...], distortion: tuple[float, ...], size: tuple[int, int], recentre: bool
) -> tuple[Array, Array]:
    """FAZE moves MPIIFaceGaze's principal point to the middle, and its poses go with that."""
    old = _intrinsics(*camera)
    new = _intrinsics(*camera[:2], *(np.array(size) - 1) / 2) if recentre else old
    return cv2.initUndistortRectifyMap(
        old, np.array(distortion), np.eye(3), new, size, cv2.CV_32FC1
    )
