"""The sheets that show what a model does. `weights` are values of w; None is its default."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from xunet import images
from xunet.data import pairs
from xunet.data.shards import Split
from xunet.redirector import Redirector
from xunet.request import ONE_PASS
from xunet.sheets import sheet
from xunet.types import DIRECTIONS, Frames, Pixels

Weights = Sequence[float | None]

COMPASS = {"left": (1, 1), "right": (1, 0), "up": (0, 1), "down": (0, 0)}
"""For each direction in the image, the angle (pitch, yaw) and the end of its range (low, high)."""
REACH = 0.8  # of the trained range,
MOST_TURN = (15, 20)  # up to this many degrees of pitch and yaw


def example_face() -> Pixels:
    """An aligned face crop [128, 128, 3] of Eileen Collins, from NASA's public-domain portrait."""
    return images.read(Path(__file__).with_name("astronaut.png"))


def _real(model: Redirector, pixels: Pixels) -> Pixels:
    """Real pixels as the model sees them."""
    return images.equalise(pixels) if model.equalised else pixels


def _caption(model: Redirector, w: float | None) -> str:
    sampling = model.sampling(w=w)
    return str(sampling) if sampling == ONE_PASS else f"w = {sampling.w:g}"


def fixed_frames(model: Redirector, split: Split, count: int, seed: int) -> list[Frames]:
    """Raw sources and targets at the model's size."""
    rows = pairs.fixed_pairs(split, count, seed, model.controls)
    return [pairs.load(split, side, model.image_size, equalise=False) for side in rows]


def pairs_sheet(
    model: Redirector, source: Frames, target: Frames, weights: Weights = (None,), **options: Any
) -> Pixels:
    """Source, target, and a result for each w (thesis figure 5.4)."""
    results = [model.redirect_pairs(source, target, w=w, **options) for w in weights]
    cells = np.stack([_real(model, source.pixels), _real(model, target.pixels), *results], axis=1)
    return sheet(cells, ["source", "target", *(f"result, {_caption(model, w)}" for w in weights)])


def request_sheet(model: Redirector, pixels: Pixels, weights: Weights, **options: Any) -> Pixels:
    """Each source, and for each w its result for the one request in `options`."""
    results = [model.redirect(pixels, w=w, **options) for w in weights]
    captions = ["source", *(f"result, {_caption(model, w)}" for w in weights)]
    return sheet(np.stack([_real(model, pixels), *results], axis=1), captions)


def compass_sheet(model: Redirector, pixels: Pixels, weights: Weights, **options: Any) -> Pixels:
    """One face turned four ways: a row for each direction, one for both, and for each w."""
    rows: list[tuple[str, ...]] = [(name,) for name in model.controls]
    rows += [DIRECTIONS] if len(rows) > 1 else []
    for name in model.controls:
        turns = np.zeros((len(COMPASS), 2))
        for turn, (angle, end) in zip(turns, COMPASS.values(), strict=True):
            turn[angle] = round(REACH * model.card.ranges[name][angle][end])
        turns = turns.clip(np.negative(MOST_TURN), MOST_TURN)
        options[name] = np.concatenate([turns * (name in row) for row in rows])
    sources = np.repeat(pixels[None], len(rows) * len(COMPASS), axis=0)
    results = np.stack([model.redirect(sources, w=w, **options) for w in weights])
    cells = np.insert(results.reshape(-1, len(COMPASS), *pixels.shape), 0, _real(model, pixels), 1)
    captions = [f"{' and '.join(row)}\n{_caption(model, w)}" for w in weights for row in rows]
    return sheet(cells, ["source", *COMPASS], captions)
