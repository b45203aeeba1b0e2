"""Whether an estimator is fit to judge a model, and in which directions."""

import numpy as np

from xunet.card import Card
from xunet.data.pairs import load, usable_rows
from xunet.data.shards import Dataset, Split
from xunet.errors import InputError
from xunet.estimator import Estimator
from xunet.evaluation.protocol import Names
from xunet.geometry import degrees_between
from xunet.types import DIRECTIONS

SAMPLE = 256  # real images on which an estimator proves itself, however few the pairs
MARGIN = 0.95  # of a constant guess's error; luck alone gets an estimator below 1
LEAST_SPREAD = 1.0  # degrees; labels that vary less prove nothing


def require_compatible(model: Card, estimator: Card, data: Dataset, names: Names) -> None:
    """Refuses what the cards alone rule out."""
    data.require_crop(model.crop, names.model)
    data.require_crop(estimator.crop, names.estimator)
    if estimator.kin & {*model.supervised_by, *model.related}:
        raise InputError(
            f"{names.estimator} supervised the training of {names.model}, or is related by "
            "fine-tuning to an estimator that did, so it cannot judge it. Train another for "
            "evaluation, with another network or --config.seed, and without --start-from."
        )
    if model.kind_made in str(estimator.trained_on):
        raise InputError(
            f"{names.estimator} learnt from pictures by {names.model}, so it cannot judge them. "
            "Train another estimator without them."
        )
    if model.equalised and not estimator.equalised:
        raise InputError(
            f"{names.model} makes equalised pictures, but {names.estimator} learnt from raw ones. "
            "Train an estimator with --config.data.equalise=True."
        )


def left_out(estimator: Card, split: Split, names: Names) -> dict[str, str]:
    """The directions that cannot be measured, each with the reason."""
    reasons = {}
    for name in DIRECTIONS:
        if not estimator.varies(name):
            reasons[name] = "the estimator never learnt it"
        elif name not in split.ranges():
            reasons[name] = "the data does not label it"
    if len(reasons) == len(DIRECTIONS):
        raise InputError(
            f"{names.estimator} reads no direction that {split} labels. "
            "Use another estimator or other data."
        )
    return reasons


def require_reader_of(
    directions: list[str], estimator: Estimator, split: Split, model: Card, names: Names
) -> None:
    """Refuses an estimator that never learnt a direction, or fails on the labels of `split`."""
    for name in directions:
        if not estimator.card.varies(name):
            raise InputError(f"{names.estimator} never learnt the {name}. Name another estimator.")
        if name in split.ranges():
            require_trained(estimator, name, split, model, names)


def require_trained(
    estimator: Estimator, direction: str, split: Split, model: Card, names: Names
) -> None:
    """Refuses an estimator that reads real images, at the model's size, as a constant would."""
    rows = np.random.default_rng(0).permutation(usable_rows(split, [direction]))[:SAMPLE]
    frames, index = (
        load(split, rows, model.image_size, model.equalised),
        DIRECTIONS.index(direction),
    )
    labels = np.degrees(frames.angles[:, index])
    readings = estimator.read(frames.pixels, model.equalised)[:, index]
    guesses = np.vstack([labels, labels.mean(0), readings.mean(0)])
    constant = np.nanmin(degrees_between(guesses[:, None], labels).mean(1))
    error = degrees_between(readings, labels).mean()
    if not np.isfinite(error) or (constant >= LEAST_SPREAD and error > MARGIN * constant):
        raise InputError(
            f"{names.estimator} is untrained for {split}: its {direction} error on real images "
            f"of {model.image_size} px is {error:.1f} degrees, and a constant guess has "
            f"{constant:.1f}. Train it longer, or on data like this."
        )
