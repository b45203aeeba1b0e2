"""The index beside the shards: everything about a data set but its pixels.

It lets a command find a subject's rows, or count angles, without reading a shard.
"""

import io
import json
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xunet.errors import InputError

FORMAT_VERSION = 1
FILE_NAME = "index.npz"
REMEDY = "Copy the data again, or run `xunet prepare` again."
_COLUMNS = ("subjects", "angles", "known")


class Shard(NamedTuple):
    """One ArrayRecord file."""

    name: str
    rows: int
    size: int  # in bytes


class SplitIndex(NamedTuple):
    """The files and labels of one split."""

    shards: list[Shard]
    subject_names: list[str]
    people: list[str]  # who each of those is
    subjects: NDArray[np.int32]  # [N], positions in subject_names
    angles: NDArray[np.float32]  # [N, 2, 2]
    known: NDArray[np.bool_]  # [N, 2]


class Index(NamedTuple):
    """The description of a data set, and its non-empty splits."""

    kind: str
    crop: str
    image_size: int
    fingerprint: str
    splits: dict[str, SplitIndex]
    extras: dict[str, str]  # each further field of the frames, and what made it

    def write(self, directory: Path) -> None:
        """Stores the index in `directory`."""
        splits: dict[str, Any] = {}
        arrays: dict[str, Any] = {}
        for name, split in self.splits.items():
            splits[name] = {"shards": split.shards, "subject_names": split.subject_names}
            splits[name]["people"] = split.people
            arrays |= {f"{name}_{column}": getattr(split, column) for column in _COLUMNS}
        header = self._asdict() | {"format_version": FORMAT_VERSION, "splits": splits}
        np.savez(directory / FILE_NAME, header=json.dumps(header).encode(), **arrays)

    @classmethod
    def read(cls, directory: Path) -> Index:
        """The index of a prepared folder. The archive's checksums catch any damage."""
        path = directory / FILE_NAME
        if not path.is_file():
            reason = f"has no {FILE_NAME}" if directory.exists() else "does not exist"
            raise InputError(f"{directory} {reason}. Name a folder made by `xunet prepare`.")
        content = io.BytesIO(path.read_bytes())
        try:
            with np.lib.npyio.NpzFile(content) as arrays:
                if member := zipfile.ZipFile(content).testzip():
                    raise zipfile.BadZipFile(member)
                header = json.loads(arrays["header"].item())
                version = header.pop("format_version")
                if version == FORMAT_VERSION:
                    for name, split in header["splits"].items():
                        header["splits"][name] = SplitIndex(
                            [Shard(*shard) for shard in split["shards"]],
                            split["subject_names"],
                            split.get("people", split["subject_names"]),
                            *(arrays[f"{name}_{column}"] for column in _COLUMNS),
                        )
                    return cls(**{"extras": {}} | header)
        except Exception as error:  # zipfile has a different one for each byte that can break
            raise InputError(f"{path} is damaged. {REMEDY}") from error
        raise InputError(
            f"{path} has format version {version}; this xunet reads {FORMAT_VERSION}. "
            "Run `xunet prepare` again."
        )
