"""What our recipe adds to the thesis's: slack, faces without a gaze, and overshoot."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from helpers import random_weights, tiny
from hypothesis import given, settings
from hypothesis import strategies as st

import xunet
from xunet import randomness
from xunet.data import shards
from xunet.data.mixture import Mixture
from xunet.data.sources import drawn as drawing
from xunet.methods.xunet import objective, training
from xunet.methods.xunet.denoiser import Condition, Denoiser
from xunet.methods.xunet.registration import registered
from xunet.methods.xunet.sampling import exaggerated
from xunet.modules import builder
from xunet.request import Sampling
from xunet.showcase import example_face
from xunet.types import GAZE, HEAD, Frames, Pairs

REGISTER = jax.jit(registered, static_argnums=2)
SHIFTS = st.sampled_from(range(-4, 5, 2))


@settings(max_examples=10)
@given(SHIFTS, SHIFTS)
def test_a_shifted_target_is_moved_back(down, right):
    made = np.float32(np.random.default_rng(0).uniform(-1, 1, (1, 32, 32, 3)))
    bent = REGISTER(np.roll(made, (down, right), (1, 2)), made, 4)
    np.testing.assert_array_equal(bent[:, 4:-4, 4:-4], made[:, 4:-4, 4:-4])


def test_slack_forgives_a_misplaced_bar_but_not_a_missing_one():
    target = np.ones((1, 32, 32, 3), np.float32)
    target[:, :, 14:18] = -1
    misplaced, missing = np.roll(target, 4, 2), np.ones_like(target)
    assert abs(target - misplaced).mean() > abs(target - missing).mean()
    errors = [abs(REGISTER(target, made, 4) - made).mean() for made in (misplaced, missing)]
    assert errors[0] < errors[1] / 2


def test_nothing_is_learnt_from_eyes_whose_gaze_is_unknown(monkeypatch):
    config, rng = tiny("face", loss__head_only=True), np.random.default_rng(0)
    model, weights = random_weights(lambda rngs: Denoiser(config, rngs))
    make, keys = builder(model), randomness.example_keys(jax.random.key(0), jnp.arange(2))
    pixels = rng.integers(256, size=(2, 16, 16, 3), dtype=np.uint8)
    monkeypatch.setattr(objective, "eye_mask", lambda head, size: jnp.ones((size, size, 1)))

    @jax.jit
    @jax.grad
    def gradient(weights, known):
        frames = Frames(pixels, jnp.zeros((2, 2, 2)), known)
        options = {"config": config, "crop": "face", "supervisors": dict}
        return objective.loss(make(weights), {}, Pairs(frames, frames), keys, **options)[0]

    for gaze in (True, False):
        learnt = gradient(weights, np.array([[gaze, True]] * 2))
        assert any(np.any(x) for x in learnt.values()) == gaze


def test_head_only_takes_faces_without_a_gaze_after_some_with_one(drawn, tmp_path):
    blind = np.array([False, True])
    examples = (e._replace(frame=e.frame._replace(known=blind)) for e in drawing.examples(1, 2))
    shards.write(examples, tmp_path / "heads", kind="folder", crop="face")
    folders = [shards.Dataset(drawn), shards.Dataset(tmp_path / "heads")]
    config = tiny("face", loss__head_only=True)
    batch = next(training.task(config, Mixture(folders, [1, 1])).batches(0))
    assert batch.source.known[:, GAZE].tolist() == [True, True, False, False]
    with pytest.raises(xunet.InputError, match="has gaze and head angles"):
        training.task(config, Mixture(folders[::-1]))


@given(st.floats(-1, 1, width=32), st.floats(-1, 1, width=32))
@settings(max_examples=10)
def test_overshoot_scales_each_turn_about_its_middle(eye, head):
    source, target = np.random.default_rng(0).normal(0, 0.3, (2, 3, 2, 2))
    told = exaggerated(Condition(None, None, source, target, None, None, None), eye, head)
    turn, new = target - source, told.target_angles - told.source_angles
    for got, expected in (
        (told.source_angles + told.target_angles, source + target),
        (new[:, HEAD], (1 + head) * turn[:, HEAD]),
        (new[:, GAZE] - new[:, HEAD], (1 + eye) * (turn[:, GAZE] - turn[:, HEAD])),
    ):
        np.testing.assert_allclose(got, expected, atol=1e-5)


def test_overshoot_is_recorded_and_reaches_the_network():
    model, face = xunet.load("face"), example_face()[None]
    plain, more = (model.sampling(overshoot=shares) for shares in ((0, 0), [0.5, 0]))
    assert "overshoot" not in f"{plain} {plain.record}" and "overshoot 0.5,0" in str(more)
    assert [Sampling.of(how.record) for how in (plain, more)] == [plain, more]
    still = {"source_head": (0, 0)}
    np.testing.assert_allclose(
        model.redirect(face, (0, 8), source_gaze=(0, -8), overshoot=(0.5, 0), **still),
        np.float32(model.redirect(face, (0, 12), source_gaze=(0, -12), overshoot=(0, 0), **still)),
        atol=1,
    )


@pytest.mark.parametrize("shares", [0.2, (0.2,), (0, 2), (0, np.nan), "0,0", ((0,), 0)])
def test_a_bad_overshoot_is_named(shares):
    with pytest.raises(xunet.InputError, match="overshoot must be two numbers"):
        xunet.load("eyes").sampling(overshoot=shares)
