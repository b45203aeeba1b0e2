"""A whole augmentation: the chunks that are still missing, the output, and its report."""

import collections
import itertools
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from xunet.augment.formats import FORMATS
from xunet.augment.maker import CHUNK, Chunk, Maker
from xunet.errors import InputError
from xunet.files import require_unused
from xunet.geometry import degrees_between
from xunet.resuming import read_arrays, resumable, write_arrays
from xunet.types import DIRECTIONS, Example, Frames, Origin

BIN = 5  # degrees, in the report
TRIAL, LEAST_KEPT = 8, 0.02  # after this many chunks, a smaller share is hopeless


class Tally:
    """How many images were made and rejected, by the angle asked for."""

    def __init__(self, turned: list[int]) -> None:
        self.turned, self.kept, self.tried, self.skipped = turned, 0, 0, 0
        self.made: collections.Counter[tuple[int, int]] = collections.Counter()
        self.rejected: collections.Counter[tuple[int, int]] = collections.Counter()

    def add(self, chunk: Chunk) -> None:
        self.kept += int(chunk["kept"].sum())
        self.tried += CHUNK
        self.skipped += CHUNK - len(chunk["kept"])
        sizes = degrees_between(np.degrees(chunk["angles"]), np.zeros(2))
        for index in self.turned:
            bins = [(index, BIN * int(size // BIN)) for size in sizes[:, index]]
            self.made.update(bins)
            self.rejected.update(itertools.compress(bins, ~chunk["kept"]))

    def __str__(self) -> str:
        share = self.rejected.total() / self.made.total()
        lines = [f"Rejected {share:.0%}. By angle from the camera:"]
        for (index, low), made in sorted(self.made.items()):
            share = self.rejected[index, low] / made
            lines.append(
                f"  {DIRECTIONS[index]} {low:2} to {low + BIN:2} degrees: {share:4.0%} of {made}"
            )
        return "\n".join(lines)


def augment(maker: Maker, count: int, out: Path, form: str, setup: dict[str, Any]) -> Tally:
    """Writes `count` images to `out`. Until then they are kept beside it, and a rerun resumes.

    `setup` must hold all that the images depend on, besides the maker's sampling and seed.
    """
    card = maker.model.card
    if form == "hdf5" and (card.crop, card.image_size) != ("face", 128):
        raise InputError(
            "ST-ED's file holds 128 px faces, which this model does not make. Change --format."
        )
    require_unused(out)
    if out.is_dir() and (form == "hdf5" or out.samefile(".")):
        raise InputError(f"{out} cannot be replaced by the result. Name a new path inside it.")
    work = out.resolve().with_name(f"{out.resolve().name}.unfinished")
    setup = setup | {"sampling": maker.sampling.record, "seed": maker.seed}
    with resumable(work, setup, "an augmentation"):
        try:
            parts, tally = _make(maker, count, work)
        except InputError:
            if not any(work.glob("*.npz")):
                shutil.rmtree(work)
            raise
        FORMATS[form](itertools.islice(_examples(maker, parts), count), out, card, count)
        shutil.rmtree(work)
    return tally


def _make(maker: Maker, count: int, work: Path) -> tuple[list[Path], Tally]:
    parts: list[Path] = []
    tally = Tally(maker.targets.turned)
    with tqdm(desc="Augmenting", total=count, unit=" images", disable=None) as bar:
        while tally.kept < count:
            if len(parts) >= TRIAL and tally.kept < LEAST_KEPT * tally.tried:
                for part in parts:
                    part.unlink()
                raise InputError(_hopeless(tally))
            if not (part := work / f"{len(parts):07d}.npz").exists():
                write_arrays(part, maker(len(parts)))
            parts.append(part)
            tally.add(read_arrays(part))
            bar.update(min(tally.kept, count) - bar.n)
    return parts, tally


def _hopeless(tally: Tally) -> str:
    if tally.rejected.total() > tally.made.total() / 2:
        return "The estimator rejects nearly every image. Raise --tolerance, or narrow the range."
    return (
        "Hardly any source and target lie within both the trained range and the eye's reach. "
        "Widen the range, or use data whose heads are turned less."
    )


def _examples(maker: Maker, parts: list[Path]) -> Iterator[Example]:
    split, label = maker.split, maker.label
    for chunk in map(read_arrays, parts):
        for i in np.flatnonzero(chunk["kept"]):
            row = chunk["rows"][i]
            frame = Frames(chunk["pixels"][i], chunk["angles"][i], chunk["known"][i])
            subject = split.subject_names[split.subjects[row]]
            yield Example(frame, subject, "train", Origin(f"{split.name}/{row}", label))
