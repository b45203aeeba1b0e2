"""Batches of frames, and of pairs of one subject: endless for training, fixed for evaluation."""

import functools
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from xunet import images
from xunet.data.shards import Rows, Split
from xunet.errors import InputError
from xunet.types import DIRECTIONS, EXTRAS, Frames, Pairs

THREADS = min(8, os.cpu_count() or 1)
PREFETCHED_BATCHES = 2 * THREADS


def load(split: Split, rows: Rows | Sequence[int], image_size: int, equalise: bool) -> Frames:
    """The frames of `rows` as a model takes them: resized, and then equalised if asked."""
    _check_size(split, image_size)
    frames = split.read(rows)
    pixels = images.resize(frames.pixels, image_size)
    return frames._replace(pixels=images.equalise(pixels) if equalise else pixels)


def _only(frames: Frames, extras: Sequence[str]) -> Frames:
    """So that folders with and without an extra can be mixed."""
    return frames._replace(**{name: None for name in EXTRAS if name not in extras})


def stream_pairs(
    split: Split,
    *,
    image_size: int,
    equalise: bool,
    needs: Sequence[str] = (),
    extras: Sequence[str] = (),
    **order: Any,
) -> Iterator[Pairs]:
    """Endless batches, each a function of the seed and the step alone.

    Of the rows whose directions in `needs` are known, each is the source once per epoch. As in
    ST-ED, its target is any other row of its subject, or itself if the subject has no other.
    Of the stored extras, only `extras` are kept. `order` is as for `_stream`.
    """
    _check_size(split, image_size)
    groups = _Groups(split, needs)

    def epoch(rng: np.random.Generator) -> Rows:
        turns = rng.permutation(len(groups.rows))
        return np.stack([groups.rows[turns], groups.partners(turns, rng)], -1)

    def batch(rows: Rows) -> Pairs:
        return Pairs(*(_only(load(split, side, image_size, equalise), extras) for side in rows.T))

    return _stream(epoch, len(groups.rows), batch, **order)


def stream_frames(
    split: Split, *, image_size: int, equalise: bool, needs: Sequence[str] = (), **order: Any
) -> Iterator[Frames]:
    """As `stream_pairs`, without the targets."""
    _check_size(split, image_size)
    rows = usable_rows(split, needs)

    def batch(rows: Rows) -> Frames:
        return _only(load(split, rows, image_size, equalise), ())

    return _stream(lambda rng: rng.permutation(rows), len(rows), batch, **order)


def fixed_pairs(
    split: Split, count: int | None, seed: int, needs: Sequence[str] = ()
) -> tuple[Rows, Rows]:
    """The source and target rows of at most `count` pairs; with None, of every usable row.

    Subjects take turns, no row is a source twice or its own target, and a smaller `count` gives
    the start of a larger one's list.
    """
    if count is not None and count < 1:
        raise InputError(f"Cannot take {count} pairs. Ask for at least 1.")
    groups, rng = _Groups(split, needs), _generator(seed)
    order = take_turns(split.subjects[groups.rows], rng)
    order = order[groups.sizes[order] > 1]
    return groups.rows[order][:count], groups.partners(order, rng)[:count]


def usable_rows(split: Split, needs: Sequence[str]) -> Rows:
    """The rows on which every direction in `needs` is known."""
    rows = np.flatnonzero(split.known[:, [DIRECTIONS.index(name) for name in needs]].all(1))
    if not len(rows):
        raise InputError(
            f"No image in {split} has {' and '.join(needs)} angles. "
            "Use data that has them, or train without one, as with --config.model.controls=gaze."
        )
    return rows


def take_turns(subjects: Rows, rng: np.random.Generator) -> Rows:
    """A random order of positions: one of each subject, then a second of each, and so on."""
    shuffled = rng.permutation(len(subjects))
    grouped = shuffled[np.argsort(subjects[shuffled], kind="stable")]
    turn = np.arange(len(subjects)) - np.searchsorted(subjects[grouped], subjects[grouped])
    return grouped[np.lexsort((rng.random(len(subjects)), turn))]


class _Groups:
    """The usable rows, sorted by subject, with the start and the size of each row's group."""

    def __init__(self, split: Split, needs: Sequence[str]) -> None:
        rows = usable_rows(split, needs)
        self.rows = rows[np.argsort(split.subjects[rows], kind="stable")]
        subjects = split.subjects[self.rows]
        self.starts = np.searchsorted(subjects, subjects)
        self.sizes = np.searchsorted(subjects, subjects, side="right") - self.starts
        if self.sizes.max() < 2:
            raise InputError(
                f"No subject in {split} has two usable images, so there are no pairs. "
                "Give all the images of one person the same subject."
            )

    def partners(self, positions: Rows, rng: np.random.Generator) -> Rows:
        """For each of `rows[positions]`, another row of its subject, drawn uniformly."""
        starts, sizes = self.starts[positions], self.sizes[positions]
        shift = rng.integers(1, np.maximum(sizes, 2))
        return self.rows[starts + (positions - starts + shift) % sizes]


def _stream[Batch](
    epoch: Callable[[np.random.Generator], Rows],
    epoch_length: int,
    batch: Callable[[Rows], Batch],
    *,
    batch_size: int,
    seed: int,
    start_step: int = 0,
    places: range | None = None,
) -> Iterator[Batch]:
    """Lays the epochs end to end, cuts them into batches, and loads those ahead in threads.

    Only the `places` of each batch are read, if they are given.
    """
    import grain  # slow to import

    @functools.lru_cache(maxsize=2)
    def plan(number: int) -> Rows:
        return epoch(_generator(seed, number))

    def batch_at(step: int) -> Batch:
        positions = step * batch_size + np.array(places or range(batch_size))
        epochs, turns = np.divmod(positions, epoch_length)
        return batch(np.concatenate([plan(int(n))[turns[epochs == n]] for n in np.unique(epochs)]))

    steps = grain.MapDataset.range(start_step, sys.maxsize // batch_size)
    options = grain.ReadOptions(num_threads=THREADS, prefetch_buffer_size=PREFETCHED_BATCHES)
    return iter(steps.map(batch_at).to_iter_dataset(options))


def _generator(seed: int, epoch: int = 0) -> np.random.Generator:
    return np.random.default_rng([epoch, seed % 2**64])


def _check_size(split: Split, image_size: int) -> None:
    if image_size > split.image_size:
        raise InputError(
            f"{split.path} holds images of {split.image_size} px, but {image_size} px are needed. "
            "Use a smaller image size, or prepare larger images."
        )
