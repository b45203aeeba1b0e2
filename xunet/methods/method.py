"""What every method provides, and what methods share in providing it."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from flax import nnx
from ml_collections import ConfigDict

from xunet import checkpoints
from xunet.card import Card
from xunet.data.mixture import Mixture
from xunet.data.pairs import stream_frames
from xunet.data.shards import Dataset
from xunet.errors import InputError
from xunet.modules import builder, weights_of
from xunet.perception.convert import Arrays
from xunet.training.task import Phase, Task
from xunet.types import CROP_SIZES, Tree


class Stored(NamedTuple):
    """A trained model. `model` has the structure and `weights` the values."""

    card: Card
    model: nnx.Module
    weights: Tree

    def built(self) -> Any:
        """The model with its weights."""
        return builder(self.model)(self.weights)

    def require_fit(self, config: ConfigDict, data: Dataset, name: str) -> None:
        """Refuses to take part in a run whose images are not like those that it learnt from."""
        card = self.card
        data.require_crop(card.crop, name)
        for field, value in (("image_size", card.image_size), ("equalise", card.equalised)):
            if config.data[field] != value:
                raise InputError(
                    f"{name} was trained with data.{field} = {value}, but this config has "
                    f"{config.data[field]}. Train the two with the same."
                )


class Importer(NamedTuple):
    """Reads someone else's state dictionary, which has a key that begins with one of `marks`."""

    marks: tuple[str, ...]
    convert: Callable[[Arrays, Path], tuple[Card, nnx.Module]]


@dataclasses.dataclass(frozen=True)
class Method[Tool]:
    """How to build a kind of model, train it, and wrap it for use."""

    name: str
    build: Callable[[ConfigDict, nnx.Rngs], nnx.Module]
    task: Callable[[ConfigDict, Mixture], Task] | None
    """None for a network that is only ever imported."""
    wrap: Callable[[Card, Any, Tree], Tool]
    importer: Importer | None = None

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
    config: ConfigDict, data: Mixture, directions: Sequence[str], supervisors: Sequence[Card] = ()
) -> Card:
    """The card of a model that learns `directions` from `data`.

    It names no path of a frozen network: exports are shared, and a path may name its owner.
    """
    fields = config.to_dict()
    if "loss" in fields:
        fields["loss"]["estimator"] = ""
        fields["frozen"] = dict.fromkeys(fields["frozen"], "")
    return Card(
        method=config.method,
        config=fields,
        crop=data.crop,
        image_size=config.data.image_size,
        equalised=config.data.equalise,
        ranges={name: span for name, span in data.ranges().items() if name in directions},
        sampling=config.sampling.to_dict() if "sampling" in config else {},
        trained_on=data.describe(),
        supervised_by=[mark for card in supervisors for mark in (card.checksum, card.lineage)],
        related=sorted({mark for card in supervisors for mark in card.kin}),
    )


def frame_task(
    config: ConfigDict, data: Mixture, card: Card, model: Any, phase: Phase, frozen: Tree = None
) -> Task:
    """Training on single images, as `pair_task` is on pairs."""

    def batches(step: int) -> Iterator[Tree]:
        size, seed = config.train.batch_size, config.seed
        return data.stream(stream_frames, size, seed=seed, start_step=step, **config.data)

    batches(0)  # refuses data that does not fit, before anything is written
    return Task(card, model, [phase], batches, sum(map(len, data.splits)), frozen)


def imported(
    config: dict[str, Any],
    makers: str,
    crop: str,
    *,
    equalised: bool = False,
    directions: Sequence[str] = (),
) -> Card:
    """The card of someone else's network. Their files record no range of angles."""
    return Card(
        method=config["method"],
        config=config,
        crop=crop,
        image_size=CROP_SIZES[crop],
        equalised=equalised,
        ranges={name: [[-90.0, 90.0]] * 2 for name in directions},
        sampling={},
        trained_on={"kind": f"imported from {makers}"},
        supervised_by=[],
    )
