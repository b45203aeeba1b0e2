"""Folders in which a long job keeps its finished parts, so that the same command resumes it."""

import contextlib
import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from flax.traverse_util import flatten_dict

from xunet.errors import InputError
from xunet.files import exclusive, remove_unfinished, require_unused, whole_file, write_text
from xunet.types import Array

SETUP = "setup.json"


@contextlib.contextmanager
def reading(path: Path, remedy: str) -> Iterator[None]:
    """Blames a failure in the block on the file."""
    try:
        yield
    except (ValueError, TypeError, EOFError, AssertionError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is damaged. {remedy}") from error


def write_arrays(path: Path, arrays: dict[str, Array]) -> None:
    """Saves one part, whole or not at all."""
    with whole_file(path) as staged:
        np.savez(staged, **arrays)


def read_arrays(path: Path) -> dict[str, Array]:
    """The inverse of `write_arrays`."""
    with reading(path, "Delete it and run again."), path.open("rb") as stream:
        return dict(np.load(stream))


def differences(old: dict[str, Any], new: dict[str, Any]) -> dict[str, str]:
    """How two nested setups differ once stored, in words, by each field's dotted name."""
    old, new = (flatten_dict(json.loads(json.dumps(setup)), sep=".") for setup in (old, new))
    return {
        name: f"{name} is {old.get(name)}, not {new.get(name)}"
        for name in new | old
        if old.get(name) != new.get(name)
    }


@contextlib.contextmanager
def resumable(folder: Path, setup: dict[str, Any], job: str) -> Iterator[None]:
    """Holds `folder`, which must be unused or begun with the same `setup`."""
    if not (folder / SETUP).exists():
        remove_unfinished(folder / SETUP)
        require_unused(folder)
        write_text(folder / SETUP, json.dumps(setup, indent=2))
    with reading(folder / SETUP, "Name a new --out."):
        old = dict(json.loads((folder / SETUP).read_bytes()))
    for name, difference in differences(old, setup).items():
        if not name.endswith(".name"):  # folders may be renamed
            raise InputError(
                f"{folder} holds {job} whose {difference}. "
                "Name a new --out, or repeat the command that began it."
            )
    with exclusive(folder):
        yield
