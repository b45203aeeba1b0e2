"""The frozen networks that a config's losses look through."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from flax import nnx
from ml_collections import ConfigDict

from xunet.data.shards import Dataset
from xunet.errors import InputError
from xunet.methods import estimator, outside
from xunet.methods.method import Stored
from xunet.modules import builder, weights_of
from xunet.perception.lpips import load_lpips
from xunet.types import DIRECTIONS, Tree


class Supervisors:
    """Only those whose loss has a weight. Called with `weights`, it builds them, by name."""

    def __init__(self, config: ConfigDict, data: Dataset, reads: Sequence[str] = ()) -> None:
        """The estimator must have learnt the directions in `reads`, whatever their losses weigh."""
        stored = {"estimator": found} if (found := _estimator(config, data, reads)) else {}
        for term, method in (("identity", outside.ARCFACE), ("shape", outside.DECA)):
            if config.loss.get(term):
                if data.crop == "eye":
                    raise InputError(f"An eye crop shows no {term}. Set config.loss.{term}=0.")
                stored[method.name] = outside.require(method, config.frozen[method.name])
            elif config.frozen.get(method.name) and not _codes_with(config, method.name):
                raise InputError(f"--{method.name} would go unused. Set config.loss.{term}.")
        self.cards = [s.card for s in stored.values()]
        networks: dict[str, nnx.Module] = {name: s.built() for name, s in stored.items()}
        if config.loss.get("lpips"):
            networks["lpips"] = load_lpips("alex")
        self.weights = {name: weights_of(network) for name, network in networks.items()}
        self._builders = {name: builder(network) for name, network in networks.items()}

    def __call__(self, weights: Tree) -> dict[str, Any]:
        return {name: build(weights[name]) for name, build in self._builders.items()}


def _codes_with(config: ConfigDict, name: str) -> bool:
    return name == outside.DECA.name and config.model.latent != "none"


def _estimator(config: ConfigDict, data: Dataset, reads: Sequence[str]) -> Stored | None:
    """The frozen estimator of the gaze, head and feature losses, if the config has them."""
    terms = [name for name in (*DIRECTIONS, "features") if config.loss[name]]
    path = config.loss.estimator
    if not terms:
        if path:
            raise InputError("The estimator would go unused. Set config.loss.gaze or loss.head.")
        return None
    if not path:
        raise InputError(
            "This config's losses need an estimator. Train one (docs/training.md) and give "
            f"--estimator=DIR, or do without: {' '.join(f'--config.loss.{n}=0' for n in terms)}"
        )
    supervisor = estimator.METHOD.restore(Path(path))
    card = supervisor.card
    supervisor.require_fit(config, data, path)
    for name in DIRECTIONS:
        if name in (*terms, *reads) and name not in card.ranges:
            remedy = "Name another estimator" if name in reads else f"Set config.loss.{name}=0"
            raise InputError(f"{path} never learnt the {name}. {remedy}.")
    return supervisor
