"""The three ways to store new images. Each appears whole or not at all."""

import csv
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote

import h5py
import numpy as np
from PIL import Image

from xunet.card import Card
from xunet.data import shards
from xunet.data.sources import folder, labels
from xunet.files import new_directory, whole_file
from xunet.types import Example, Origin

PER_FOLDER = 10_000


def _origin(example: Example) -> dict[str, object]:
    assert example.origin
    return example.origin._asdict()


def write_shards(examples: Iterable[Example], out: Path, maker: Card, total: int) -> None:
    """As `xunet prepare` writes."""
    shards.write(examples, out, kind=maker.kind_made, crop=maker.crop, total=total)


def write_folder(examples: Iterable[Example], out: Path, maker: Card, total: int) -> None:
    """PNG files and a table that `xunet prepare folder` reads."""
    with (
        new_directory(out) as root,
        (root / folder.TABLE).open("w", -1, "utf-8", newline="") as file,
    ):
        table = csv.writer(file)
        table.writerow([*labels.COLUMNS, *Origin._fields])
        for number, example in enumerate(examples):
            name, frame = f"{number // PER_FOLDER:03d}/{number:07d}.png", example.frame
            (root / name).parent.mkdir(exist_ok=True)
            Image.fromarray(frame.pixels).save(root / name, compress_level=1)
            cells = zip(np.degrees(frame.angles).ravel(), frame.known.repeat(2), strict=True)
            angles = [f"{angle:.4f}" if known else "" for angle, known in cells]
            subject = re.sub(rf"^(?={labels.FORMULA})", "'", example.subject)
            table.writerow([name, subject, *angles, example.split, *_origin(example).values()])


def write_hdf5(examples: Iterable[Example], out: Path, maker: Card, total: int) -> None:
    """ST-ED's layout, with NaN for an unknown angle."""
    with whole_file(out) as path, h5py.File(path, "w") as file:
        for example in examples:
            frame = example.frame
            group = file.require_group(quote(example.subject, " ").replace(".", "%2E"))
            angles = np.where(frame.known[:, None], frame.angles, np.nan).astype(np.float32)
            row = {"pixels": frame.pixels, "labels": angles.ravel()} | _origin(example)
            for key, value in row.items():
                _append(group, key, value)


def _append(group: h5py.Group, key: str, value: Any) -> None:
    if key not in group:
        shape = np.shape(value)
        dtype = h5py.string_dtype() if isinstance(value, str) else np.asarray(value).dtype
        layout = {"chunks": (1, *shape), "compression": "lzf"} if key == "pixels" else {}
        group.create_dataset(key, (0, *shape), dtype, maxshape=(None, *shape), **layout)
    column = group[key]
    column.resize(len(column) + 1, axis=0)
    column[-1] = value


FORMATS: dict[str, Callable[[Iterable[Example], Path, Card, int], None]] = {
    "shards": write_shards,
    "folder": write_folder,
    "hdf5": write_hdf5,
}
