"""What the readers of HDF5 files share."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np

from xunet.errors import InputError
from xunet.types import Angles, Array

BLOCK_BYTES = 2**23
MAX_ROWS = 1_000_000  # of one person; the real sets have some thousands


@contextlib.contextmanager
def opened(path: Path, wanted: str) -> Iterator[h5py.File]:
    """A failure to read in the block is blamed on the file. `wanted` says what it should be."""
    if not path.is_file():
        reason = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {reason}. Name {wanted}.")
    try:
        with h5py.File(path, "r") as file:
            yield file
    except (OSError, KeyError, RuntimeError) as error:
        cause = " ".join(str(error).split())
        raise InputError(
            f"{path} cannot be read as a whole HDF5 file ({cause}). Copy it again."
        ) from error


def column(group: h5py.Group, key: str, where: str, *shapes: tuple[int, ...]) -> Array:
    """A data set of finite numbers with one of the `shapes`, as float64."""
    found = group.get(key)
    if not isinstance(found, h5py.Dataset):
        raise InputError(f"{where} has no {key}. Name the file as its makers publish it.")
    if found.shape not in shapes or found.dtype.kind not in "fiu":
        raise InputError(
            f"{where}: {key} is {found.dtype} {found.shape}, not numbers {shapes[0]}. Replace it."
        )
    values = found[:].astype(np.float64)
    for row, *_ in np.argwhere(~np.isfinite(values)):
        raise InputError(f"{where}: {key} is not finite in row {row}. Correct or remove that row.")
    return values


def radians(values: Array, where: str) -> Angles:
    """Rows of angles, checked, as float32."""
    angles = values.astype(np.float32)
    for row, index in np.argwhere(~(np.abs(angles) <= np.pi)):
        raise InputError(
            f"{where} has {angles[row, index]} in row {row}, column {index}, "
            "which is not an angle in radians. Correct or remove that row."
        )
    return angles


def rows(pictures: h5py.Dataset) -> Iterator[Array]:
    """Each row, read in blocks."""
    block = max(1, BLOCK_BYTES // int(np.prod(pictures.shape[1:])))
    for start in range(0, len(pictures), block):
        yield from pictures[start : start + block]
