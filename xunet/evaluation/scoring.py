"""The scores of each pair, a chunk of pairs at a time."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from xunet.data.pairs import fixed_pairs, load, take_turns
from xunet.data.shards import Rows, Split
from xunet.estimator import Estimator
from xunet.evaluation.metrics import Identity, ImageMetrics
from xunet.evaluation.protocol import Protocol
from xunet.geometry import degrees_between
from xunet.redirector import Redirector
from xunet.request import ONE_PASS, Sampling
from xunet.types import DIRECTIONS, Angles, Array, Frames, Pixels

CHUNK = 64  # pairs that are seeded and saved together
SHOWN = 8  # pairs on the sheet
PERTURBATION = 0.1 * np.pi  # ST-ED's, on pitch and on yaw
WIDEST = np.radians([89.9, 179.9])  # of the pitch and the yaw that a Redirector takes

Scores = dict[str, Array]
"""Arrays with one entry per pair, by name. NaN stands for a pair that lacks the label."""


class Scorer:
    """One model, one estimator and one list of pairs."""

    def __init__(
        self,
        model: Redirector,
        estimator: Estimator,
        split: Split,
        protocol: Protocol,
        directions: Sequence[str],
        identity: Identity | None = None,
    ) -> None:
        """Only `directions` are measured."""
        self.model, self.estimator, self.split, self.seed = model, estimator, split, protocol.seed
        self.identity, self.correct = identity, protocol.correct
        if self.correct:
            rows = take_turns(split.subjects, np.random.default_rng(self.seed))[: protocol.pairs]
            self.sources, self.targets = rows, rows
        else:
            self.sources, self.targets = fixed_pairs(
                split, protocol.pairs, self.seed, model.controls
            )
        self.directions = {name: DIRECTIONS.index(name) for name in directions}
        self.leaks = [(a, b) for a in model.controls for b in directions if a != b]
        if model.takes_cameras or self.correct:  # neither has an angle to perturb
            self.leaks = []
        self.leakage_pairs = min(protocol.leakage_pairs, len(self.sources)) if self.leaks else 0
        self.chunks = range(0, len(self.sources), CHUNK)
        """The first pair of each chunk."""
        self.metrics = ImageMetrics(model.image_size)

    def picture_count(self, start: int) -> int:
        """How many pictures `generated` samples for a chunk."""
        leakage = len(self._leakage_rows(start)) * (1 + len(self.leaks))
        return len(self.sources[start : start + CHUNK]) + leakage

    def real(self, start: int) -> Scores:
        """The estimator's readings of the real targets, and its own error."""
        target = self._frames(self.targets[start : start + CHUNK])
        readings = self._read(target.pixels)
        errors = self._errors("vs_label", readings, _labels(target))
        return errors | {"readings": readings} | _shown(start, target.pixels)

    def copied(self, start: int, real: Scores) -> Scores:
        """The scores of leaving the source as it is, and the size of each turn.

        In a correction, the source is left as the model's own reconstruction has it.
        """
        source, target = (
            self._frames(rows[start : start + CHUNK]) for rows in (self.sources, self.targets)
        )
        turns = self._errors("turn", _labels(source), _labels(target))
        if self.correct:
            source = source._replace(
                pixels=self._reconstruction(self.sources[start : start + CHUNK])
            )
        return self._score(source.pixels, target, real) | turns | _shown(start, source.pixels)

    def generated(self, start: int, real: Scores, sampling: Sampling) -> Scores:
        """The scores of the model."""
        rng = np.random.default_rng([self.seed, start])
        options = dataclasses.asdict(sampling) | {"seed": int(rng.integers(2**32))}
        target = self._frames(self.targets[start : start + CHUNK])
        source = self._raw(self.sources[start : start + CHUNK])
        asked = target
        if self.correct:  # an image without a label is turned to the estimator's reading of it
            read = np.radians(real["readings"])
            asked = target._replace(angles=np.where(target.known[..., None], target.angles, read))
        pixels = self.model.redirect_pairs(source, asked, **options)
        scores = self._score(pixels, target, real) | _shown(start, pixels)
        if self.identity and sampling == ONE_PASS:
            inverted = self._reconstruction(self.targets[start : start + CHUNK])
            scores["identity_vs_inverted"] = self.identity(pixels, inverted)
        if len(rows := self._leakage_rows(start)):
            scores |= self._leakage(self._raw(rows), rng, options)
        return scores

    def _reconstruction(self, rows: Rows) -> Pixels:
        return self.model.redirect(self._raw(rows).pixels)

    def _leakage_rows(self, start: int) -> Rows:
        return self.sources[: self.leakage_pairs][start : start + CHUNK]

    def _leakage(self, source: Frames, rng: np.random.Generator, options: dict) -> Scores:
        """How far one direction moves when the other is perturbed, with the same noise."""

        def reading(angles: Angles) -> Angles:
            target = source._replace(angles=angles)
            return self._read(self.model.redirect_pairs(source, target, **options))

        reconstruction, scores = reading(source.angles), {}
        noise = rng.uniform(-PERTURBATION, PERTURBATION, source.angles.shape)
        for moved, watched in self.leaks:
            only = np.equal(DIRECTIONS, moved)[:, None]
            perturbed = reading(np.clip(source.angles + only * noise, -WIDEST, WIDEST))
            change = degrees_between(reconstruction, perturbed)
            scores[f"{moved}_to_{watched}"] = change[:, self.directions[watched]]
        return scores

    def _score(self, pixels: Pixels, target: Frames, real: Scores) -> Scores:
        readings = self._read(pixels)
        return (
            self._errors("vs_reading", readings, real["readings"])
            | self._errors("vs_label", readings, _labels(target))
            | self.metrics(pixels, target.pixels)
            | ({"identity": self.identity(pixels, target.pixels)} if self.identity else {})
        )

    def _errors(self, suffix: str, a: Angles, b: Angles) -> Scores:
        errors = degrees_between(a, b)
        return {f"{name}_{suffix}": errors[:, index] for name, index in self.directions.items()}

    def _read(self, pixels: Pixels) -> Angles:
        return self.estimator.read(pixels, self.model.equalised)

    def _frames(self, rows: Rows) -> Frames:
        """Real frames in the model's size and pixel space."""
        return load(self.split, rows, self.model.image_size, self.model.equalised)

    def _raw(self, rows: Rows) -> Frames:
        return load(self.split, rows, self.model.image_size, equalise=False)


def _labels(frames: Frames) -> Angles:
    return np.where(frames.known[..., None], np.degrees(frames.angles), np.nan)


def _shown(start: int, pixels: Pixels) -> Scores:
    return {} if start else {"pictures": pixels[:SHOWN]}
