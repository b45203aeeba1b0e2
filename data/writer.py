"""Writing examples as a TFDS data set in ArrayRecord format, with its index."""

import array
import contextlib
import hashlib
import itertools
import json
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from xunet.data.index import FORMAT_VERSION, Index, Shard, SplitIndex
from xunet.errors import InputError
from xunet.files import new_directory
from xunet.types import CROPS, EXTRAS, SPLITS, Array, Example, Frames

SHARD_BYTES = 2**30  # of pixels, before compression
BUFFER_BYTES = 2**24  # TFDS rewrites its metadata on every call, so hand it many rows at once


def write(
    examples: Iterable[Example],
    out: Path,
    *,
    kind: str,
    crop: str,
    total: int | None = None,
    coder: str = "",
) -> None:
    """Stores `examples`, in their order within each split. `out` appears whole or not at all.

    `total` is their number, for the progress bar. `coder` is the checksum of what made the codes.
    """
    if crop not in CROPS:
        raise InputError(f"Unknown crop {crop!r}. Use one of {', '.join(CROPS)}.")
    with new_directory(out) as directory:
        remaining: Iterator[Example] = iter(examples)
        first = next(remaining, None)
        if first is None:
            raise InputError(f"There are no images to write to {out}. Check the source.")
        size = len(first.frame.pixels)
        with tqdm(
            itertools.chain([first], remaining), "Preparing", total, unit=" images", disable=None
        ) as progress:
            splits = _write_shards(_checked(progress, first), directory, first)
        digests = {name: split.digest() for name, split in splits.items()}
        fingerprint = hashlib.sha256(json.dumps(digests).encode()).hexdigest()[:16]
        indices = {name: split.index(directory, name) for name, split in splits.items()}
        extras = {name: coder if name == "code" else kind for name in _extras(first)}
        Index(kind, crop, size, fingerprint, indices, extras).write(directory)


def _extras(example: Example) -> dict[str, Array]:
    values = example.frame._asdict()
    return {name: np.float32(values[name]) for name in EXTRAS if values[name] is not None}


def _checked(examples: Iterable[Example], first: Example) -> Iterator[Example]:
    """Refuses what no source may yield, and gives the labels their stored form."""
    split_of: dict[str, str] = {}
    size, fields = len(first.frame.pixels), _extras(first).keys()
    for example in examples:
        frame, subject, split, *_ = example
        pixels, known = np.asarray(frame.pixels), np.asarray(frame.known, bool)
        angles = np.where(known[:, None], frame.angles, 0).astype(np.float32) + 0.0  # no -0.0
        if pixels.shape != (size, size, 3) or pixels.dtype != np.uint8:
            raise InputError(
                f"Subject {subject!r} has an image of {pixels.dtype} {pixels.shape}. "
                f"Make them all uint8 {(size, size, 3)}."
            )
        if not np.isfinite(angles).all():
            raise InputError(f"Subject {subject!r} has a NaN or infinite angle. Mark it unknown.")
        extras = _extras(example)
        if extras.keys() != fields or not all(np.isfinite(x).all() for x in extras.values()):
            raise InputError(f"Subject {subject!r} lacks a sound camera or code, as others have.")
        if split not in SPLITS:
            raise InputError(f"Unknown split {split!r}. Use one of {', '.join(SPLITS)}.")
        if split_of.setdefault(subject, split) != split:
            raise InputError(
                f"Subject {subject!r} is in both {split_of[subject]} and {split}. Keep it in one."
            )
        yield example._replace(frame=Frames(pixels, angles, known, **extras))


