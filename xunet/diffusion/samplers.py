"""The reverse process (Algorithm 4.2), as one compiled loop."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp

from xunet import randomness
from xunet.diffusion.schedule import alpha_sigma, cosine_logsnr
from xunet.types import Array, Images


class Estimate(NamedTuple):
    """x̂, and the noise level at which it was made."""

    x: Images
    logsnr: Array


def ancestral(z: Images, now: Estimate, before: Estimate, logsnr: Array, keys: Array) -> Images:
    """A draw from q(z_s | z_t, x̂): Eq. 4.15 to 4.19, in their right forms."""
    alpha_t, _ = alpha_sigma(now.logsnr)
    alpha_s, sigma_s = alpha_sigma(logsnr)
    c = -jnp.expm1(now.logsnr - logsnr)
    mean = alpha_s * (jnp.exp(now.logsnr - logsnr) * z / alpha_t + c * now.x)
    return mean + jnp.sqrt(c) * sigma_s * randomness.normal(keys, z.shape[1:])


def ddim(z: Images, now: Estimate, before: Estimate, logsnr: Array, keys: Array) -> Images:
    """The deterministic step, which keeps the noise that z and x̂ imply."""
    alpha_t, sigma_t = alpha_sigma(now.logsnr)
    alpha_s, sigma_s = alpha_sigma(logsnr)
    return alpha_s * now.x + sigma_s * (z - alpha_t * now.x) / sigma_t


def dpmpp_2m(z: Images, now: Estimate, before: Estimate, logsnr: Array, keys: Array) -> Images:
    """DPM-Solver++(2M): DDIM with x̂ extrapolated to the middle of the step."""
    slope = (now.x - before.x) / (now.logsnr - before.logsnr)
    middle = now.x + slope * (logsnr - now.logsnr) / 2
    return ddim(z, now._replace(x=middle), before, logsnr, keys)


SAMPLERS = {"ancestral": ancestral, "ddim": ddim, "dpmpp_2m": dpmpp_2m}


def sample(
    denoise: Callable[[Images, Array, Array], Images],
    shape: tuple[int, ...],
    keys: Array,
    sampler: str,
    steps: Array,
    shift: float = 0.0,
) -> Images:
    """Images [B, *shape] from noise, given x̂ = `denoise(z, λ, keys)`. `steps` may be traced."""
    start_keys, denoise_keys, step_keys = randomness.split(keys, 3)

    def step(i: Array, carry: tuple[Images, Estimate]) -> tuple[Images, Estimate]:
        z, before = carry
        logsnr_t = cosine_logsnr((steps - i) / steps, shift)
        logsnr_s = cosine_logsnr((steps - i - 1) / steps, shift)
        now = Estimate(denoise(z, logsnr_t, randomness.fold(denoise_keys, i)), logsnr_t)
        return SAMPLERS[sampler](z, now, before, logsnr_s, randomness.fold(step_keys, i)), now

    z = randomness.normal(start_keys, shape)
    nothing = Estimate(jnp.zeros_like(z), jnp.float32(-jnp.inf))  # so the first slope is zero
    _, last = jax.lax.fori_loop(0, steps, step, (z, nothing))
    return last.x
