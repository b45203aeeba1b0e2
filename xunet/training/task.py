"""What a method hands to the training loop."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence

import optax
from flax import nnx

from xunet.card import Card
from xunet.types import Array, Pixels, Tree


@dataclasses.dataclass(frozen=True)
class Phase:
    """One optimiser's update of some of the model's parameters."""

    name: str
    parameters: nnx.filterlib.Filter
    optimiser: optax.GradientTransformation
    loss: Callable[..., tuple[Array, dict[str, Array]]]
    """(model, frozen weights, one device's batch, a key per example) -> (mean loss, scalars)."""
    scheduled: bool = False
    """Whether the loss also takes the number of the `step`."""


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
    prepare: Callable[[Tree, Array], Tree] | None = None
    """Makes what the phases take of a batch and its keys, once for them all."""
