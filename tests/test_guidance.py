"""The compiled sampler's two branches, against Eq. 4.13 written out."""

import jax
import jax.numpy as jnp
import numpy as np
from helpers import random_weights, tiny

from xunet import randomness
from xunet.methods.xunet import sampling
from xunet.methods.xunet.denoiser import Denoiser, condition_of, drop
from xunet.modules import builder
from xunet.request import Request, Sampling


def test_guidance_is_eq_4_13(monkeypatch):
    config, rng = tiny("columbia"), np.random.default_rng(0)
    model, weights = random_weights(lambda rngs: Denoiser(config, rngs))
    model = builder(model)(weights)
    z, source = np.float32(rng.normal(0, 0.5, (2, 2, 16, 16, 3)))
    request = Request(source, *np.float32(rng.normal(0, 0.2, (2, 2, 2, 2))))
    keys = randomness.example_keys(jax.random.key(0), jnp.arange(2))
    monkeypatch.setattr(sampling, "sample", lambda denoise, *_: denoise(z, 0.5, keys))
    guided = jax.jit(lambda how: sampling.generate(model, config, "eye", request, keys, how))

    @jax.jit
    def branch(dropped):
        condition = drop(condition_of(request, config, "eye"), jnp.full(2, dropped), keys)
        return model(z, jnp.full(2, 0.5), condition, model.begin(condition)).x

    for w in (0.0, 0.5):
        expected = np.clip((1 + w) * branch(False) - w * branch(True), -1, 1)
        assert (abs(expected) < 1).mean() > 0.2
        np.testing.assert_allclose(guided(Sampling("ddim", "plain", 1, w)), expected, atol=1e-4)
