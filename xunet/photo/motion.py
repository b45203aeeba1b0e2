"""Editing a stream of frames steadily, holding only a few at a time.

Each measurement is averaged with those just before and after it that resemble it. Looking both
ways adds no lag, and a saccade, a blink or a cut, which resembles neither side, stays sharp.
"""

import collections
import dataclasses
import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from xunet.errors import InputError
from xunet.faces.face import Eye, Face
from xunet.faces.paste import ramp
from xunet.photo.editor import Editor, Turn
from xunet.photo.tracking import Tracker
from xunet.photo.views import CLOSED, OPEN, View, facing
from xunet.types import GAZE, Angles, Array, Pixels

BATCH = 4  # frames
REACH = 4  # frames each way
SECONDS = 0.08  # the spread of the average in time
# Differences up to about these are taken for noise.
PLACE_NOISE = 0.06  # of the face's radius
OPENNESS_NOISE = 0.05
GAZE_NOISE = 3.0  # degrees
FADE_DEGREES = 10.0  # over which the edit fades, once the source's gaze is out of range


@dataclasses.dataclass
class _Frame:
    pixels: Pixels
    seconds: float
    found: dict[int, Face]
    views: dict[int, View] = dataclasses.field(default_factory=dict)
    angles: dict[int, Angles] = dataclasses.field(default_factory=dict)


def _windows(frames: Iterable[_Frame]) -> Iterator[tuple[_Frame, dict[int, _Frame]]]:
    """Each frame, with its neighbours and itself by their offset."""
    window: collections.deque[_Frame | None] = collections.deque([None] * REACH, 2 * REACH + 1)
    for newest in itertools.chain(frames, [None] * REACH):
        window.append(newest)
        if len(window) == window.maxlen and (middle := window[REACH]):
            yield middle, {index - REACH: frame for index, frame in enumerate(window) if frame}


def _weights(frame: _Frame, others: list[_Frame], unlikeness: Array) -> Array:
    delays = np.array([other.seconds - frame.seconds for other in others]) / SECONDS
    return np.exp(-(delays**2 + unlikeness**2) / 2)


def _openness(face: Face) -> float:
    """The wider gap over the wider eye, so that a far eye's foreshortening does not count."""
    return max(eye.openness * eye.width for eye in face.eyes) / max(eye.width for eye in face.eyes)


def _steady_face(name: int, frame: _Frame, window: dict[int, _Frame]) -> Face:
    others = [other for other in window.values() if name in other.found]
    own, faces = frame.found[name], [other.found[name] for other in others]
    moved = np.array([np.linalg.norm(face.centre - own.centre) for face in faces]) / own.radius
    blinked = np.array([_openness(face) - _openness(own) for face in faces])
    weights = _weights(frame, others, np.hypot(moved / PLACE_NOISE, blinked / OPENNESS_NOISE))

    def mean(values: Iterable[Array]) -> Array:
        return np.average(list(values), 0, weights)

    left, right = (
        Eye(mean(eye.contour for eye in eyes), mean(eye.iris for eye in eyes))
        for eyes in zip(*(face.eyes for face in faces), strict=True)
    )
    return Face(mean(face.mesh for face in faces), (left, right))


def _measured(editor: Editor, frames: Iterable[_Frame]) -> Iterator[_Frame]:
    for batch in itertools.batched(_windows(frames), BATCH, strict=False):
        for frame, window in batch:
            for name in frame.found:
                frame.views[name] = View(frame.pixels, _steady_face(name, frame, window))
        angles = iter(editor.read([view for frame, _ in batch for view in frame.views.values()]))
        for frame, _ in batch:
            frame.angles = {name: next(angles) for name in frame.views}
            yield frame


def _turn(editor: Editor, name: int, frame: _Frame, window: dict[int, _Frame]) -> Turn:
    """Fading shortens the turn, since a half-transparent edit would show two irises."""
    view, others = frame.views[name], [other for other in window.values() if name in other.found]
    assert view.face
    angles = np.array([other.angles[name] for other in others])
    jumps = np.linalg.norm(angles[:, GAZE] - frame.angles[name][GAZE], axis=1)
    source = np.average(angles, 0, _weights(frame, others, jumps / GAZE_NOISE))
    openness, widest = _openness(view.face), max(_openness(other.found[name]) for other in others)
    gaps = [abs(offset) for offset, other in window.items() if name not in other.found]
    strength = (
        ramp(openness, CLOSED, OPEN)
        * ramp(openness / max(widest, OPEN), 0.4, 0.7)
        * facing(view.face)
        * ramp(editor.excess(source[GAZE]), FADE_DEGREES, 0)
        * ramp(min(gaps, default=REACH + 1), 0, REACH + 1)
    )
    target = source + strength * (editor.aim(view, source) - source)
    return Turn(view, source, target, float(ramp(strength, 0, 0.2)))


def edit_frames(editor: Editor, frames: Iterable[tuple[Pixels, float]]) -> Iterator[Pixels]:
    """Edits upright RGB frames, each given with its time in seconds, and yields them in order.

    A frame with nothing to change is yielded itself. If none had a face, it ends with an error.
    """
    if editor.head is not None:
        raise InputError("The head can be turned in a photo, but not in a video. Leave head out.")
    tracker, count, edited, editable = Tracker(editor), 0, 0, False
    tracked = (_Frame(pixels, time, tracker.step(pixels, time)) for pixels, time in frames)
    for batch in itertools.batched(_windows(_measured(editor, tracked)), BATCH, strict=False):
        turns = [[_turn(editor, name, *pair) for name in pair[0].views] for pair in batch]
        editable |= any(turn.strength for turn in itertools.chain(*turns))
        edited += sum(any(turn.opacity for turn in own) for own in turns)
        count += len(batch)
        yield from editor.render([frame.pixels for frame, _ in batch], turns)
    if tracker.most < (editor.face or 1):
        raise editor.not_found(tracker.most)
    if not editable:
        raise InputError("No frame could be edited: the eyes are closed or turned too far away.")
    editor.report(f"Edited {edited:,} of {count:,} frames")
