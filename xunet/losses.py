"""Losses shared by the methods. Each runs inside a training step, on one device's examples."""

import jax
import jax.numpy as jnp

from xunet.devices import AXIS
from xunet.geometry import angular_error
from xunet.types import Angles, Array


def angular_losses(read: Angles, wanted: Angles, counted: Array) -> Array:
    """Mean gaze and head error in degrees, [2], over the `counted` [B, 2] (Eq. 4.10, 4.11).

    The divisor is global, so that the mean over devices is the mean over the whole batch.
    """
    errors = jnp.degrees(angular_error(read, wanted)) * counted
    share = jax.lax.pmean(jnp.mean(counted, axis=0, dtype=jnp.float32), AXIS)
    return errors.mean(0) / jnp.maximum(share, 1e-9)


def normalised(loss: Array) -> Array:
    """A term of Eq. 5.4: the loss over its own value on the whole batch, held constant."""
    return loss / jnp.maximum(jax.lax.pmean(jax.lax.stop_gradient(loss), AXIS), 1e-9)
