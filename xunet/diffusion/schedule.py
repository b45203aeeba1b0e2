"""The forward process. λ, the log signal-to-noise ratio, is called `logsnr`."""

import math

import jax
import jax.numpy as jnp

from xunet.types import Array, Images

LOGSNR_MAX = 20.0
LOGSNR_MIN = -20.0


def cosine_logsnr(t: Array, shift: float = 0.0) -> Array:
    """λ at time t, falling from +20 at 0 to -20 at 1 (Eq. 5.1 to 5.3, with the θs in order).

    `shift` moves all but the two ends; a negative one spends more time at high noise. The tangent
    is written as a ratio of sines, each measured from its own end, to stay exact in float32.
    """
    start = math.atan(math.exp(-(LOGSNR_MAX - shift) / 2))
    short = math.atan(math.exp((LOGSNR_MIN - shift) / 2))
    span = math.pi / 2 - short - start
    return shift - 2 * jnp.log(jnp.sin(start + t * span) / jnp.sin(short + (1 - t) * span))


def alpha_sigma(logsnr: Array) -> tuple[Array, Array]:
    """α = √sigmoid(λ) and σ = √sigmoid(-λ), shaped to multiply images."""
    logsnr = jnp.asarray(logsnr)[..., None, None, None]
    return jnp.sqrt(jax.nn.sigmoid(logsnr)), jnp.sqrt(jax.nn.sigmoid(-logsnr))


def diffuse(x: Images, noise: Images, logsnr: Array) -> Images:
    """z = α x + σ ε (Eq. 4.5)."""
    alpha, sigma = alpha_sigma(logsnr)
    return alpha * x + sigma * noise
