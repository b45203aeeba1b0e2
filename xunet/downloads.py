"""Getting other people's files once, checked against their SHA-256."""

import dataclasses
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

import pooch

from xunet.errors import InputError
from xunet.files import cache_directory

TIMEOUT_SECONDS = 10


class OutsideFile(Protocol):
    """A file that its makers publish."""

    @property
    def name(self) -> str: ...
    @property
    def url(self) -> str: ...
    @property
    def sha256(self) -> str: ...
    @property
    def terms(self) -> str: ...
    def get(self) -> Path: ...


@dataclasses.dataclass(frozen=True)
class WebFile:
    """A file at its makers' own address."""

    url: str
    sha256: str
    terms: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    def get(self) -> Path:
        """The file, from `XUNET_MODELS`, the cache or its address."""
        if path := supplied(self):
            return path
        downloader = pooch.HTTPDownloader(progressbar=True, timeout=TIMEOUT_SECONDS)
        try:
            found = pooch.retrieve(self.url, self.sha256, self.name, cache(), downloader=downloader)
        except OSError as error:
            raise unavailable(self, type(error).__name__) from error
        except ValueError as error:
            raise unavailable(self, "the download had the wrong SHA-256") from error
        return Path(found)


def download_all(files: Iterable[OutsideFile]) -> list[Path]:
    """Makes every file ready for use offline. One that fails does not stop the others."""
    paths, failures = [], {}
    for file in files:
        try:
            paths.append(file.get())
        except InputError as error:
            failures[file.name] = error
    if failures:
        raise InputError(f"Not ready: {', '.join(failures)}. {next(iter(failures.values()))}")
    return paths


def cache() -> Path:
    """Where downloads are kept."""
    return cache_directory() / "downloads"


def in_models_folder(name: str) -> Path | None:
    """The file of that name in `XUNET_MODELS`, if there is one."""
    folder = os.environ.get("XUNET_MODELS")
    return path if folder and (path := Path(folder, name)).is_file() else None


def supplied(file: OutsideFile) -> Path | None:
    """The user's own copy of `file`, if there is one."""
    path = in_models_folder(file.name)
    if path and pooch.file_hash(str(path)) != file.sha256:
        raise InputError(f"{path} has the wrong SHA-256. Replace it with {file.url}.")
    return path


def unavailable(file: OutsideFile, reason: str) -> InputError:
    """The error that tells how to supply `file` by hand."""
    return InputError(
        f"Could not get {file.name} ({reason}). Save {file.url} under that name in a folder, "
        f"and set XUNET_MODELS to the folder. Its terms: {file.terms}."
    )
