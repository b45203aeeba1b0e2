"""From an input file to an output file, whichever kind each is."""

import collections
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tqdm

from xunet import images
from xunet.files import whole_file
from xunet.photo import encoding, gif
from xunet.photo.clips import Clip
from xunet.photo.editor import Editor, EditWarning
from xunet.photo.motion import edit_frames
from xunet.photo.paths import check_paths, is_video
from xunet.photo.stills import Photo
from xunet.types import Pixels

SWEEP_SIDE = 800  # pixels, at most
SWEEP_SECONDS = 0.08  # a frame


def edit_file(editor: Editor, source: Path | str, out: Path | str, sweep: bool = False) -> None:
    """Edits a photo or a video. `out` appears whole or not at all, in the format that it names."""
    source, out = Path(source), Path(out)
    check_paths(source, out, sweep)
    with whole_file(out) as staged:
        staged_as = staged.with_name(f"edited{out.suffix}")  # `out` may be a link to another name
        if is_video(source):
            _edit_video(editor, source, staged_as)
        else:
            _edit_photo(editor, Photo.open(source), staged_as, sweep)
        staged_as.replace(staged)


def _edit_photo(editor: Editor, photo: Photo, out: Path, sweep: bool) -> None:
    if sweep:
        before = _reduced(photo.shown)
        frames = ((before, _reduced(x), SWEEP_SECONDS) for x in editor.sweep(photo.shown))
        gif.write(out, frames, loop=0)
    elif editor.head is None:
        photo.edited(editor.edit(photo.pixels)).save(out, photo)
    else:
        faces = photo.replaced(editor.edit(photo.shown))
        faces.save(out, faces)


def _reduced(pixels: Pixels) -> Any:
    scale = min(1, SWEEP_SIDE / max(pixels.shape))
    size = [max(1, round(side * scale)) for side in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _edited(editor: Editor, clip: Clip, frames: Iterable[Any]) -> Iterator[tuple[Any, ...]]:
    """Each decoded frame, with its pixels before and after the edit."""
    waiting: collections.deque[tuple[Any, Pixels]] = collections.deque()

    def upright() -> Iterator[tuple[Pixels, float]]:
        for frame in frames:
            waiting.append((frame, clip.pixels(frame)))
            yield waiting[-1][1], frame.time

    count = clip.stream.frames or None
    edits = edit_frames(editor, upright())
    for after in tqdm.tqdm(edits, clip.path.name, count, leave=False, unit="frame", disable=None):
        yield *waiting.popleft(), after


def _edit_video(editor: Editor, source: Path, out: Path) -> None:
    with Clip.open(source) as clip:
        if out.suffix.lower() == ".gif":
            _write_gif(editor, clip, out)
            return
        with encoding.Writer.open(out, clip) as writer:
            for edit in _edited(editor, clip, clip.frames(writer.copy)):
                writer.write(*edit)


def _write_gif(editor: Editor, clip: Clip, out: Path) -> None:
    if clip.container.streams.audio:
        warnings.warn("A GIF has no sound; it is left out.", EditWarning, stacklevel=2)
    loop: int | None = 0
    stretch = float(clip.stream.sample_aspect_ratio or 1)  # a GIF's pixels are shown square
    if from_gif := clip.container.format.name == "gif":
        with images.opened(clip.path) as image:
            loop, stretch = image.info.get("loop"), 1

    def square(pixels: Pixels) -> Pixels:
        stored = cv2.resize(clip.orientation.stored(pixels), None, fx=stretch, fy=1)
        return clip.orientation.shown(np.asarray(stored))

    edits = _edited(editor, clip, clip.frames(lambda packet: None))
    timed = ((square(old), square(new), float(f.duration * f.time_base)) for f, old, new in edits)
    gif.write(out, timed if from_gif else gif.paced(timed), loop)
