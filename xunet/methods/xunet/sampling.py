"""Algorithm 4.2, and the `Redirector` around it."""

import jax
import jax.numpy as jnp
from ml_collections import ConfigDict

from xunet import randomness
from xunet.card import Card
from xunet.diffusion.guidance import GUIDANCES
from xunet.diffusion.samplers import SAMPLERS, sample
from xunet.errors import InputError
from xunet.estimator import Estimator
from xunet.geometry import eye_turns
from xunet.methods.xunet.denoiser import Condition, Denoiser, condition_of, drop
from xunet.model.trunk import Stream
from xunet.modules import builder
from xunet.redirector import Redirector
from xunet.request import Request, Sampling
from xunet.types import HEAD, Array, Images, Tree


def _any_view(request: Request, keys: Array) -> Request:
    """3DiM's stochastic conditioning: each step draws its source afresh."""
    views = request.views
    drawn = jax.vmap(lambda key: jax.random.randint(key, (), 0, len(views.source)))(keys)
    view = jax.tree.map(lambda x: x[drawn], views)
    if view.cameras is not None:
        view = view._replace(cameras=view.cameras.at[:, 1].set(request.cameras[:, 1]))
    return view._replace(target_angles=request.target_angles)


def exaggerated(condition: Condition, eye: float, head: float) -> Condition:
    """Both frames' angles moved apart, since a network that is unsure turns too little."""
    source, target = condition.source_angles, condition.target_angles
    of_head = head * (target - source)[:, HEAD]
    half = jnp.stack([of_head + eye * eye_turns(source, target), of_head], 1) / 2
    return condition._replace(source_angles=source - half, target_angles=target + half)


def generate(
    model: Denoiser, config: ConfigDict, crop: str, request: Request, keys: Array, how: Sampling
) -> Images:
    """Samples the targets. With w = 0 the unconditional branch is not run."""
    if config.model.pose == "rays" and any(how.overshoot):
        raise InputError("A model of rays is told no angles to overshoot. Give --overshoot=0,0.")

    def prepared(request: Request) -> tuple[Condition, Stream]:
        condition = exaggerated(condition_of(request, config, crop), *how.overshoot)
        return condition, model.begin(condition)

    fixed = None if request.views else prepared(request)

    def denoise(z: Images, logsnr: Array, keys: Array) -> Images:
        levels = jnp.full(len(z), logsnr)
        condition, source = fixed or prepared(_any_view(request, randomness.fold(keys, 0)))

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
        (lambda weights, images: make(weights).deca(images)) if model.deca else None,
    )
