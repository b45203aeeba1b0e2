"""The files of a directory or of a zip, found by the names that a table gives them."""

import abc
import io
import os
import posixpath
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from xunet import images
from xunet.errors import InputError
from xunet.types import Pixels

MAX_FILES = 5_000_000
MAX_FILE_BYTES = 2**28


def plain(name: str) -> str:
    """One spelling for what Windows, macOS and Linux write differently."""
    return posixpath.normpath(unicodedata.normalize("NFC", name).replace("\\", "/"))


def inside(root: Path, member: str, name: str) -> Path:
    """The file at `member` from the resolved folder `root`. `name` is what messages call it."""
    file = (root / member).resolve()
    if file.is_relative_to(root) and not file.exists():
        raise InputError(f"{name} does not exist. Copy the file in.")
    if not (file.is_relative_to(root) and file.is_file()):
        raise InputError(f"{name} does not lead to a file inside the folder. Copy the file in.")
    return file


class Archive(abc.ABC):
    """A tree of files. A member is a file's name as it is stored."""

    links: tuple[Path, ...] = ()
    """The links to folders, which are not followed."""

    def __init__(self, path: Path, members: Iterable[str]) -> None:
        self.path = path
        self._members: dict[str, list[str]] = {}
        for count, member in enumerate(members):
            if count == MAX_FILES:
                raise InputError(f"{path} holds more than {MAX_FILES:,} files. Name a part of it.")
            self._members.setdefault(plain(member).casefold(), []).append(member)

    def name(self, member: str) -> str:
        """What messages call a member."""
        return f"{self.path}/{plain(member)}"

    def ending_in(self, suffixes: tuple[str, ...]) -> list[str]:
        """The members with these endings in any letter case, sorted, without hidden files."""
        return sorted(
            member
            for key, members in self._members.items()
            if key.endswith(suffixes) and "/." not in f"/{key}"
            for member in members
        )

    def topmost(self, file_name: str) -> str:
        """The member called `file_name` that lies in the fewest folders."""
        keys = [key for key in self._members if posixpath.basename(key) == file_name]
        if not keys:
            raise InputError(f"{self.path} has no {file_name}. Add one beside the images.")
        depth = min(key.count("/") for key in keys)
        first, *others = sorted(m for k in keys if k.count("/") == depth for m in self._members[k])
        if others:
            raise InputError(f"{self.path} holds both {first} and {others[0]}. Keep one of them.")
        return first

    def find(self, name: str, beside: str, where: str) -> str:
        """The member at the path `name` from the member `beside`. `where` begins a message."""
        relative = plain(name)
        if re.match(r"/|[A-Za-z]:/|\.\.(/|$)", relative):
            raise InputError(
                f"{where}: {name!r} is absolute or leads out of the folder. "
                "Give a path from the table's folder to an image inside it."
            )
        wanted = posixpath.join(posixpath.dirname(plain(beside)), relative)
        alike = self._members.get(wanted.casefold(), [])
        matches = [member for member in alike if plain(member) == wanted] or alike
        if not matches:
            self._refuse_links(wanted, where)
            raise InputError(
                f"{where}: there is no file {name!r} in {self.path}. Correct or remove the line."
            )
        if len(matches) > 1:
            raise InputError(f"{where}: {name!r} fits {' and '.join(matches)}. Rename one of them.")
        return matches[0]

    def _refuse_links(self, member: str, where: str) -> None:
        for folder in Path(member).parents[:-1]:
            if self.path / folder in self.links:
                raise InputError(
                    f"{where}: {self.path / folder} is a link to a folder, which is not followed. "
                    "Put the table beside the real folder, and give the paths from there."
                )

    def read(self, member: str) -> bytes:
        """The content of a member."""
        if self._size(member) > MAX_FILE_BYTES:
            raise InputError(
                f"{self.name(member)} is larger than {MAX_FILE_BYTES >> 20} MiB. Make it smaller."
            )
        return self._content(member)

    def picture(self, member: str) -> Pixels:
        """A member as an image."""
        return images.read(io.BytesIO(self.read(member)), self.name(member))

    @abc.abstractmethod
    def _size(self, member: str) -> int: ...

    @abc.abstractmethod
    def _content(self, member: str) -> bytes: ...


class Directory(Archive):
    """A folder on disk. Links are followed only to files inside it."""

    def __init__(self, path: Path) -> None:
        self._root = path.resolve()
        super().__init__(path, self._walk())

    def _walk(self) -> Iterator[str]:
        for folder, folders, names in os.walk(self._root):
            prefix = Path(folder).relative_to(self._root)
            self.links += tuple(filter(Path.is_symlink, (self.path / prefix / f for f in folders)))
            yield from (str(prefix / name) for name in names)

    def _size(self, member: str) -> int:
        return inside(self._root, member, self.name(member)).stat().st_size

    def _content(self, member: str) -> bytes:
        return (self._root / member).read_bytes()


class Zip(Archive):
    """A zip file, read without unpacking it."""

    def __init__(self, path: Path) -> None:
        try:
            self._zip = zipfile.ZipFile(path)
        except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
            raise InputError(
                f"{path} is not a whole zip file. Name a folder or a zip, or copy it again."
            ) from error
        super().__init__(path, (name for name in self._zip.namelist() if not name.endswith("/")))

    def _size(self, member: str) -> int:
        return self._zip.getinfo(member).file_size

    def _content(self, member: str) -> bytes:
        try:
            with self._zip.open(member) as file:
                return file.read(MAX_FILE_BYTES)
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
            raise InputError(f"{self.name(member)} is damaged. Copy the zip again.") from error
        except RuntimeError as error:
            raise InputError(
                f"{self.name(member)} is encrypted or compressed in an unknown way. "
                "Unpack the zip and name the folder."
            ) from error


def open_archive(path: Path) -> Archive:
    """A directory or a zip."""
    if not (path.is_dir() or path.is_file()):
        raise InputError(f"{path} does not exist. Name a folder or a zip.")
    return Directory(path) if path.is_dir() else Zip(path)
