"""Algorithm 4.1: the loss of one batch of pairs."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from ml_collections import ConfigDict

from xunet import geometry, randomness
from xunet.diffusion.predictions import PREDICTIONS
from xunet.diffusion.schedule import alpha_sigma, cosine_logsnr, diffuse
from xunet.losses import erased, estimator_terms, normalised
from xunet.methods import jitter
from xunet.methods.pair_task import example
from xunet.methods.xunet.denoiser import Denoiser, condition_of, drop
from xunet.methods.xunet.registration import matched
from xunet.perception.deca import SHAPE
from xunet.resampling import pixel_grid
from xunet.types import HEAD, Angles, Array, Images, Pairs, Tree

EYE_CENTRES = (-32.6, 32.6), (-30.0, -30.0)  # x and y in the head's frame, mm
EYE_PATCH = 0.1, 0.06  # half the width and height of the weighted patch, in image widths
COSTS = "fade", "blend", "late_blend", "late_erasure"  # weighed against a pixel loss of 1


def eye_weights(head: Angles, size: int, weight: float) -> Array:
    """Pixel weights [size, size, 1] of a face crop: `weight` times heavier at the eyes, mean 1."""
    x, y = jnp.array(EYE_CENTRES)
    centres = jnp.stack(geometry.project(x, y, jnp.zeros(2), head, size), axis=-1)
    offsets = (pixel_grid(size)[:, :, None] - centres) / (size * jnp.array(EYE_PATCH))
    weights = 1 + (weight - 1) * jnp.exp(-(jnp.sum(offsets**2, axis=-1) ** 2)).max(-1)
    return (weights / weights.mean())[..., None]


def _distance(difference: Array, norm: str) -> Array:
    """The square, or the size rounded off at zero, which blurs less where the target is unsure."""
    return difference**2 if norm == "l2" else jnp.sqrt(difference**2 + 1e-4)


def _jittered(images: Images, keys: Array) -> Images:
    """A faint pattern that fools the estimator does not survive this, and a real turn does."""
    distort, degrade = randomness.split(keys, 2)
    return jitter.degrade(jitter.distort(images, distort), degrade)


def _frozen_terms(
    networks: dict[str, Any],
    recovered: Images,
    target: Images,
    bent: Sequence[Images],
    crop: str,
    keys: Array | None = None,
) -> dict[str, Array]:
    """What frozen networks see between x̂ and x: Eq. 4.10 and 4.11, features, and section 6.4.2.

    With `keys`, the estimator reads the angles of both through the same jitter.
    """
    terms: dict[str, Array] = {}
    if estimator := networks.get("estimator"):
        made, real = (x if keys is None else _jittered(x, keys) for x in (recovered, target))
        terms, differences = estimator_terms(estimator.with_features, made, real, bent)
        terms["features"] = jnp.stack([jnp.abs(layer).mean() for layer in differences])
    if arcface := networks.get("arcface"):
        terms["identity"] = arcface.distance(recovered, target, crop).mean()
    if deca := networks.get("deca"):
        terms["shape"] = jnp.mean((deca(recovered) - deca(target))[:, SHAPE] ** 2)
    return terms


def loss(
    model: Denoiser,
    frozen: Tree,
    pairs: Pairs,
    keys: Array,
    *,
    step: Array,
    config: ConfigDict,
    crop: str,
    supervisors: Callable[[Tree], dict[str, Any]],
) -> tuple[Array, dict[str, Array]]:
    """Eq. 4.6 alone or, given frozen networks, Eq. 4.12 in the form of Eq. 5.4."""
    augment_keys, time_keys, noise_keys, *rest = randomness.split(keys, 6)
    request, x = example(pairs, augment_keys, config.train.augment)
    logsnr = cosine_logsnr(randomness.uniform(time_keys), config.diffusion.shift)
    noise = randomness.normal(noise_keys, x.shape[1:])
    mask_keys, source_keys, dropout_keys = rest
    dropped = randomness.uniform(mask_keys) < config.diffusion.unconditional
    condition = drop(condition_of(request, config, crop), dropped, source_keys)

    source = model.begin(condition, dropout_keys)
    output = model(diffuse(x, noise, logsnr), logsnr, condition, source, dropout_keys)
    weights = jnp.ones(())
    if crop == "face" and config.loss.eye_weight != 1:
        weigh = jax.vmap(eye_weights, (0, None, None))
        weights = weigh(request.target_angles[:, HEAD], x.shape[1], config.loss.eye_weight)
    right = PREDICTIONS[model.prediction].target(x - output.offset, noise, *alpha_sigma(logsnr))
    error, bent = output.raw - right, []
    if config.loss.slack:
        made, target = matched(output.x, x, config.loss.slack, randomness.fold(time_keys, 1))
        error, bent = made - target, [jnp.clip(made, -1, 1), target]
    denoising = jnp.mean(weights * _distance(error, config.loss.norm))

    total = denoising
    shaking = randomness.fold(time_keys, 2) if config.loss.jitter else None
    terms = _frozen_terms(supervisors(frozen), jnp.clip(output.x, -1, 1), x, bent, crop, shaking)
    if terms or any(config.loss[name] for name in COSTS):
        others = (config.loss[name] * normalised(term).mean() for name, term in terms.items())
        total = normalised(denoising) + sum(others)
    late = step >= config.loss.late_from
    blending = config.loss.blend + config.loss.late_blend * late
    total += config.loss.fade * jnp.mean(output.fade**2) + blending * output.blend.mean()
    if config.loss.late_erasure:
        total += config.loss.late_erasure * late * erased(output.moved, output.x)
    return total, {"loss": denoising} | {name: term.mean() for name, term in terms.items()}
