"""How the conditional and the unconditional x̂ are combined."""

import jax.numpy as jnp

from xunet.diffusion.schedule import alpha_sigma
from xunet.types import Array, Images

LIMIT = 0.05


def plain(conditional: Images, unconditional: Images, w: Array, logsnr: Array) -> Images:
    """Classifier-free guidance (Eq. 4.13). x̂ is linear in ε̂, so either may be combined."""
    return (1 + w) * conditional - w * unconditional


def limited(conditional: Images, unconditional: Images, w: Array, logsnr: Array) -> Images:
    """Eq. 4.13's push, levelling off at `LIMIT` · w · σ in each pixel."""
    limit = LIMIT * alpha_sigma(logsnr)[1]
    return conditional + w * limit * jnp.tanh((conditional - unconditional) / limit)


GUIDANCES = {"plain": plain, "limited": limited}
