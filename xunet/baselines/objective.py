"""The losses of all baselines. Each term is weighted by the field of its name in `config.loss`."""

import functools
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from flax import nnx
from ml_collections import ConfigDict

from xunet.baselines.baseline import Baseline, Terms
from xunet.geometry import angular_error
from xunet.losses import estimator_terms
from xunet.request import Request
from xunet.types import Angles, Array, Images, Tree


def label_error(a: Angles, b: Angles) -> Array:
    """The mean gaze error plus the mean head error, in degrees."""
    return jnp.degrees(angular_error(a, b)).sum(-1).mean()


def picture_terms(made: Images, target: Images, frozen: dict[str, Any], norm: str) -> Terms:
    """How far a picture is from its target: in pixels, and to each frozen network that compares."""
    gap = jnp.abs(made - target)
    terms: Terms = {"pixels": jnp.mean(gap if norm == "l1" else gap**2)}
    if estimator := frozen.get("estimator"):
        read = functools.partial(estimator.with_features, early=True)
        angles, differences = estimator_terms(read, made, target)
        terms |= angles | {"features": sum(jnp.mean(layer**2) for layer in differences)}
    if lpips := frozen.get("lpips"):
        terms["lpips"] = lpips(made, target).mean()
    return terms


def weighted(terms: Terms, weights: ConfigDict) -> tuple[Array, Terms]:
    """The total, and the scalars to log."""
    total = sum(weights[name] * term for name, term in terms.items())
    return total, terms | {"loss": terms["pixels"]}


class Objective:
    """The losses of the two phases. Both make the same picture, which XLA computes once."""

    def __init__(
        self, config: ConfigDict, crop: str, supervisors: Callable[[Tree], dict[str, Any]]
    ) -> None:
        self.config, self.crop, self.supervisors = config, crop, supervisors

    def critic(
        self, model: Baseline, frozen: Tree, batch: tuple[Request, Images], keys: Array
    ) -> tuple[Array, Terms]:
        """Of the critic."""
        _, shown, _ = model.attempt(*batch, keys, self.supervisors(frozen))
        loss = model.critic_loss(shown, batch[1], keys)
        return loss, {"entropy": loss}

    def generator(
        self, model: Baseline, frozen: Tree, batch: tuple[Request, Images], keys: Array, step: Array
    ) -> tuple[Array, Terms]:
        """Of all else that trains."""
        (request, target), weights, networks = batch, self.config.loss, self.supervisors(frozen)
        made, shown, terms = model.attempt(request, target, keys, networks)
        terms |= picture_terms(made, target, networks, weights.norm)
        if arcface := networks.get("arcface"):
            terms["identity"] = arcface.distance(made, request.source, self.crop).mean()
        if weights.adversarial:
            ramp = jnp.minimum(1, step / weights.ramp_steps) if weights.ramp_steps else 1
            terms["adversarial"] = ramp * nnx.softplus(model.suspicion(shown)).mean()
        return weighted(terms, weights)
