"""Algorithm 4.1: the loss of one batch of pairs."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from ml_collections import ConfigDict

from xunet import geometry, randomness
from xunet.diffusion.predictions import PREDICTIONS
from xunet.diffusion.schedule import alpha_sigma, cosine_logsnr, diffuse
from xunet.images import to_unit
from xunet.losses import angular_losses, normalised
from xunet.methods import jitter
from xunet.methods.xunet.denoiser import Condition, Denoiser, condition_of, drop
from xunet.redirector import Request
from xunet.resampling import pixel_grid
from xunet.types import HEAD, Angles, Array, Images, Pairs, Tree

Reading = Callable[[Images], tuple[Angles, list[Array]]]

EYE_CENTRES = (-32.6, 32.6), (-30.0, -30.0)  # x and y in the head's frame, mm
EYE_REACH = 0.1, 0.06  # half the width and height of the weighted patch, in image widths


def eye_weights(head: Angles, size: int, weight: float) -> Array:
    """Pixel weights [size, size, 1] of a face crop: `weight` times heavier at the eyes, mean 1."""
    x, y = jnp.array(EYE_CENTRES)
    centres = jnp.stack(geometry.project(x, y, jnp.zeros(2), head, size), axis=-1)
    offsets = (pixel_grid(size)[:, :, None] - centres) / (size * jnp.array(EYE_REACH))
    weights = 1 + (weight - 1) * jnp.exp(-(jnp.sum(offsets**2, axis=-1) ** 2)).max(-1)
    return (weights / weights.mean())[..., None]


def _example(pairs: Pairs, keys: Array, augment: bool) -> tuple[Request, Images]:
    """The request and its answer. Augmentation treats both frames alike."""
    flip, colour = randomness.split(keys, 2)
    frames = [(to_unit(frame.pixels), frame.angles) for frame in pairs]
    if augment:
        frames = [jitter.mirror(jitter.recolour(x, colour), angles, flip) for x, angles in frames]
    (source, source_angles), (target, target_angles) = frames
    return Request(source, source_angles, target_angles), target


def _offset(condition: Condition, keys: Array, degrees: float) -> Condition:
    """Moves both frames' angles alike, so that only the turn between them can be trusted."""
    offset = jnp.radians(degrees) * randomness.normal(keys, (2, 2))
    return condition._replace(
        source_angles=condition.source_angles + offset,
        target_angles=condition.target_angles + offset,
    )


def _distance(difference: Array, norm: str) -> Array:
    """The square, or the size rounded off at zero, which blurs less where the target is unsure."""
    return difference**2 if norm == "l2" else jnp.sqrt(difference**2 + 1e-4)


def _estimator_terms(read: Reading, recovered: Images, target: Images) -> dict[str, Array]:
    """Eq. 4.10 and 4.11, and the distance between the estimator's features of the two."""
    (angles, features), (true_angles, true_features) = read(recovered), read(target)
    gaze, head = angular_losses(angles, true_angles, jnp.ones((len(target), 2), bool))
    layers = jnp.stack(
        [jnp.abs(a - b).mean() for a, b in zip(features, true_features, strict=True)]
    )
    return {"gaze": gaze, "head": head, "features": layers}


def loss(
    model: Denoiser,
    frozen: Tree,
    pairs: Pairs,
    keys: Array,
    *,
    config: ConfigDict,
    crop: str,
    estimator: Callable[[Tree], Any] | None = None,
) -> tuple[Array, dict[str, Array]]:
    """Eq. 4.6 alone or, given an estimator, Eq. 4.12 in the form of Eq. 5.4."""
    augment_keys, time_keys, noise_keys, *rest = randomness.split(keys, 6)
    request, x = _example(pairs, augment_keys, config.train.augment)
    logsnr = cosine_logsnr(randomness.uniform(time_keys), config.diffusion.shift)
    noise = randomness.normal(noise_keys, x.shape[1:])
    mask_keys, source_keys, dropout_keys = rest
    dropped = randomness.uniform(mask_keys) < config.diffusion.unconditional
    condition = drop(condition_of(request, config, crop), dropped, source_keys)
    if config.diffusion.pose_offset:
        condition = _offset(condition, randomness.fold(mask_keys, 1), config.diffusion.pose_offset)

    source = model.begin(condition, dropout_keys)
    output = model(diffuse(x, noise, logsnr), logsnr, condition, source, dropout_keys)
    right = PREDICTIONS[model.prediction].target(x - output.offset, noise, *alpha_sigma(logsnr))
    weights = jnp.ones(())
    if crop == "face" and config.loss.eye_weight != 1:
        weigh = jax.vmap(eye_weights, (0, None, None))
        weights = weigh(request.target_angles[:, HEAD], x.shape[1], config.loss.eye_weight)
    denoising = jnp.mean(weights * _distance(output.raw - right, config.loss.norm))

    total, terms = denoising, {}
    if estimator:
        terms = _estimator_terms(estimator(frozen).with_features, jnp.clip(output.x, -1, 1), x)
        others = (config.loss[name] * normalised(term).mean() for name, term in terms.items())
        total = normalised(denoising) + sum(others)
    if config.loss.fade:
        total += config.loss.fade * jnp.mean(output.fade**2)
    return total, {"loss": denoising} | {name: term.mean() for name, term in terms.items()}
