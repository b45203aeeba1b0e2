"""What every method provides, and the card that describes its runs."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from flax import nnx
from ml_collections import ConfigDict

from xunet import checkpoints
from xunet.card import Card
from xunet.data.mixture import Mixture
from xunet.errors import InputError
from xunet.modules import weights_of
from xunet.training.task import Task
from xunet.types import Tree

Tool = TypeVar("Tool")


class Stored(NamedTuple):
    """A trained model. `model` has the structure and `weights` the values."""

    card: Card
    model: nnx.Module
    weights: Tree


@dataclasses.dataclass(frozen=True)
class Method(Generic[Tool]):
    """How to build a kind of model, train it, and wrap it for use."""

    name: str
    build: Callable[[ConfigDict, nnx.Rngs], nnx.Module]
    task: Callable[[ConfigDict, Mixture], Task]
    wrap: Callable[[Card, Any, Tree], Tool]

    def restore(self, directory: Path) -> Stored:
        """The model in an export, or at a work directory's newest checkpoint."""
        card = Card.read(directory)
        if card.method != self.name:
            raise InputError(f"{directory} holds the method {card.method}; {self.name} is needed.")
        try:
            model = nnx.eval_shape(lambda: self.build(ConfigDict(card.config), nnx.Rngs(0)))
        except (AttributeError, KeyError, TypeError) as error:
            raise InputError(f"The card in {directory} is damaged. Restore it.") from error
        card, weights = checkpoints.read_weights(directory, card, weights_of(model))
        return Stored(card, model, weights)

    def load(self, directory: Path) -> Tool:
        """The same, ready to use."""
        return self.wrap(*self.restore(directory))


def describe(
    config: ConfigDict, data: Mixture, directions: Sequence[str], supervised_by: Sequence[str] = ()
) -> Card:
    """The card of a model that learns `directions` from `data`."""
    return Card(
        method=config.method,
        config=config.to_dict(),
        crop=data.crop,
        image_size=config.data.image_size,
        equalised=config.data.equalise,
        ranges={name: span for name, span in data.ranges().items() if name in directions},
        sampling=config.sampling.to_dict() if "sampling" in config else {},
        trained_on=data.describe(),
        supervised_by=list(supervised_by),
    )
