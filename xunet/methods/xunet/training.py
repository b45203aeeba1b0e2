"""The X-UNet's `Task`."""

import functools
from collections.abc import Callable
from pathlib import Path

from flax import nnx
from ml_collections import ConfigDict

from xunet import devices, showcase
from xunet.card import Card
from xunet.data import pairs
from xunet.data.mixture import Mixture
from xunet.data.shards import Dataset
from xunet.errors import InputError
from xunet.methods import estimator
from xunet.methods.method import Method, Stored, describe
from xunet.methods.xunet import objective
from xunet.methods.xunet.denoiser import Denoiser
from xunet.methods.xunet.sampling import wrap
from xunet.modules import builder
from xunet.training.task import Phase, Task, adam
from xunet.types import DIRECTIONS, Array, Pairs, Pixels, Tree

SHEET_PAIRS = 4


def _supervisor(config: ConfigDict, data: Dataset) -> Stored | None:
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
    data.require_crop(card.crop, path)
    for field, value in (("image_size", card.image_size), ("equalise", card.equalised)):
        if config.data[field] != value:
            raise InputError(
                f"{path} was trained with data.{field} = {value}, but this config has "
                f"{config.data[field]}. Train the estimator with the same."
            )
    if unread := [name for name in DIRECTIONS if name in terms and name not in card.ranges]:
        raise InputError(f"{path} never learnt the {unread[0]}. Set config.loss.{unread[0]}=0.")
    return supervisor


def _preview(card: Card, model: Denoiser, data: Dataset) -> Callable[[Tree], Pixels]:
    """Sheets of a few fixed pairs, of unseen people where there are any."""
    config, redirector = ConfigDict(card.config), wrap(card, model, {})
    count = min(SHEET_PAIRS, config.train.batch_size)
    try:
        frames = showcase.fixed_frames(redirector, data.split("val"), count, 0)
    except InputError:  # no such split, or no pairs in it
        frames = showcase.fixed_frames(redirector, data.split("train"), count, 0)
    steps = min(redirector.sampling().steps, config.train.sheet_steps)

    def preview(weights: Tree) -> Pixels:
        redirector.weights = devices.on_every_device(weights)
        return showcase.pairs_sheet(redirector, frames[0], frames[1], steps=steps)

    return preview


def task(config: ConfigDict, data: Mixture) -> Task:
    """Training on pairs of one subject."""
    supervisor = _supervisor(config, data.first)
    stream = functools.partial(
        data.stream,
        pairs.stream_pairs,
        config.train.batch_size,
        seed=config.seed,
        needs=config.model.controls,
        **config.data,
    )
    stream()  # refuses data that does not fit, before anything is written
    supervised_by = [supervisor.card.checksum, supervisor.card.lineage] if supervisor else []
    card = describe(config, data, config.model.controls, supervised_by)
    card.config["loss"]["estimator"] = ""  # exports are shared, and a path may name its owner
    model = Denoiser(config, nnx.Rngs(config.seed))
    loss = functools.partial(
        objective.loss,
        config=config,
        crop=data.crop,
        estimator=builder(supervisor.model) if supervisor else None,
    )
    in_reader = nnx.PathContains("reader")
    phases = [Phase("denoiser", nnx.Not(in_reader), adam(config.train), loss)]
    if config.model.reader:
        reading = functools.partial(_reader_loss, augment=config.train.augment)
        phases.append(Phase("reader", in_reader, adam(config.train), reading))
    return Task(
        card,
        model,
        phases,
        batches=lambda step: stream(start_step=step),
        epoch=sum(len(pairs.usable_rows(split, config.model.controls)) for split in data.splits),
        frozen=supervisor.weights if supervisor else None,
        preview=_preview(card, model, data.first),
    )


def _reader_loss(
    model: Denoiser, frozen: Tree, batch: Pairs, keys: Array, *, augment: bool
) -> tuple[Array, Tree]:
    return estimator.loss(model.reader, frozen, batch.source, keys, augment=augment)


METHOD = Method("xunet", Denoiser, task, wrap)
