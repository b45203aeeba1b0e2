"""What a method hands to the training loop."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence

import optax
from flax import nnx
from ml_collections import ConfigDict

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


def adam(
    train: ConfigDict,
    *,
    rate: float = 0.0,
    decay: float = 1.0,
    decay_every: int = 1,
    weight_decay: float = 0.0,
) -> optax.GradientTransformation:
    """Clipped Adam with a linear warm-up. The rate never depends on the length of the run.

    `rate` replaces the config's, and `weight_decay` is added to the gradient, as in PyTorch.
    """

    def schedule(step: Array) -> Array:
        ramp = optax.linear_schedule(0, 1, max(train.warmup_steps, 1))(step + 1)
        halved = 0.5 ** (step // train.halve_every) if train.halve_every else 1
        return (rate or train.learning_rate) * ramp * halved * decay ** (step // decay_every)

    before = optax.clip_by_global_norm(train.clip_norm) if train.clip_norm else optax.identity()
    if weight_decay:
        before = optax.chain(before, optax.add_decayed_weights(weight_decay))
    return optax.chain(before, optax.adam(schedule, *train.betas))
