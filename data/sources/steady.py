"""Taking the jitter out of eye crops, so that two of one head pose differ only in their gaze."""

import itertools
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from xunet.data.sources.source import Note
from xunet.errors import InputError
from xunet.faces import align
from xunet.types import HEAD, Array, Example, Pixels

MOVING = 0.25, 0.2  # half the width and height of what a gaze moves, in crop widths
LEAST_MATCH = 0.8  # the correlation with the others, below which a crop is left out
MOST_SHIFT = 0.2  # of any corner, in crop widths
SEARCH = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-4)


def steadied(examples: Iterable[Example], note: Note) -> Iterator[Example]:
    """Makes a subject of each run of one subject and head pose, with its crops registered."""
    left_out = largest = 0
    runs = itertools.groupby(examples, lambda e: (e.subject, *np.degrees(e.frame.angles[HEAD])))
    for (subject, pitch, yaw), run in runs:
        group = list(run)
        largest = max(largest, len(group))
        for example, pixels in zip(group, register([e.frame.pixels for e in group]), strict=True):
            if pixels is None:
                left_out += 1
            else:
                name = f"{subject} at {pitch:g},{yaw:g}"
                yield example._replace(frame=example.frame._replace(pixels=pixels), subject=name)
    if largest == 1:
        raise InputError(
            "--steady found no two images of one subject with the same head angles. "
            "Round the head's labels to the poses that were held, or leave --steady out."
        )
    if left_out:
        note(f"Left out the crops that do not match the others of their head pose ({left_out:,}).")


def register(crops: list[Pixels]) -> list[Pixels | None]:
    """Each crop moved onto their median, by what lies around the eye. None where that fails."""
    greys = [cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY) for crop in crops]
    reference = np.median(greys, 0).astype(np.uint8)
    found = [_onto(reference, grey) for grey in greys]
    moved = [align.cut(g, m, len(g)) for g, m in zip(greys, found, strict=True) if m is not None]
    if moved:  # their median is sharper
        reference = np.median(moved, 0).astype(np.uint8)
        found = [_onto(reference, grey) for grey in greys]
    return [
        None if matrix is None else align.cut(crop, matrix, len(crop))
        for crop, matrix in zip(crops, found, strict=True)
    ]


def _onto(reference: Array, grey: Array) -> Array | None:
    """The frame that takes `grey` to `reference`."""
    size = len(grey)
    x, y = np.meshgrid(*[np.linspace(-0.5, 0.5, size)] * 2)
    still = (np.hypot(x / MOVING[0], y / MOVING[1]) > 1).astype(np.uint8)
    start = np.eye(2, 3, dtype=np.float32)
    try:
        match, back = cv2.findTransformECC(
            reference, grey, start, cv2.MOTION_AFFINE, SEARCH, still, 5
        )
    except cv2.error:  # it did not converge
        return None
    # Only a similarity is kept: a stretch would undo the opening of the lids.
    (a, b), (c, d) = back[:, :2]
    centre = align.transform(back, np.full(2, (size - 1) / 2))
    matrix = align.frame(centre, np.arctan2(c - b, a + d), size * np.hypot(c - b, a + d) / 2, size)
    corners = size * np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    shift = np.abs(align.transform(matrix, corners) - corners).max()
    return matrix if match > LEAST_MATCH and shift < MOST_SHIFT * size else None
