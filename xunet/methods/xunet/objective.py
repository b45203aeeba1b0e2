"""Algorithm 4.1: the loss of one batch of pairs."""

import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
from ml_collections import ConfigDict

from xunet import geometry, randomness
from xunet.diffusion.predictions import PREDICTIONS
from xunet.diffusion.schedule import alpha_sigma, cosine_logsnr, diffuse
from xunet.images import to_unit
from xunet.losses import angular_losses, normalised
from xunet.methods import jitter
from xunet.methods.xunet.denoiser import Denoiser, conditions, drop
from xunet.redirector import Request
from xunet.resampling import pixel_grid
from xunet.types import HEAD, Angles, Array, Images, Pairs, Tree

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


def loss(
    model: Denoiser,
    frozen: Tree,
    pairs: Pairs,
    keys: Array,
    *,
    config: ConfigDict,
    crop: str,
    estimate: Callable[[Tree, Images], Angles] | None = None,
) -> tuple[Array, dict[str, Array]]:
    """Eq. 4.6 alone or, given an estimator, Eq. 4.12 in the form of Eq. 5.4."""
    augment_keys, time_keys, noise_keys, *rest = randomness.split(keys, 6)
    request, target = _example(pairs, augment_keys, config.train.augment)
    logsnr = cosine_logsnr(randomness.uniform(time_keys), config.diffusion.shift)
    noise = randomness.normal(noise_keys, target.shape[1:])
    mask_keys, source_keys, dropout_keys = rest
    condition, anchor = conditions(request, config, crop)
    dropped = randomness.uniform(mask_keys) < config.diffusion.unconditional
    condition = drop(condition, dropped, source_keys)

    x = anchor.encode(target)
    source = model.begin(condition, dropout_keys)
    output = model(diffuse(x, noise, logsnr), logsnr, condition, source, anchor, dropout_keys)
    right = PREDICTIONS[model.prediction].target(x - output.offset, noise, *alpha_sigma(logsnr))
    errors = (output.raw - right) ** 2
    if crop == "face" and not math.isclose(config.loss.eye_weight, 1):
        weigh = jax.vmap(eye_weights, (0, None, None))
        errors *= weigh(request.target_angles[:, HEAD], x.shape[1], config.loss.eye_weight)
    denoising = errors.mean()
    if estimate is None:
        return denoising, {"loss": denoising}

    recovered = jnp.clip(anchor.decode(output.x), -1, 1)
    counted = jnp.ones((len(x), 2), bool)
    gaze, head = angular_losses(estimate(frozen, recovered), estimate(frozen, target), counted)
    total = (
        normalised(denoising)
        + config.loss.gaze * normalised(gaze)
        + config.loss.head * normalised(head)
    )
    return total, {"loss": denoising, "gaze": gaze, "head": head}
