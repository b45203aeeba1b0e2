"""Writing GIFs a frame at a time, in which only edited pixels change."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import GifImagePlugin, Image

from xunet.photo.metadata import NOTE
from xunet.types import Pixels

COLOURS = 256
EDIT_COLOURS = 64  # set aside for the edit, where the picture has to lose colours anyway
LEAST_SECONDS = 0.02  # browsers play a shorter delay as 0.1
METHOD = Image.Quantize.MEDIANCUT  # Pillow's default merges colours even when all would fit

Frame = tuple[Pixels, Pixels, float]
"""The picture before and after the edit, and its duration in seconds."""


def _indexed(pixels: Pixels) -> Image.Image:
    image = Image.fromarray(pixels)
    return image.quantize(COLOURS if image.getcolors(COLOURS) else COLOURS - EDIT_COLOURS, METHOD)


def _with_edit(base: Image.Image, before: Pixels, after: Pixels) -> Image.Image:
    changed, indices = (before != after).any(-1), np.array(base)
    palette = (base.getpalette() or [])[: 3 * (int(indices.max()) + 1)]
    if changed.any():
        new, table = Image.fromarray(after[changed][None]), Image.new("P", (1, 1))
        if spare := COLOURS - len(palette) // 3:
            palette += (new.quantize(spare, METHOD).getpalette() or [])[: 3 * spare]
        table.putpalette(palette)
        indices[changed] = np.asarray(new.quantize(palette=table, dither=Image.Dither.NONE))[0]
    image = Image.fromarray(indices)
    image.putpalette(palette)
    return image


def paced(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Leaves out frames, and keeps their time, where they come too fast for a GIF."""
    remaining = iter(frames)
    for before, after, seconds in remaining:
        while seconds < LEAST_SECONDS and (following := next(remaining, None)):
            seconds += following[2]
        yield before, after, max(seconds, LEAST_SECONDS)


def write(path: Path, frames: Iterable[Frame], loop: int | None) -> None:
    """`loop` is the number of repeats, with 0 for ever.

    Pillow's own writer would hold every frame, and merge those that are alike.
    """
    previous, elapsed, shown = None, 0.0, 0
    with path.open("wb") as file:
        for before, after, seconds in frames:
            if before is not previous:
                base = _indexed(before)
            image = _with_edit(base, before, after)
            if previous is None:
                info = {"comment": NOTE, "loop": loop}
                file.writelines(GifImagePlugin.getheader(image.copy(), info=info)[0])
            previous, elapsed = before, elapsed + seconds
            ticks = min(round(100 * elapsed) - shown, 65535)  # a GIF counts in hundredths
            shown += ticks
            parts = GifImagePlugin.getdata(image, duration=10 * ticks, include_color_table=True)
            file.writelines(parts)
        file.write(b";")