class _SplitLog:
    """What has been written to one split, at 22 bytes a row."""

    def __init__(self, rows_per_shard: int) -> None:
        self._rows_per_shard = rows_per_shard
        self._numbers: dict[str, int] = {}
        self._people: dict[str, str] = {}
        self._subjects = array.array("i")
        self._angles, self._known = bytearray(), bytearray()
        self._pixels = hashlib.sha256()

    def add(self, example: Example) -> None:
        self._subjects.append(self._numbers.setdefault(example.subject, len(self._numbers)))
        self._people.setdefault(example.subject, example.who)
        self._angles += example.frame.angles.tobytes()
        self._known += example.frame.known.tobytes()
        for values in (example.frame.pixels, *_extras(example).values()):
            self._pixels.update(values.tobytes())

    def digest(self) -> str:
        digest = self._pixels.copy()
        digest.update(self._subjects.tobytes() + self._angles + self._known)
        digest.update(json.dumps(list(self._numbers)).encode())
        return digest.hexdigest()

    def index(self, directory: Path, name: str) -> SplitIndex:
        files = sorted(directory.glob(f"*-{name}.array_record-*"))
        bounds = [*range(0, len(self._subjects), self._rows_per_shard), len(self._subjects)]
        return SplitIndex(
            [
                Shard(file.name, int(rows), file.stat().st_size)
                for file, rows in zip(files, np.diff(bounds), strict=True)
            ],
            list(self._numbers),
            list(self._people.values()),
            np.array(self._subjects, np.int32),
            np.frombuffer(self._angles, np.float32).reshape(-1, 2, 2),
            np.frombuffer(self._known, bool).reshape(-1, 2),
        )


def _record(example: Example) -> dict[str, Any]:
    (pixels, angles, known, *_), subject, _, origin, _ = example
    record = {"image": pixels, "angles": angles, "known": known, "subject": subject}
    return record | _extras(example) | (origin._asdict() if origin else {})


def _write_shards(
    examples: Iterator[Example], directory: Path, first: Example
) -> dict[str, _SplitLog]:
    size = len(first.frame.pixels)
    rows_per_shard, rows_per_call = (
        max(1, n // (3 * size**2)) for n in (SHARD_BYTES, BUFFER_BYTES)
    )
    writer = _tfds_writer(directory, first, rows_per_shard)
    logs: dict[str, _SplitLog] = {}

    def store(records: dict[str, list[dict[str, Any]]], new_splits: list[str]) -> None:
        with _as_os_error():
            writer.initialize_splits(new_splits)  # only now, since TFDS cannot read an empty split
            writer.add_examples(records)

    with ThreadPoolExecutor(1) as thread:  # one chunk is compressed while the next is read
        stored = thread.submit(lambda: None)
        for chunk in itertools.batched(examples, rows_per_call, strict=False):
            records: dict[str, list[dict[str, Any]]] = {}
            begun = len(logs)
            for example in chunk:
                if example.split not in logs:
                    logs[example.split] = _SplitLog(rows_per_shard)
                logs[example.split].add(example)
                records.setdefault(example.split, []).append(_record(example))
            stored.result()
            stored = thread.submit(store, records, list(logs)[begun:])
        stored.result()
    with _as_os_error():
        writer.close_all()
    return {name: logs[name] for name in SPLITS if name in logs}


@contextlib.contextmanager
def _as_os_error() -> Iterator[None]:
    """ArrayRecord reports a full disk as a RuntimeError."""
    try:
        yield
    except RuntimeError as error:
        raise OSError(f"Cannot write a shard ({error}). Check the free space.") from error


def _tfds_writer(directory: Path, first: Example, rows_per_shard: int) -> Any:
    import tensorflow_datasets as tfds  # slow to import

    tensor = tfds.features.Tensor  # not features.Image, which needs TensorFlow to encode
    features = {
        "image": tensor(
            shape=first.frame.pixels.shape, dtype=np.uint8, encoding="bytes", doc="RGB"
        ),
        "angles": tensor(
            shape=(2, 2), dtype=np.float32, doc="(gaze, head) x (pitch, yaw), radians"
        ),
        "known": tensor(shape=(2,), dtype=np.bool_, doc="whether (gaze, head) is labelled"),
        "subject": tensor(shape=(), dtype=np.str_),
    }
    features |= {name: tensor(shape=EXTRAS[name], dtype=np.float32) for name in _extras(first)}
    if first.origin:
        for name, value in first.origin._asdict().items():
            features[name] = tensor(shape=(), dtype=np.asarray(value).dtype.type)
    identity = tfds.core.DatasetIdentity(
        name="xunet",
        version=tfds.core.Version(f"{FORMAT_VERSION}.0.0"),
        data_dir=str(directory),
        module_name=__name__,
    )
    info = tfds.core.DatasetInfo(builder=identity, features=tfds.features.FeaturesDict(features))
    return tfds.core.SequentialWriter(info, rows_per_shard, file_format="array_record")
