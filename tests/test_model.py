import math
import types

import jax
import numpy as np
import pytest
from flax import nnx
from helpers import random_weights, tiny
from plain_xunet import PlainXUNet

from xunet import configs, devices, randomness
from xunet.methods.xunet.denoiser import Denoiser, condition_of, drop
from xunet.model.blocks import Residual
from xunet.model.sizes import Sizes
from xunet.modules import builder, weights_of
from xunet.request import Request

KEYS = np.arange(2)


def inputs(size, seed=0):
    rng = np.random.default_rng(seed)
    source, z = np.float32(rng.uniform(-1, 1, (2, 2, size, size, 3)))
    return Request(source, *np.float32(rng.uniform(-0.5, 0.5, (2, 2, 2, 2)))), z


def network(config):
    """(request, z, logsnr, dropped) -> (the output, the source as the network saw it)."""
    abstract, weights = random_weights(lambda rngs: Denoiser(config, rngs))

    @jax.jit
    def run(weights, request, z, logsnr, dropped):
        model = builder(abstract)(weights)
        condition = condition_of(request, config, "face")
        condition = drop(condition, dropped, randomness.example_keys(jax.random.key(0), KEYS))
        return model(z, logsnr, condition, model.begin(condition)), condition.source

    return weights, lambda *arguments: run(weights, *arguments)


def test_the_network_is_the_plain_two_frame_xunet():
    config = tiny(
        "thesis",
        data__image_size=8,
        model__patch=1,
        model__multipliers="1,2,3",
        model__attention_levels="1,2",
        model__heads=2,
    )
    (weights, run), (request, z) = network(config), inputs(8)
    logsnr, dropped = np.float32([1.5, -3]), np.array([False, True])
    output, source = run(request, z, logsnr, dropped)
    expected = PlainXUNet(weights, config.model)(
        np.stack([source, z], 1),
        np.stack([[20, -20], logsnr], 1),
        np.stack([request.source_angles[:, 0], request.target_angles[:, 0]], 1),
        ~dropped,
    )
    assert all(np.all(array != 0) for array in weights.values())
    assert expected.std() > 0.1
    np.testing.assert_allclose(output.raw, expected, atol=2e-4)
    np.testing.assert_array_equal(source[0], request.source[0])
    assert source[1].std() == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("name, dtype", [("thesis", "float32"), ("face", "bfloat16")])
def test_a_dropped_condition_tells_the_network_nothing(name, dtype):
    _, run = network(tiny(name, model__dtype=dtype))
    (request, z), (other, _) = inputs(16), inputs(16, seed=1)
    a, b = (run(r, z, np.zeros(2), np.array([False, True]))[0].x for r in (request, other))
    assert a.dtype == np.float32
    assert np.abs(a[0] - b[0]).mean() > 0.01
    np.testing.assert_array_equal(a[1], b[1])


@pytest.mark.parametrize("channels, with_rays", [(128, 133_316_515), (256, 461_661_731)])
def test_the_network_with_rays_has_3dims_parameter_count(channels, with_rays):
    config = configs.load("3dim")
    config.model.channels = channels
    model = nnx.eval_shape(lambda: Denoiser(config, nnx.Rngs(0)))
    assert sum(math.prod(x.shape) for x in weights_of(model).values()) == with_rays


def test_dropout_follows_each_examples_own_key():
    sizes = Sizes(8, 1, 4, (1,), 1, 8, (0,), 1, 2, dropout=0.5)
    abstract, weights = random_weights(lambda rngs: Residual(4, 4, sizes, rngs))
    block = jax.jit(lambda h, keys: builder(abstract)(weights)(h, np.ones((1, 1, 1, 8)), keys))
    h = np.random.default_rng(0).normal(size=(1, 8, 8, 4)).repeat(3, 0)
    a, b, c = block(h, randomness.example_keys(jax.random.key(0), np.array([5, 6, 5])))
    np.testing.assert_allclose(a, c, atol=1e-6)
    assert np.abs(a - b).mean() > 0.05


@pytest.mark.parametrize("card, expected", [("7.0", "float32"), ("9.0", "bfloat16")])
def test_bfloat16_is_used_on_the_cards_that_have_it(card, expected, monkeypatch):
    assert devices.activation_dtype("auto") == "float32"
    gpu = types.SimpleNamespace(platform="gpu", compute_capability=card)
    monkeypatch.setattr(jax, "local_devices", lambda: [gpu])
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    found = map(devices.activation_dtype, ("auto", "bfloat16", "float32"))
    assert list(found) == [expected, expected, "float32"]
