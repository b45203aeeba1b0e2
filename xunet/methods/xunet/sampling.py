"""Algorithm 4.2, and the `Redirector` around it."""

import jax
import jax.numpy as jnp
from ml_collections import ConfigDict

from xunet.card import Card
from xunet.diffusion.guidance import GUIDANCES
from xunet.diffusion.samplers import SAMPLERS, sample
from xunet.estimator import Estimator
from xunet.methods.xunet.denoiser import Denoiser, condition_of, drop
from xunet.modules import builder
from xunet.redirector import Redirector, Request, Sampling
from xunet.types import Array, Images, Tree


def generate(
    model: Denoiser, config: ConfigDict, crop: str, request: Request, keys: Array, how: Sampling
) -> Images:
    """Samples the targets. With w = 0 the unconditional branch is not run."""
    condition = condition_of(request, config, crop)
    source = model.begin(condition)

    def denoise(z: Images, logsnr: Array, keys: Array) -> Images:
        levels = jnp.full(len(z), logsnr)

        def branch(index: Array, guess: Images) -> Images:
            """The conditional x̂, then the guided one. As a loop, the network compiles once."""
            guiding = index == 1
            given = drop(condition, jnp.full(len(z), guiding), keys)
            begun = jax.lax.cond(guiding, lambda: model.begin(given), lambda: source)
            x = model(z, levels, given, begun).x
            return jnp.where(guiding, GUIDANCES[how.guidance](guess, x, how.w), x)

        return jnp.clip(jax.lax.fori_loop(0, 1 + (how.w != 0), branch, z), -1, 1)

    shape = request.source.shape[1:]
    return sample(denoise, shape, keys, how.sampler, how.steps, config.diffusion.shift)


def wrap(card: Card, model: Denoiser, weights: Tree) -> Redirector:
    """The trained network, ready to use."""
    config, make = ConfigDict(card.config), builder(model)
    reader = None
    if config.model.reader:
        reader = Estimator(card, weights, lambda weights, images: make(weights).reader(images))
    return Redirector(
        card,
        weights,
        lambda weights, *arguments: generate(make(weights), config, card.crop, *arguments),
        {"sampler": SAMPLERS, "guidance": GUIDANCES},
        reader,
    )
