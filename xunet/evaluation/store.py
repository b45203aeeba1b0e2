"""The output folder: whose it is, and the scores that it holds so far."""

import contextlib
import dataclasses
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from xunet.evaluation.scoring import Scores
from xunet.files import write_text
from xunet.request import Sampling
from xunet.resuming import read_arrays, reading, resumable, write_arrays

SAMPLING = "sampling.json"


class Row:
    """The saved chunks of one row of the tables."""

    def __init__(self, folder: Path, chunks: range) -> None:
        self._files = {start: folder / f"{start:07d}.npz" for start in chunks}

    def missing(self) -> list[int]:
        """The chunks that are still to be scored."""
        return [start for start, file in self._files.items() if not file.exists()]

    def write(self, start: int, scores: Scores) -> None:
        write_arrays(self._files[start], scores)

    def read(self, start: int) -> Scores:
        return read_arrays(self._files[start])

    def joined(self) -> Scores:
        """All chunks. A score that only the first pairs have gives a shorter array."""
        chunks = [self.read(start) for start in self._files]
        return {key: np.concatenate([c[key] for c in chunks if key in c]) for key in chunks[0]}


class Store:
    """The rows of one evaluation."""

    def __init__(self, folder: Path, chunks: range) -> None:
        self._folder, self._chunks = folder, chunks
        self.real, self.copy = Row(folder / "real", chunks), Row(folder / "copy", chunks)

    def add(self, sampling: Sampling) -> Row:
        """The model's row for one way of sampling, with whatever it holds already."""
        fields = sampling.record
        folder = self._folder / "-".join(map(str, fields.values()))
        write_text(folder / SAMPLING, json.dumps(fields))
        return Row(folder, self._chunks)

    def finished(self) -> dict[Sampling, Row]:
        """The model's complete rows, from this run and from earlier ones."""
        rows = {}
        for file in self._folder.glob(f"*/{SAMPLING}"):
            if not (row := Row(file.parent, self._chunks)).missing():
                with reading(file, "Delete it and run again."):
                    rows[Sampling.of(json.loads(file.read_bytes()))] = row
        return {sampling: rows[sampling] for sampling in sorted(rows, key=dataclasses.astuple)}


@contextlib.contextmanager
def claim(out: Path, setup: dict[str, Any], chunks: range) -> Iterator[Store]:
    """Holds `out`, which must be unused or begun with the same `setup`."""
    with resumable(out, setup, "an evaluation"):
        yield Store(out / "scores", chunks)
