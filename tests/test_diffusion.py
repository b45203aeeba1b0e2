import functools

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xunet import randomness
from xunet.diffusion.guidance import detail, plain
from xunet.diffusion.predictions import PREDICTIONS
from xunet.diffusion.samplers import sample
from xunet.diffusion.schedule import alpha_sigma, cosine_logsnr, diffuse

MEAN, DEVIATION = 0.3, 0.3


def exact_denoiser(z, logsnr, keys):
    alpha, sigma = alpha_sigma(logsnr)
    return MEAN + alpha * DEVIATION**2 * (z - alpha * MEAN) / ((alpha * DEVIATION) ** 2 + sigma**2)


@functools.partial(jax.jit, static_argnums=0)
def draw(sampler, steps):
    keys = randomness.example_keys(jax.random.key(0), np.arange(16))
    return sample(exact_denoiser, (32, 32, 3), keys, sampler, steps)


@pytest.mark.parametrize(
    "sampler, deviation", [("ancestral", 0.286), ("ddim", 0.295), ("dpmpp_2m", 0.3)]
)
def test_the_exact_denoiser_gives_the_datas_distribution(sampler, deviation):
    x = draw(sampler, 128)
    assert x.mean() == pytest.approx(MEAN, abs=0.005)
    assert x.std() == pytest.approx(deviation, abs=0.004)


def test_one_step_gives_the_mean():
    for sampler in ("ancestral", "ddim", "dpmpp_2m"):
        np.testing.assert_allclose(draw(sampler, 1), MEAN, atol=1e-4)


def test_the_second_order_solver_is_nearer_the_limit_than_ddim():
    limit = draw("ddim", 2000)
    first, second = (np.abs(draw(name, 32) - limit).mean() for name in ("ddim", "dpmpp_2m"))
    assert second < first / 2


def test_the_schedule_is_the_cosine_one():
    t = np.linspace(0, 1, 101)
    start = np.arctan(np.exp(-10))
    expected = -2 * np.log(np.tan(t * (np.arctan(np.exp(10)) - start) + start))
    np.testing.assert_allclose(cosine_logsnr(np.float32(t)), expected, atol=1e-4)


@given(st.floats(-10, 10))
def test_a_shifted_schedule_falls_from_20_to_minus_20(shift):
    logsnr = np.asarray(cosine_logsnr(np.linspace(0, 1, 101, dtype=np.float32), shift))
    np.testing.assert_allclose(logsnr[[0, 50, 100]], [20, shift, -20], atol=0.02)
    assert (np.diff(logsnr) < 0).all()


@given(st.sampled_from(sorted(PREDICTIONS)), st.floats(-10, 20))
def test_the_right_prediction_recovers_the_image(name, logsnr):
    x, noise = np.random.default_rng(0).normal(size=(2, 1, 4, 4, 3))
    alpha, sigma = alpha_sigma(np.float32(logsnr))
    right = PREDICTIONS[name].target(x, noise, alpha, sigma)
    recovered = PREDICTIONS[name].recover(diffuse(x, noise, logsnr), right, alpha, sigma)
    np.testing.assert_allclose(alpha**2 + sigma**2, 1, atol=1e-6)
    np.testing.assert_allclose(recovered, x, atol=1e-3)


@given(st.floats(0, 8), st.floats(-5, 5))
def test_guiding_the_image_is_eq_4_13_on_the_noise(w, logsnr):
    z, conditional, unconditional = np.random.default_rng(0).normal(size=(3, 1, 4, 4, 3))

    def recover(noise):
        return PREDICTIONS["noise"].recover(z, noise, *alpha_sigma(np.float32(logsnr)))

    guided = plain(recover(conditional), recover(unconditional), w)
    expected = recover((w + 1) * conditional - w * unconditional)
    np.testing.assert_allclose(guided, expected, atol=1e-3)


@given(st.integers(0, 100), st.floats(0.5, 8))
def test_detail_guidance_sharpens_and_leaves_colour_and_exposure(seed, w):
    conditional = np.random.default_rng(seed).uniform(-0.5, 0.5, (1, 16, 16, 3))
    guided = detail(conditional, np.broadcast_to([0.4, -0.2, 0.3], conditional.shape), w)
    np.testing.assert_allclose(np.diff(guided), np.diff(conditional), atol=1e-5)
    assert guided.mean() == pytest.approx(conditional.mean(), abs=0.01)
    assert guided.std() > conditional.std()
