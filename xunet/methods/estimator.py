"""Gaze and head estimators: the thesis's two (tables 5.1 and 5.2), and two for a CPU."""

import functools
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx
from ml_collections import ConfigDict

from xunet import randomness
from xunet.card import Card
from xunet.data.mixture import Mixture
from xunet.devices import AXIS
from xunet.errors import InputError
from xunet.estimator import Estimator
from xunet.images import to_unit
from xunet.losses import angular_losses
from xunet.methods import jitter
from xunet.methods.glasses import with_glasses
from xunet.methods.method import Importer, Method, describe, frame_task, imported
from xunet.modules import builder
from xunet.perception.convert import Arrays
from xunet.perception.resnet import ResNetEstimator
from xunet.perception.small import SmallEstimator
from xunet.perception.vgg import VggEstimator
from xunet.perception.weights import estimator_from_arrays, load_imagenet
from xunet.training.optimisers import configured
from xunet.training.task import Phase, Task
from xunet.types import DIRECTIONS, GAZE, HEAD, Array, Frames, Tree


def build(config: ConfigDict, rngs: nnx.Rngs) -> VggEstimator | ResNetEstimator | SmallEstimator:
    """The network, with random weights."""
    match config.model.network:
        case "vgg16":
            return VggEstimator(rngs=rngs)
        case "vgg16_ffhq":
            return VggEstimator(grid=2, rngs=rngs)
        case "resnet50" | "resnet18" as network:
            return ResNetEstimator(network, rngs=rngs)
        case "small" if "width" in config.model:
            return SmallEstimator(config.data.image_size, config.model.width, rngs=rngs)
    raise InputError(
        "config.model.network must be vgg16, vgg16_ffhq, resnet50, resnet18, or small with a width."
    )


def loss(
    model: Any,
    frozen: Tree,
    frames: Frames,
    keys: Array,
    *,
    augment: bool,
    distort: bool = False,
    glasses: float = 0.0,
) -> tuple[Array, dict[str, Array]]:
    """Gaze error plus head error, in degrees, over the labels that are known."""
    images, angles = to_unit(frames.pixels), frames.angles
    if glasses:
        images = with_glasses(images, randomness.fold(keys, 4), glasses)
    if distort:
        images = jitter.distort(images, randomness.fold(keys, 3))
    if augment:
        flip, colour, degrade = randomness.split(keys, 3)
        images, angles = jitter.mirror(images, angles, flip)
        images = jitter.degrade(jitter.recolour(images, colour), degrade)
    read = model(images, AXIS)
    gaze, head = angular_losses(read, angles, frames.known)
    # Each label weighs the same. A few head labels at full weight would drown the gaze in noise.
    shares = jax.lax.pmean(frames.known.mean(0), AXIS)
    # The errors repeat with each full turn, so they cannot bring back a reading that overflows.
    overflow = jnp.degrees(nnx.relu(jnp.abs(read) - jnp.pi)).mean()
    total = shares[GAZE] * gaze + shares[HEAD] * head + overflow
    return total, {"loss": total, "gaze": gaze, "head": head}


def task(config: ConfigDict, data: Mixture) -> Task:
    """Training on single labelled images."""
    card = describe(config, data, DIRECTIONS)
    if not card.ranges:
        raise InputError(
            f"{data.first.path} has no gaze or head labels to learn from. Use other data."
        )
    model = build(config, nnx.Rngs(config.seed))
    if not isinstance(model, SmallEstimator) and config.model.imagenet:
        load_imagenet(model)
    variety = {name: config.train[name] for name in ("augment", "distort", "glasses")}
    reading = functools.partial(loss, **variety)
    phase = Phase("estimator", nnx.Param, configured(config.train), reading)
    return frame_task(config, data, card, model, phase)


def wrap(card: Card, model: nnx.Module, weights: Tree) -> Estimator:
    """The trained network, ready to use."""
    make = builder(model)
    return Estimator(card, weights, lambda weights, images: make(weights)(images))


def convert(arrays: Arrays, source: Path) -> tuple[Card, nnx.Module]:
    """One of ST-ED's estimators, which learnt from GazeCapture."""
    network, model = estimator_from_arrays(arrays, source)
    config = {"method": METHOD.name, "model": {"network": network}}
    return imported(config, "ST-ED", "face", equalised=True, directions=DIRECTIONS), model


METHOD = Method("estimator", build, task, wrap, Importer(("vgg16.", "resnet50."), convert))
