"""What a method hands to the training loop."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import optax
from flax import nnx
from ml_collections import ConfigDict

from xunet.card import Card
from xunet.types import Array, Pixels, Tree

Loss = Callable[[Any, Tree, Tree, Array], tuple[Array, dict[str, Array]]]
"""(model, frozen weights, one device's batch, a key per example) -> (mean loss, scalars to log)."""


@dataclasses.dataclass(frozen=True)
class Phase:
    """One optimiser's update of some of the model's parameters."""

    name: str
    parameters: nnx.filterlib.Filter
    optimiser: optax.GradientTransformation
    loss: Loss


@dataclasses.dataclass(frozen=True)
class Task:
    """A model, the networks that it does not train, and the phases of each step."""

    card: Card
    model: nnx.Module
    phases: Sequence[Phase]
    batches: Callable[[int], Iterator[Tree]]
    """The batches from a given step on. Each depends on its step alone."""
    epoch: int
    """The number of examples in one pass over the data."""
    frozen: Tree = None
    preview: Callable[[Tree], Pixels] | None = None
    """A picture of what some weights make."""


def adam(train: ConfigDict) -> optax.GradientTransformation:
    """Clipped Adam with a linear warm-up. The rate never depends on the length of the run."""

    def rate(step: Array) -> Array:
        ramp = optax.linear_schedule(0, 1, max(train.warmup_steps, 1))(step + 1)
        decay = 0.5 ** (step // train.halve_every) if train.halve_every else 1
        return train.learning_rate * ramp * decay

    clip = optax.clip_by_global_norm(train.clip_norm) if train.clip_norm else optax.identity()
    return optax.chain(clip, optax.adam(rate, *train.betas))
