"""The output folder: whose it is, and the scores that it holds so far."""

import contextlib
import dataclasses
import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from flax.traverse_util import flatten_dict

from xunet.errors import InputError
from xunet.evaluation.scoring import Scores
from xunet.files import exclusive, require_unused, whole_file
from xunet.redirector import Sampling

SETUP = "setup.json"
SAMPLING = "sampling.json"


def write_text(path: Path, text: str) -> None:
    """Writes a file whole or not at all."""
    with whole_file(path) as staged:
        staged.write_text(text + "\n", "utf-8")


@contextlib.contextmanager
def _reading(path: Path, remedy: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, EOFError, AssertionError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is damaged. {remedy}") from error


class Row:
    """The saved chunks of one row of the tables."""

    def __init__(self, folder: Path, chunks: range) -> None:
        self._files = {start: folder / f"{start:07d}.npz" for start in chunks}

    def missing(self) -> list[int]:
        """The chunks that are still to be scored."""
        return [start for start, file in self._files.items() if not file.exists()]

    def write(self, start: int, scores: Scores) -> None:
        with whole_file(self._files[start]) as staged:
            np.savez(staged, **scores)

    def read(self, start: int) -> Scores:
        file = self._files[start]
        with _reading(file, "Delete it and run again."), file.open("rb") as stream:
            return dict(np.load(stream))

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
        fields = dataclasses.asdict(sampling)
        folder = self._folder / "-".join(map(str, fields.values()))
        write_text(folder / SAMPLING, json.dumps(fields))
        return Row(folder, self._chunks)

    def finished(self) -> dict[Sampling, Row]:
        """The model's complete rows, from this run and from earlier ones."""
        rows = {}
        for file in self._folder.glob(f"*/{SAMPLING}"):
            if not (row := Row(file.parent, self._chunks)).missing():
                with _reading(file, "Delete it and run again."):
                    rows[Sampling(**json.loads(file.read_bytes()))] = row
        return {sampling: rows[sampling] for sampling in sorted(rows, key=dataclasses.astuple)}


def _require_same(out: Path, setup: dict[str, Any]) -> None:
    with _reading(out / SETUP, "Name a new --out."):
        old = flatten_dict(dict(json.loads((out / SETUP).read_bytes())), sep=".")
    for name, value in flatten_dict(setup, sep=".").items():
        if old.get(name) != value and not name.endswith(".name"):  # folders may be renamed
            raise InputError(
                f"{out} holds an evaluation whose {name} is {old.get(name)}, not {value}. "
                "Name a new --out, or repeat the command that began it."
            )


@contextlib.contextmanager
def claim(out: Path, setup: dict[str, Any], chunks: range) -> Iterator[Store]:
    """Holds `out`, which must be unused or begun with the same `setup`."""
    if not (out / SETUP).exists():
        require_unused(out)
        write_text(out / SETUP, json.dumps(setup, indent=2))
    _require_same(out, setup)
    with exclusive(out):
        yield Store(out / "scores", chunks)
