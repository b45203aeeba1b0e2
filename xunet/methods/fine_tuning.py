"""Starting a run from the weights of another."""

import dataclasses

from xunet.card import Card
from xunet.errors import InputError
from xunet.methods.method import Stored
from xunet.modules import builder
from xunet.training.task import Task

FREE = ("dropout", "dtype", "remat", "imagenet", "mirror")  # fields that leave weights usable


def _meaning(card: Card) -> dict[str, object]:
    """The config fields that decide what the weights mean."""
    fields = {f"model.{k}": v for k, v in card.config["model"].items() if k not in FREE}
    fields |= {"data.image_size": card.image_size, "data.equalise": card.equalised}
    fields["diffusion.prediction"] = card.config.get("diffusion", {}).get("prediction")
    fields["frozen.inversion"] = card.config.get("inversion", {}).get("checksum")
    fields["frozen.deca"] = card.trained_on.get("extras", {}).get("code")
    return {k: list(v) if isinstance(v, tuple) else v for k, v in fields.items()}


def started_from(task: Task, start: Stored, name: str) -> Task:
    """`task` with the weights of `start`, and with a card that carries its history on."""
    old, new = start.card, task.card
    ours = _meaning(new)
    for field, value in _meaning(old).items():
        if ours.get(field) != value:
            raise InputError(
                f"{name} has config.{field} = {value}, but this config has {ours.get(field)}. "
                "Fine-tune with the config that it was trained with."
            )
    origin = {"checksum": old.checksum, "trained_on": old.trained_on}
    card = dataclasses.replace(
        new,
        trained_on=new.trained_on | {"started_from": origin},
        supervised_by=list(dict.fromkeys([*old.supervised_by, *new.supervised_by])),
        related=sorted({*old.kin, *new.related}),
    )
    return dataclasses.replace(task, card=card, model=builder(task.model)(start.weights))
