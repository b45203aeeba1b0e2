"""Losses shared by the methods. Each runs inside a training step, on one device's examples."""

from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import optax

from xunet.devices import AXIS
from xunet.geometry import angular_error
from xunet.types import Angles, Array, Images


def angular_losses(read: Angles, wanted: Angles, counted: Array) -> Array:
    """Mean gaze and head error in degrees, [2], over the `counted` [B, 2] (Eq. 4.10, 4.11).

    The divisor is global, so that the mean over devices is the mean over the whole batch.
    """
    errors = jnp.degrees(angular_error(read, wanted)) * counted
    share = jax.lax.pmean(jnp.mean(counted, axis=0, dtype=jnp.float32), AXIS)
    return errors.mean(0) / jnp.maximum(share, 1e-9)


def estimator_terms(
    read: Callable[[Images], tuple[Angles, list[Array]]],
    made: Images,
    target: Images,
    bent: Sequence[Images] = (),
) -> tuple[dict[str, Array], list[Array]]:
    """Eq. 4.10 and 4.11, and the differences between the estimator's features of the two.

    The features are those of the two in `bent`, if they are given.
    """
    (angles, features), (true_angles, true_features) = read(made), read(target)
    if bent:
        features, true_features = (read(images)[1] for images in bent)
    gaze, head = angular_losses(angles, true_angles, jnp.ones((len(target), 2), bool))
    differences = [a - b for a, b in zip(features, true_features, strict=True)]
    return {"gaze": gaze, "head": head}, differences


def cosine_distance(a: Array, b: Array) -> Array:
    """The mean of 1 - cosine, between vectors along the last axis."""
    return optax.cosine_distance(a, b, epsilon=1e-8).mean()


def _contrast(images: Images) -> Array:
    """How steep the brightness is at each pixel."""
    slopes = jnp.stack(jnp.gradient(images.mean(-1), axis=(1, 2)))
    return jnp.sqrt(jnp.sum(slopes**2, axis=0) + 1e-5)


def erased(original: Images, made: Images) -> Array:
    """The share of the contrast of `original` that `made` lacks. New edges make up for none."""
    had = jax.lax.stop_gradient(_contrast(original))
    return jax.nn.relu(had - _contrast(made)).mean() / jax.lax.pmean(had.mean(), AXIS)


def normalised(loss: Array) -> Array:
    """A term of Eq. 5.4: the loss over its own value on the whole batch, held constant."""
    return loss / jnp.maximum(jax.lax.pmean(jax.lax.stop_gradient(loss), AXIS), 1e-9)
