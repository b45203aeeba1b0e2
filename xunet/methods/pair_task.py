"""What every method that learns from pairs shares: its batches, its card and its sheets."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
from flax import nnx
from ml_collections import ConfigDict

from xunet import devices, randomness, showcase
from xunet.card import Card
from xunet.data import pairs
from xunet.data.mixture import Mixture
from xunet.data.shards import Dataset
from xunet.errors import InputError
from xunet.images import to_unit
from xunet.methods import jitter
from xunet.methods.method import describe
from xunet.methods.supervisors import Supervisors
from xunet.redirector import Redirector
from xunet.request import Request
from xunet.training.task import Phase, Task
from xunet.types import Array, Images, Pairs, Pixels, Tree

SHEET_PAIRS = 4


def example(batch: Pairs, keys: Array, augment: bool) -> tuple[Request, Images]:
    """The request and its answer. Augmentation treats both frames alike."""
    flip, colour = randomness.split(keys, 2)
    frames = [(to_unit(frame.pixels), frame.angles) for frame in batch]
    if augment:
        frames = [jitter.mirror(jitter.recolour(x, colour), angles, flip) for x, angles in frames]
    (source, source_angles), (target, target_angles) = frames
    cameras = None if batch.source.camera is None else jnp.stack([f.camera for f in batch], 1)
    turned = jnp.ones((len(source), 2), bool)
    return Request(source, source_angles, target_angles, turned, batch.source.code, cameras), target


def pair_task(
    config: ConfigDict,
    data: Mixture,
    model: nnx.Module,
    phases: Sequence[Phase],
    supervisors: Supervisors,
    wrap: Callable[[Card, Any, Tree], Redirector],
    controls: Sequence[str],
    extras: Sequence[str] = (),
) -> Task:
    """Training on pairs of one subject that have the angles in `controls`, and the `extras`."""
    if extras and config.train.augment:
        raise InputError(
            f"Augmentation would not fit the stored {extras[0]}. Set config.train.augment=False."
        )
    stream = functools.partial(
        data.stream,
        pairs.stream_pairs,
        config.train.batch_size,
        seed=config.seed,
        needs=controls,
        extras=extras,
        **config.data,
    )
    stream()  # refuses data that does not fit, before anything is written
    card = describe(config, data, controls, supervisors.cards)
    if made_by := {name: data.first.extras[name] for name in extras}:
        card = dataclasses.replace(card, trained_on=card.trained_on | {"extras": made_by})
    return Task(
        card,
        model,
        phases,
        batches=lambda step: stream(start_step=step),
        epoch=sum(len(pairs.usable_rows(split, controls)) for split in data.splits),
        frozen=supervisors.weights,
        preview=_preview(wrap(card, model, {}), config.train, data.first),
    )


def _preview(redirector: Redirector, train: ConfigDict, data: Dataset) -> Callable[[Tree], Pixels]:
    """Sheets of a few fixed pairs, of unseen people where there are any."""
    count = min(SHEET_PAIRS, train.batch_size)
    try:
        frames = showcase.fixed_frames(redirector, data.split("val"), count, 0)
    except InputError:  # no such split, or no pairs in it
        frames = showcase.fixed_frames(redirector, data.split("train"), count, 0)
    steps = min(redirector.sampling().steps, train.sheet_steps)

    def preview(weights: Tree) -> Pixels:
        redirector.weights = devices.on_every_device(weights)
        return showcase.pairs_sheet(redirector, frames[0], frames[1], steps=steps)

    return preview
