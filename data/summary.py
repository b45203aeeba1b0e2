"""What a prepared data set holds, in words and as a sheet with its labels drawn as arrows."""

import cv2
import numpy as np

from xunet import geometry, images, sheets
from xunet.data.pairs import take_turns
from xunet.data.shards import Dataset, Split
from xunet.types import DIRECTIONS, GAZE, HEAD, Frames, Pixels

COLUMNS = 8
ROWS_PER_SPLIT = 2
CELL = sheets.SMALLEST_CELL
ARROW = 0.75 * CELL  # its length when it lies in the image's plane
COLOURS = {GAZE: (255, 40, 40), HEAD: (0, 200, 255)}
LEGEND = "red: gaze\nblue: head"
EYE_LINE = 0.31  # of a face crop's height
_FRACTION_BITS = 4  # OpenCV draws between pixels when given fixed-point coordinates


def describe(dataset: Dataset) -> str:
    """Counts and angle ranges. The text depends on the data alone, not on where it is."""
    total = sum(map(len, dataset.splits.values()))
    lines = [
        f"{_count(total, 'image')} of {dataset.image_size}x{dataset.image_size} px, "
        f"kind {dataset.kind}, crop {dataset.crop}, fingerprint {dataset.fingerprint}"
    ]
    for name, split in dataset.splits.items():
        subjects = _count(len(split.subject_names), "subject")
        lines.append(f"{name}: {_count(len(split), 'image')}, {subjects}")
        if alone := np.sum(np.bincount(split.subjects) == 1):
            lines[-1] += f" ({alone} with a single image)"
        lines += [f"  {direction}: {_span(split, direction)}" for direction in DIRECTIONS]
    return "\n".join(lines)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _span(split: Split, direction: str) -> str:
    count = split.known[:, DIRECTIONS.index(direction)].sum()
    if not count:
        return "unknown"
    pitch, yaw = (f"{low:.1f} to {high:.1f}" for low, high in split.ranges()[direction])
    share = f", known for {count} of {len(split)}" if count < len(split) else ""
    return f"pitch {pitch}, yaw {yaw} degrees{share}"


def contact_sheet(dataset: Dataset) -> Pixels:
    """Images of as many subjects as fit, from each split; the same ones for the same data."""
    rows, captions = [], []
    for name, split in dataset.splits.items():
        chosen = take_turns(split.subjects, np.random.default_rng(0))[: COLUMNS * ROWS_PER_SPLIT]
        for start in range(0, len(chosen), COLUMNS):
            row = np.full((COLUMNS, CELL, CELL, 3), 255, np.uint8)
            frames = split.read(chosen[start : start + COLUMNS])
            for i, frame in enumerate(
                map(Frames, frames.pixels, frames.angles, frames.known, strict=True)
            ):
                row[i] = with_arrows(frame, dataset.crop)
            rows.append(row)
            captions.append(name)
    captions[0] += f"\n\n{LEGEND}"
    return sheets.sheet(np.stack(rows), rows=captions)


def with_arrows(frame: Frames, crop: str) -> Pixels:
    """One frame at the size of a cell, with an arrow along each known direction."""
    picture = images.resize(frame.pixels, CELL).copy()
    for i in (HEAD, GAZE):
        if frame.known[i]:
            tail = CELL * np.array([0.5, EYE_LINE if (crop, i) == ("face", GAZE) else 0.5])
            tip = tail + ARROW * geometry.direction(frame.angles[i])[:2]
            start, end = np.rint(np.stack([tail, tip]) * 2**_FRACTION_BITS).astype(int).tolist()
            cv2.arrowedLine(picture, start, end, COLOURS[i], 2, cv2.LINE_AA, _FRACTION_BITS, 0.25)
    return picture
