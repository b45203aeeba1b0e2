"""What only a GPU shows."""

import jax
import numpy as np
import pytest
from helpers import random_weights, tiny

import xunet
from xunet import devices
from xunet.model.blocks import Attention
from xunet.model.sizes import Sizes
from xunet.modules import builder
from xunet.showcase import example_face

pytestmark = pytest.mark.gpu


@pytest.fixture(autouse=True)
def on_a_gpu():
    assert jax.default_backend() == "gpu", "JAX finds no GPU. Install xunet[cuda12] or [cuda13]."


def test_fused_attention_agrees_with_float32():
    h = np.float32(np.random.default_rng(0).normal(size=(2, 16, 16, 64)))

    def slopes(dtype):
        sizes = Sizes(16, 1, 64, (1,), 1, 8, (0,), 2, 8, 0, dtype=devices.activation_dtype(dtype))
        model, weights = random_weights(lambda rngs: Attention(64, sizes, rngs, cross=False))
        return jax.grad(lambda w: (builder(model)(w)(h, h) ** 2).mean())(weights)["query.kernel"]

    exact, fast = slopes("float32"), slopes("bfloat16")
    assert np.linalg.norm(fast - exact) < 0.05 * np.linalg.norm(exact)


def test_a_run_in_the_cards_own_type_learns_and_resumes(drawn, tmp_path):
    config = tiny(
        "demo", model__dtype="auto", model__channels=16, train__batch_size=8 * jax.device_count()
    )
    for config.train.steps in (3, 6):
        assert xunet.train_and_evaluate(config, tmp_path, drawn) == config.train.steps
    assert np.asarray(xunet.load(tmp_path).weights["trunk.head.kernel"]).any()


def test_the_bundled_face_keeps_a_face_that_is_not_turned():
    face = example_face()[None]
    assert np.abs(np.float32(xunet.load("face").redirect(face)) - face).mean() < 5
