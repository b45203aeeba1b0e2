"""Writing results so that nothing is lost and nothing half-made looks finished."""

import contextlib
import glob
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

import filelock
import platformdirs

from xunet.errors import InputError


def cache_directory() -> Path:
    """Where things that can be made again are kept: `XUNET_CACHE`, or the user's cache."""
    return Path(os.environ.get("XUNET_CACHE") or platformdirs.user_cache_dir("xunet"))


@contextlib.contextmanager
def _staged(path: Path) -> Iterator[Path]:
    """Yields a scratch path, which becomes `path` only if the block succeeds."""
    path = path.resolve()
    scratch = path.with_name(f".{path.name}.unfinished-{uuid.uuid4().hex[:8]}")
    scratch.mkdir(parents=True)
    try:
        yield scratch / path.name
        (scratch / path.name).replace(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def remove_unfinished(path: Path) -> None:
    """Removes what a killed process left of its attempts to write `path`."""
    for scratch in path.parent.glob(f".{glob.escape(path.name)}.unfinished-*"):
        shutil.rmtree(scratch)


def require_unused(path: Path) -> None:
    """Refuses a path that holds anything."""
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise InputError(f"{path} already exists and is not an empty folder. Name a new one.")


def require_apart(out: Path, *inputs: Path | None) -> None:
    """Refuses an output that is one of the inputs, or lies inside one."""
    for path in filter(None, inputs):
        same = out.exists() and path.exists() and out.samefile(path)
        if same or out.resolve().is_relative_to(path.resolve()):
            raise InputError(f"{out} would overwrite or lie in the input {path}. Change --out.")


@contextlib.contextmanager
def new_directory(path: Path) -> Iterator[Path]:
    """Yields an empty folder to fill, which appears at `path` whole or not at all."""
    require_unused(path)
    if path.resolve() == Path.cwd():
        raise InputError(f"{path} is the current folder. Name a new folder inside it.")
    with _staged(path) as staged:
        staged.mkdir()
        yield staged


@contextlib.contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yields a file name to write, which replaces `path` whole or not at all."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    with _staged(path) as staged:
        yield staged


def write_text(path: Path, text: str) -> None:
    """Writes a file of lines, whole or not at all."""
    with whole_file(path) as staged:
        staged.write_text(text + "\n", "utf-8")


def exclusive(directory: Path) -> contextlib.AbstractContextManager[object]:
    """Keeps other commands out of `directory` until the block, or the process, ends."""
    try:
        return filelock.FileLock(directory / ".lock").acquire(blocking=False)
    except filelock.Timeout as error:
        raise InputError(f"Another run is writing to {directory}. Wait, or stop it.") from error
