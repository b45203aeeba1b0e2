"""What our recipe adds to the thesis's: layers, slack, overshoot and a hardier teacher."""

import types

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xunet
from xunet.devices import AXIS
from xunet.losses import erased
from xunet.methods import jitter
from xunet.methods.glasses import with_glasses
from xunet.methods.xunet import objective
from xunet.methods.xunet.denoiser import Condition
from xunet.methods.xunet.layers import Rigid, crop_width
from xunet.methods.xunet.registration import matched, registered
from xunet.methods.xunet.sampling import exaggerated
from xunet.request import Sampling
from xunet.showcase import example_face
from xunet.types import GAZE, HEAD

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


def test_a_rim_at_the_border_cannot_be_left_out_for_free():
    target = np.ones((16, 32, 32, 3), np.float32)
    target[:, :, :2] = -1
    missing, keys = np.ones_like(target), jax.random.split(jax.random.key(0), 16)
    match = jax.jit(matched, static_argnums=2)
    errors = [abs(np.subtract(*match(x, target, 4, keys))).mean() for x in (target, missing)]
    assert abs(REGISTER(target, missing, 4) - missing).max() == errors[0] == 0
    assert errors[1] > abs(target - missing).mean() / 4


ERASED = jax.jit(jax.vmap(erased, axis_name=AXIS))
BARS = np.float32(np.arange(32) % 8 < 4)[:, None] + np.zeros((2, 1, 32, 32, 3), np.float32)


@settings(max_examples=10)
@given(st.floats(0.25, 2), st.floats(-1, 1))
def test_erasure_is_the_share_of_contrast_lost_at_any_brightness(kept, brighter):
    found = ERASED(BARS, np.float32(kept * BARS + brighter))
    np.testing.assert_allclose(found, max(1 - kept, 0), atol=0.01)


def test_an_edge_drawn_elsewhere_does_not_make_up_for_an_erased_one():
    assert ERASED(BARS, np.roll(BARS, 2, axis=3)).min() > 0.9


def test_erasure_does_not_depend_on_how_devices_share_the_batch():
    originals = BARS * np.float32([1, 0.2]).reshape(2, 1, 1, 1, 1)
    pair = originals, np.minimum(originals, 0.5)
    together = ERASED(*(images.swapaxes(0, 1) for images in pair)).item()
    assert ERASED(*pair).mean().item() == pytest.approx(together, rel=1e-4) and together > 0.3


@jax.jit
def layers_of(image, source, target):
    return Rigid()(image, source, target, crop_width("eye"))


@pytest.mark.parametrize(
    ("gaze", "head", "iris", "glasses"),
    [
        ((0, 0), (0, 0), (0, 0), (0, 0)),
        ((0, 20), (0, 0), (-1, 0), (0, 0)),
        ((20, 0), (0, 0), (0, -1), (0, 0)),
        ((0, 0), (0, 20), (1, 0), (-1, 0)),
        ((0, 0), (20, 0), (0, 1), (0, -1)),
    ],
)
def test_the_iris_follows_the_gaze_and_the_glasses_the_head(gaze, head, iris, glasses):
    y, x = np.indices((64, 64)) - 31.5
    spot = np.float32(np.exp(-(x**2 + y**2) / 30))[None, ..., None].repeat(3, -1)
    layers = layers_of(spot, np.zeros((1, 2, 2)), np.radians([[gaze, head]]))
    for moved, way in zip(layers.images[:, 0, ..., 0], (iris, glasses), strict=True):
        centre = np.array([np.average(axis, weights=moved) for axis in (x, y)])
        np.testing.assert_array_equal(np.sign(centre.round()), way)
        same = np.exp(-((x - centre[0]) ** 2 + (y - centre[1]) ** 2) / 30)
        np.testing.assert_allclose(moved, same, atol=0.01)


def test_a_layer_gives_nothing_from_beyond_the_source():
    white = np.ones((1, 64, 64, 3), np.float32)
    layers = layers_of(white, np.radians([[(0, 0), (0, -30)]]), np.radians([[(0, 0), (0, 30)]]))
    mixed, blend = layers.composed(0 * white, np.broadcast_to([-9.0, 2.0], (1, 64, 64, 2)))
    assert mixed[:, :, :44].min() > 0.99 and mixed[:, :, -5:].max() < 0.01
    assert blend[:, :, :44].max() < 0.01 and blend.max() > 0.4


@given(st.floats(-1, 1, width=32), st.floats(-1, 1, width=32))
@settings(max_examples=10)
def test_overshoot_scales_each_turn_about_its_middle(eye, head):
    source, target = np.random.default_rng(0).normal(0, 0.3, (2, 3, 2, 2))
    told = exaggerated(Condition(None, None, source, target, *[None] * 4), eye, head)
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


@settings(max_examples=5)
@given(st.integers(0, 2**31 - 1))
def test_distortion_varies_the_picture_but_keeps_its_range_and_the_iris_in_place(seed):
    y, x = np.indices((64, 64))
    iris = np.hypot(x - 30, y - 33) < 6
    eyes = np.float32(np.where(iris[..., None], (-1, -1, 1), (1, -0.5, -1)))[None].repeat(32, 0)
    bent = np.asarray(jax.jit(jitter.distort)(eyes, jax.random.split(jax.random.key(seed), 32)))
    assert np.abs(bent).max() <= 1 and bent.std(0).min(-1).mean() > 0.05
    blue = np.median(bent[..., 2] - bent[..., 0], 0) > 0
    assert (blue != iris).sum() < 0.15 * iris.sum()


def test_jitter_costs_a_true_picture_nothing_and_hides_a_faint_pattern():
    pattern = np.float32(np.indices((32, 32, 1)).sum(0) % 2 - 0.5)

    def gullible(images):
        return (images * pattern).mean((1, 2, 3))[:, None, None] * np.ones((2, 2)), [images]

    def error(made, keys):
        networks = {"estimator": types.SimpleNamespace(with_features=gullible)}
        return objective._frozen_terms(networks, made, target, [], "eye", keys)["gaze"]

    target = np.float32(np.random.default_rng(0).uniform(-0.5, 0.5, (16, 32, 32, 3)))
    made, keys = np.stack([target, target + 0.1 * pattern]), jax.random.split(jax.random.key(0), 16)
    errors = jax.jit(jax.vmap(error, (0, None), axis_name=AXIS))
    (true, forged), (_, steady) = errors(made, keys), errors(made, None)
    assert true < 0.01 and forged < steady / 5 and steady > 1


@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_its_share_of_images_gets_glasses_that_leave_most_pixels(share):
    skin, keys = np.full((200, 32, 32, 3), 0.3, "f"), jax.random.split(jax.random.key(0), 200)
    worn = np.asarray(jax.jit(with_glasses)(skin, keys, share))
    assert np.abs(worn).max() <= 1
    assert (worn != skin).any((1, 2, 3)).mean() == pytest.approx(share, abs=0.08)
    assert (np.abs(worn - skin) > 0.3).mean() < 0.15
