"""New images, a chunk at a time. Each chunk depends only on the seed and its number."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from xunet import images
from xunet.augment.targets import Targets
from xunet.data.pairs import load, usable_rows
from xunet.data.shards import Rows, Split
from xunet.estimator import Estimator
from xunet.geometry import degrees_between, eye_turns
from xunet.redirector import DOUBT, Redirector
from xunet.request import Sampling
from xunet.types import DIRECTIONS, Array

CHUNK = 64

Chunk = dict[str, Array]
"""`rows` of the sources, `pixels`, `angles`, `known`, and whether the estimator `kept` each."""


def _framing(
    size: int, pitches: Array, follows: Sequence[float], rng: np.random.Generator
) -> tuple[Array, Array]:
    """The index that moves each crop after its eye. Whole rows, rounded at random, stay sharp."""
    rises = np.floor(np.where(pitches > 0, *follows) * pitches / 10 + rng.random(len(pitches)))
    rows = (np.arange(size) - rises.astype(int)[:, None]).clip(0, size - 1)
    return np.arange(len(pitches))[:, None], rows


@dataclasses.dataclass(frozen=True)
class Maker:
    """Turns the images of `split`, each once before any is used again."""

    model: Redirector
    split: Split
    targets: Targets
    sampling: Sampling
    seed: int
    estimator: Estimator | None
    tolerance: float  # degrees between what was asked for and what the estimator reads
    reframe: Sequence[float] | None  # pixels by which a crop follows 10° of the eye, up and down

    @property
    def label(self) -> str:
        """What the labels are worth."""
        if self.estimator:
            return "verified"
        return "shortened" if any(self.targets.shorten) else "requested"

    @functools.cached_property
    def _order(self) -> Rows:
        usable = usable_rows(self.split, () if self.model.reader else self.model.controls)
        return np.random.default_rng(self.seed).permutation(usable)

    def __call__(self, number: int) -> Chunk:
        rng, turned = np.random.default_rng([self.seed, 1, number]), self.targets.turned
        rows = self._order.take(number * CHUNK + np.arange(CHUNK), mode="wrap")
        sources = load(self.split, rows, self.model.image_size, equalise=False)
        own = np.degrees(sources.angles)
        controlled = np.isin(DIRECTIONS, self.model.controls)
        if self.model.reader and (unread := controlled & ~sources.known).any():
            own[unread] = self.model.reader.read(sources.pixels)[unread]
        angles, found = self.targets.draw(np.radians(own), rng)
        for name in self.model.controls:
            found &= self.model.card.excess(name, own[:, DIRECTIONS.index(name)]) <= DOUBT
        asked = np.degrees(angles)
        shown = self.targets.shown(own, asked)
        request: dict[str, Any] = {DIRECTIONS[i]: shown[:, i] for i in turned}
        request |= {f"source_{DIRECTIONS[i]}": own[:, i] for i in np.flatnonzero(controlled)}
        request |= dataclasses.asdict(self.sampling) | {"seed": int(rng.integers(2**32))}
        pixels = self.model.redirect(sources.pixels, **request)
        pitches = eye_turns(own, asked)[:, 0]
        framing = _framing(self.model.image_size, pitches, self.reframe or (0, 0), rng)
        known, kept = controlled & sources.known, np.ones(CHUNK, bool)
        known[:, turned] = True
        if self.estimator:  # no label goes out as verified unless it was
            known &= [self.estimator.card.varies(name) for name in DIRECTIONS]
            read = self.estimator.read(pixels[framing], self.model.equalised)
            kept = ((degrees_between(read, asked) <= self.tolerance) | ~known).all(1)
        if self.model.equalised:
            pixels = np.array(list(map(images.unequalise, pixels, sources.pixels, strict=True)))
        pixels = pixels[framing]
        chunk = {"rows": rows, "pixels": pixels, "angles": angles, "known": known, "kept": kept}
        return {name: values[found] for name, values in chunk.items()}
