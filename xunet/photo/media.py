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
from xunet.errors import InputError
from xunet.files import require_apart, whole_file
from xunet.photo import clips, encoding, gif
from xunet.photo.clips import Clip
from xunet.photo.editor import Editor, EditWarning
from xunet.photo.motion import edit_frames
from xunet.photo.stills import Photo
from xunet.types import Pixels

SWEEP_SIDE = 800  # pixels, at most
SWEEP_SECONDS = 0.08  # a frame


def is_video(path: Path) -> bool:
    """By its extension, or for a GIF by whether it moves."""
    if path.suffix.lower() != ".gif":
        return path.suffix.lower() in clips.SUFFIXES
    with images.opened(path) as image:
        return image.format == "GIF" and getattr(image, "is_animated", False)


def output_suffix(source: Path, sweep: bool) -> str:
    """The source's own extension, if that can be written."""
    if sweep:
        return ".gif"
    if source.suffix.lower() in (*images.WRITE_OPTIONS, *encoding.SUFFIXES):
        return source.suffix
    return ".mp4" if source.suffix.lower() in clips.SUFFIXES else ".png"


def plan_folder(folder: Path, out: Path, sweep: bool = False) -> dict[Path, Path]:
    """The output of each photo and video under `folder`. No two are the same, and none an input."""
    require_apart(out, folder)
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file, but {folder} is a folder. Name a folder for --out.")
    names = [
        path.relative_to(folder)
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in (*images.READ_SUFFIXES, *clips.SUFFIXES) and not path.is_dir()
    ]
    names = [name for name in names if not any(part.startswith(".") for part in name.parts)]
    if not names:
        raise InputError(f"{folder} holds no photos or videos.")
    inputs = {(folder / name).resolve() for name in names}
    taken, plan = {str(name).casefold() for name in names}, {}
    for name in names:
        suffix, target = output_suffix(name, sweep), name
        if suffix != name.suffix:
            target, longer = name.with_suffix(suffix), name
            while str(target).casefold() in taken:
                target = longer = Path(f"{longer}{suffix}")
            taken.add(str(target).casefold())
        if (out / target).resolve() in inputs:
            raise InputError(f"{out / target} would overwrite an input. Change --out.")
        plan[folder / name] = out / target
    return plan


def check_paths(source: Path, out: Path, sweep: bool = False) -> None:
    """Refuses what `edit_file` would refuse for the two names alone."""
    if not source.is_file():
        raise InputError(f"Cannot open {source}: there is no such file. Check the path.")
    require_apart(out, source)
    video, suffix = is_video(source), out.suffix.lower()
    if sweep and (video or suffix != ".gif"):
        raise InputError(f"A sweep goes from a photo to a .gif, not from {source} to {out}.")
    if not video:
        images.check_writable(out)
    elif out.is_dir() or suffix not in (*encoding.SUFFIXES, ".gif"):
        endings = ", ".join((*encoding.SUFFIXES, ".gif"))
        raise InputError(f"Cannot write a video to {out}. Name a file ending in {endings}.")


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
        before = _reduced(photo.pixels)
        frames = ((before, _reduced(x), SWEEP_SECONDS) for x in editor.sweep(photo.pixels))
        gif.write(out, frames, loop=0)
    elif editor.head is None:
        photo.edited(editor.edit(photo.pixels)).save(out, photo)
    else:
        faces = photo.replaced(editor.edit(photo.pixels))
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
    if clip.container.format.name == "gif":
        with images.opened(clip.path) as image:
            loop, stretch = image.info.get("loop"), 1

    def square(pixels: Pixels) -> Pixels:
        stored = cv2.resize(clip.orientation.stored(pixels), None, fx=stretch, fy=1)
        return clip.orientation.shown(np.asarray(stored))

    edits = _edited(editor, clip, clip.frames(lambda packet: None))
    timed = ((square(old), square(new), float(f.duration * f.time_base)) for f, old, new in edits)
    gif.write(out, timed, loop)
