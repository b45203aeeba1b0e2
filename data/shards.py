"""A prepared data set: its labels in memory, and its pixels read from the shards on demand."""

import threading
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from array_record.python.array_record_module import ArrayRecordReader
from numpy.typing import NDArray

from xunet.data.index import REMEDY, Index
from xunet.data.writer import write
from xunet.errors import InputError
from xunet.types import CROP_SIZES, DIRECTIONS, EXTRAS, Frames

__all__ = ["Dataset", "Rows", "Split", "write"]

Rows = NDArray[np.integer[Any]]
"""Row numbers within one split."""


class Split:
    """The rows of train, val or test. `str()` names it for a message."""

    def __init__(self, path: Path, name: str, whole: Index) -> None:
        self.path, self.name, self.image_size = path, name, whole.image_size
        self._extras, index = list(whole.extras), whole.splits[name]
        self.subjects, self.subject_names = index.subjects, index.subject_names
        self._people = np.unique(index.people, return_inverse=True)[1]
        self.angles, self.known = index.angles, index.known
        self._files = [path / shard.name for shard in index.shards]
        self._starts = np.cumsum([0, *(shard.rows for shard in index.shards)])
        self._readers: dict[int, ArrayRecordReader] = {}
        self._locks = [threading.Lock() for _ in self._files]  # a reader serves one thread at once
        for file, shard in zip(self._files, index.shards, strict=True):
            if not file.is_file():
                raise InputError(f"{file} is missing. {REMEDY}")
            if (size := file.stat().st_size) != shard.size:
                raise InputError(f"{file} has {size:,} bytes instead of {shard.size:,}. {REMEDY}")
        # Before any thread reads: while TFDS loads, which is slow, other threads' imports go wrong.
        from tensorflow_datasets.proto import tf_example_pb2

        self._parse = tf_example_pb2.Example.FromString

    def __len__(self) -> int:
        return len(self.subjects)

    def __str__(self) -> str:
        return f"the {self.name} split of {self.path}"

    def people(self, rows: Rows) -> Rows:
        """A number for the person on each of `rows`. One person may be several subjects."""
        return self._people[self.subjects[rows]]

    def ranges(self) -> dict[str, list[list[float]]]:
        """[[low, high] pitch, the same yaw] in degrees, for each direction known on any row."""
        ranges = {}
        for i, direction in enumerate(DIRECTIONS):
            degrees = np.degrees(self.angles[self.known[:, i], i], dtype=np.float64)
            if len(degrees):
                bounds = np.stack([degrees.min(0), degrees.max(0)], -1)
                ranges[direction] = (bounds.round(3) + 0.0).tolist()
        return ranges

    def read(self, rows: Rows | Sequence[int]) -> Frames:
        """The stored frames of `rows`, which may repeat and come in any order."""
        rows = np.asarray(rows, np.int64)
        if len(rows) and not 0 <= rows.min() <= rows.max() < len(self):
            raise IndexError(f"{self} has only rows 0 to {len(self) - 1}")
        pixels = np.empty((len(rows), self.image_size, self.image_size, 3), np.uint8)
        angles = self.angles[rows]
        extras = {n: np.empty((len(rows), *EXTRAS[n]), np.float32) for n in self._extras}
        shards = np.searchsorted(self._starts, rows, side="right") - 1
        for shard in np.unique(shards):
            places = np.flatnonzero(shards == shard)
            records = self._records(int(shard), rows[places] - self._starts[shard])
            for place, record in zip(places, records, strict=True):
                features = self._parse(record).features.feature
                if features["angles"].float_list.value[:] != angles[place].ravel().tolist():
                    raise InputError(f"{self._files[shard]} belongs to other data. {REMEDY}")
                image = features["image"].bytes_list.value[0]
                pixels[place] = np.frombuffer(image, np.uint8).reshape(pixels.shape[1:])
                for name, values in extras.items():
                    values[place].flat = features[name].float_list.value[:]
        return Frames(pixels, angles, self.known[rows], **extras)

    def _records(self, shard: int, positions: Rows) -> list[bytes]:
        file = self._files[shard]
        try:
            with self._locks[shard]:
                if shard not in self._readers:
                    self._readers[shard] = ArrayRecordReader(
                        str(file.absolute()),
                        "readahead_buffer_size:0,max_parallelism:0",  # for random access
                        file_reader_buffer_size=2**15,
                    )
                return self._readers[shard].read(positions.tolist())
        except (RuntimeError, ValueError, IndexError) as error:  # each record has a checksum
            raise InputError(f"{file} is damaged. {REMEDY}") from error


class Dataset:
    """A folder made by `write`. Opening it checks that every shard is there, at its full size."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        index = Index.read(self.path)
        self.kind, self.crop, self.image_size = index.kind, index.crop, index.image_size
        self.fingerprint, self.extras = index.fingerprint, index.extras
        self.splits = {name: Split(self.path, name, index) for name in index.splits}

    def split(self, name: str) -> Split:
        """One of the splits that have rows."""
        if name not in self.splits:
            raise InputError(
                f"{self.path} has no {name} split, only {' and '.join(self.splits)}. "
                "Choose another split or other data."
            )
        return self.splits[name]

    def require_crop(self, crop: str, model: str) -> None:
        """Refuses a `model` that was made for another framing.

        Data that was prepared without naming its crop passes for the one of its size.
        """
        if self.crop == "custom" and self.image_size == CROP_SIZES.get(crop):
            warnings.warn(
                f"{self.path} was prepared without --crop. Its {self.image_size} px images are "
                f"taken for {crop} crops, which {model} was made for.",
                stacklevel=2,
            )
        elif self.crop != crop:
            raise InputError(
                f"{model} was made for {crop} crops, but {self.path} holds {self.crop} crops. "
                f"If they are in fact {crop} crops, prepare them with --crop={crop}."
            )
