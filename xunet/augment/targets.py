"""The angles that new images are asked for."""

from collections.abc import Sequence

import numpy as np

from xunet import geometry
from xunet.card import Card
from xunet.data.pairs import usable_rows
from xunet.data.shards import Split
from xunet.errors import InputError
from xunet.types import DIRECTIONS, GAZE, HEAD, Angles, Array

MOST_HEAD_TURN = np.radians(25)  # a larger one would show what the source hides
NEIGHBOURS = 8  # labels among which the one that best suits a direction that stays is taken
TRIES = 100  # for each source, to find a target that is allowed


class Targets:
    """Draws the directions in `turn`, always within the trained range and the eye's reach."""

    def __init__(
        self,
        card: Card,
        split: Split,
        turn: list[str],
        fill: bool,
        spans: dict[str, Angles],
        shorten: Sequence[float] = (0, 0, 0),
    ) -> None:
        """They `fill` the range evenly, or else follow `split`. `spans` narrow it, in ±degrees.

        `shorten` has the shares of the eye's turn up, down and sideways that are not shown.
        """
        self.turned, self.shorten = [DIRECTIONS.index(name) for name in turn], shorten
        bounds = np.array([card.ranges[name] for name in turn])
        self.trained = np.moveaxis(np.radians(bounds), -1, 0)
        for name, span in spans.items():
            if name not in turn:
                raise InputError(f"The {name} is not turned. Leave --{name}-range out.")
            trained, asked = bounds[turn.index(name)], np.outer(np.abs(span), (-1, 1))
            trained[:] = asked.clip(trained[:, :1], trained[:, 1:])
            if not np.allclose(trained, asked, atol=1):
                raise InputError(
                    f"--{name}-range goes beyond the trained range, which is pitch and yaw "
                    f"{np.round(card.ranges[name]).tolist()} degrees. Narrow it."
                )
        self.low, self.high = np.moveaxis(np.radians(bounds), -1, 0)
        self.labels = None if fill else _labels(split, turn)
        if self.labels is not None:  # Scott's rule
            self.bandwidth = self.labels.std(0) * len(self.labels) ** (-1 / (self.low.size + 4))

    def _proposals(self, sources: Angles, rng: np.random.Generator) -> Angles:
        count = len(sources)
        if self.labels is None:
            return rng.uniform(self.low, self.high, (count, *self.low.shape))
        offered = rng.choice(self.labels, (count, NEIGHBOURS))
        gaps = np.delete(offered - sources[:, None], self.turned, axis=2)
        chosen = offered[np.arange(count), (gaps**2).sum((2, 3)).argmin(1)]
        return rng.normal(chosen, self.bandwidth)[:, self.turned]

    def shown(self, sources: Angles, labels: Angles) -> Angles:
        """What the pictures with these `labels` are to show."""
        up, down, sideways = self.shorten
        pitch, yaw = geometry.eye_turns(sources, labels).T
        shown = labels.copy()
        shown[:, GAZE] -= np.stack([np.where(pitch > 0, up, down) * pitch, sideways * yaw], -1)
        return shown

    def draw(self, sources: Angles, rng: np.random.Generator) -> tuple[Angles, Array]:
        """Angles [N, 2, 2] like those of the `sources`, and for which of them any were found."""
        angles, found = sources.astype(np.float64), np.zeros(len(sources), bool)
        for _ in range(TRIES):
            if not len(rows := np.flatnonzero(~found)):
                break
            proposed = self._proposals(sources[rows], rng)
            angles[rows[:, None], self.turned] = proposed.clip(self.low, self.high)
            gaze, head = angles[rows, GAZE], angles[rows, HEAD]
            shown = self.shown(sources[rows], angles[rows])
            found[rows] = (
                _within(proposed, self.low, self.high)
                & _within(shown[:, self.turned], *self.trained)
                & geometry.within_reach(gaze, head)
                & geometry.within_reach(shown[:, GAZE], head)
                & (geometry.angular_error(head, sources[rows, HEAD]) <= MOST_HEAD_TURN)
            )
        return angles, found


def _within(angles: Angles, low: Angles, high: Angles) -> Array:
    return ((low - 1e-4 <= angles) & (angles <= high + 1e-4)).all((1, 2))


def _labels(split: Split, turn: list[str]) -> Angles:
    if missing := [name for name in turn if name not in split.ranges()]:
        raise InputError(
            f"There are no {missing[0]} angles in {split} to follow. "
            "Give --targets=range, or choose another direction with --turn."
        )
    return split.angles[usable_rows(split, turn)]
