"""The training step: its gradients, whatever the devices, and its optimiser."""

import copy
import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from flax import nnx
from helpers import random_export, random_weights, tiny

from xunet import checkpoints, configs
from xunet.data.mixture import Mixture
from xunet.data.shards import Dataset
from xunet.devices import AXIS
from xunet.losses import angular_losses, normalised
from xunet.methods import estimator
from xunet.methods.method import describe
from xunet.methods.xunet import objective, training
from xunet.methods.xunet.denoiser import Denoiser
from xunet.modules import builder
from xunet.training.optimisers import MUON_SIZE, adam, muon
from xunet.training.step import initial_state, make_step
from xunet.types import DIRECTIONS, Frames


@pytest.fixture(scope="module")
def task(drawn, tmp_path_factory):
    """The thesis's full objective on random weights. Its optimiser subtracts the gradient."""
    data, teacher = Mixture([Dataset(drawn)]), tmp_path_factory.mktemp("teacher") / "export"
    small = configs.load("estimator_small")
    small.data.update(image_size=16, equalise=True)
    small.model.width = 2
    weights = random_export(teacher, describe(small, data, DIRECTIONS))
    config = tiny("thesis", loss__estimator=teacher, diffusion__unconditional=0.3)
    task = training.task(config, data)
    small.train.steps += 1
    trained_further = describe(small, data, DIRECTIONS)
    assert task.card.supervised_by == [checkpoints.checksum(weights), trained_further.lineage]
    assert str(teacher) not in str(task.card)
    return by_plain_descent(task, config)


def by_plain_descent(task, config):
    model, weights = random_weights(lambda rngs: Denoiser(config, rngs))
    phase = dataclasses.replace(task.phases[0], optimiser=optax.sgd(1.0))
    return dataclasses.replace(task, model=builder(model)(weights), phases=[phase])


def gradients(task, devices, passes=1):
    state = jax.device_get(initial_state(task))
    copies = jax.tree.map(lambda x: np.stack([x] * devices), (state, jax.device_get(task.frozen)))
    batch = jax.tree.map(lambda x: x.reshape(devices, -1, *x.shape[1:]), next(task.batches(0)))
    after, scalars = jax.device_get(make_step(task, 0, 100, passes)(*copies, batch, np.int32(0)))
    change = [(state.weights[name] - x[-1]).ravel() for name, x in after.weights.items()]
    return np.concatenate(change), scalars


@pytest.fixture(scope="module")
def on_one_device(task):
    return gradients(task, 1)


@pytest.mark.parametrize("devices", [2, 4])
def test_several_devices_give_the_gradients_of_one(task, on_one_device, devices):
    (expected, wanted), (found, scalars) = on_one_device, gradients(task, devices)
    assert np.linalg.norm(expected) > 0.1
    assert np.linalg.norm(found - expected) < 1e-3 * np.linalg.norm(expected)
    for name in ("denoiser/loss", "denoiser/gaze", "denoiser/head"):
        np.testing.assert_allclose(scalars[name], wanted[name][0], rtol=1e-4)


def test_layers_and_slack_train_alike_on_any_devices(drawn):
    config = tiny("gazecapture", loss__gaze=0, loss__head=0, loss__features=0, loss__slack=2)
    config.loss.late_from = 0
    task = by_plain_descent(training.task(config, Mixture([Dataset(drawn)])), config)
    (expected, _), (found, _) = gradients(task, 1), gradients(task, 4)
    assert np.linalg.norm(found - expected) < 1e-3 * np.linalg.norm(expected)
    sizes = {name: x.size for name, x in sorted(initial_state(task).weights.items())}
    parts = dict(zip(sizes, np.split(found, np.cumsum([*sizes.values()])[:-1]), strict=True))
    assert parts["rigid.iris"].any()


def late_cost(drawn, *, random, **changes):
    """What the loss gains at `late_from`, with a new model or one of random weights."""
    unsupervised = {f"loss__{name}": 0 for name in ("gaze", "head", "features", "slack")}
    config = tiny("gazecapture", **unsupervised, **changes)
    task = training.task(config, Mixture([Dataset(drawn)]))
    model = (by_plain_descent(task, config) if random else task).model
    batch = next(task.batches(0))
    keys = jax.random.split(jax.random.key(0), config.train.batch_size)
    total = jax.vmap(
        lambda step: task.phases[0].loss(model, {}, batch, keys, step=step)[0], axis_name=AXIS
    )
    late = config.loss.late_from
    first, before, at, after = jax.jit(total)(np.array([0, late - 1, late, 2 * late]))
    assert first == before and at == after
    return at - before


def test_blending_costs_more_from_the_late_step_on(drawn):
    even_shares = 2 / 3  # of a new model, except where a layer has left the picture
    cost = late_cost(drawn, random=False, loss__late_blend=0.6)
    assert cost == pytest.approx(0.6 * even_shares, rel=0.1)


def test_erasing_the_source_costs_from_the_late_step_on(drawn):
    assert 0.02 < late_cost(drawn, random=True, loss__late_blend=0, loss__late_erasure=1) < 1


def test_the_costs_weigh_against_a_pixel_loss_of_one_without_an_estimator(drawn):
    terms = ("gaze", "head", "features", "slack", *objective.COSTS)
    config = tiny("gazecapture", **{f"loss__{name}": 0 for name in terms} | {"loss__fade": 1e-9})
    task = training.task(config, Mixture([Dataset(drawn)]))
    batch = next(task.batches(0))
    keys = jax.random.split(jax.random.key(0), config.train.batch_size)
    loss = jax.vmap(
        lambda step: task.phases[0].loss(task.model, {}, batch, keys, step=step), axis_name=AXIS
    )
    total, raw = jax.jit(loss)(np.zeros(1, int))
    assert raw["loss"].item() < 0.9 < total.item() == pytest.approx(1, abs=0.01)


def test_a_card_names_what_its_teacher_was_fine_tuned_from(drawn, tmp_path):
    data, small = Mixture([Dataset(drawn)]), configs.load("estimator_small")
    small.data.update(image_size=16, equalise=True)
    card = describe(small, data, DIRECTIONS)
    card.trained_on["started_from"] = {"checksum": "parent", "trained_on": {}}
    random_export(tmp_path / "teacher", card)
    task = training.task(tiny("thesis", loss__estimator=tmp_path / "teacher"), data)
    assert "parent" in task.card.related


def toy(task, loss):
    """One weight, which starts at zero, and batches of the numbers 0 to 7."""
    model = nnx.Linear(1, 1, use_bias=False, kernel_init=nnx.initializers.zeros, rngs=nnx.Rngs(0))
    phase = dataclasses.replace(
        task.phases[0], loss=lambda m, _, x, keys, step: (loss(m.kernel[0, 0], x), {})
    )
    return dataclasses.replace(
        task, model=model, phases=[phase], batches=lambda _: iter([np.arange(8.0)]), frozen=None
    )


@pytest.mark.parametrize("devices, passes", [(1, 4), (2, 2)])
def test_accumulation_gives_the_whole_batchs_gradient(task, devices, passes):
    found, _ = gradients(toy(task, lambda w, x: jnp.mean(w * x**2)), devices, passes)
    np.testing.assert_allclose(found, 17.5)


def test_a_gradient_that_is_not_finite_changes_no_weight(task):
    found, scalars = gradients(toy(task, lambda w, x: jnp.mean(w / x)), 2)
    assert found == 0
    assert not np.isfinite(scalars["denoiser/gradient_norm"]).any()


def test_gradients_are_finite_at_both_ends_of_the_schedule(task, monkeypatch):
    monkeypatch.setattr(objective, "cosine_logsnr", lambda *_: jnp.array([20.0, -20, 20, -20]))
    found, _ = gradients(task, 1)
    assert np.isfinite(found).all()
    assert found.any()


def test_eq_5_4_is_one_with_the_gradient_of_the_logarithm():
    def term(losses):
        return jax.vmap(normalised, axis_name=AXIS)(losses).mean()

    value, slope = jax.value_and_grad(term)(jnp.array([2.0, 6.0]))
    assert value == pytest.approx(1)
    np.testing.assert_allclose(slope, 1 / 8)


def test_angular_losses_count_known_labels_only_and_are_smooth_at_zero():
    wanted, counted = jnp.zeros((2, 1, 2, 2)), jnp.array([[[True, False]], [[False, False]]])

    def losses(read):
        return jax.vmap(angular_losses, axis_name=AXIS)(read, wanted, counted).mean(0)

    np.testing.assert_allclose(losses(wanted.at[..., 1].set(np.radians(10))), [10, 0], atol=1e-4)
    assert np.isfinite(jax.grad(lambda read: normalised_sum(losses(read)))(wanted)).all()


def test_an_estimator_a_full_turn_off_is_pulled_back():
    frames = Frames(np.zeros((1, 4, 4, 3), np.uint8), np.zeros((1, 2, 2)), np.ones((1, 2), bool))

    def loss(read):
        return estimator.loss(lambda *_: read, {}, frames, None, augment=False)[0]

    slopes = jax.vmap(jax.grad(loss), axis_name=AXIS)(jnp.full((1, 1, 2, 2), 2 * np.pi))
    assert slopes.sum() > 0 and jax.vmap(loss, axis_name=AXIS)(jnp.zeros((1, 1, 2, 2))) < 0.1


def normalised_sum(losses):
    return jax.vmap(normalised, axis_name=AXIS)(losses[None]).sum()


def test_adam_warms_up_and_halves():
    train = tiny("thesis", train__warmup_steps=4, train__halve_every=6).train
    assert train.betas == (0.9, 0.99)
    optimiser, x, rates = adam(train), jnp.ones(()), []
    state = optimiser.init(x)
    for _ in range(7):
        update, state = optimiser.update(x, state)
        rates.append(-update / train.learning_rate)
    np.testing.assert_allclose(rates, [0.25, 0.5, 0.75, 1, 1, 1, 0.5], rtol=1e-4)


def test_muon_evens_out_a_kernels_step_and_leaves_the_rest_to_adam():
    train, rng = tiny("thesis", train__warmup_steps=0).train, np.random.default_rng(0)
    lopsided = rng.normal(size=(3, 3, 4, 4)) * [1, 3, 10, 30]
    slopes = {"kernel": jnp.array(lopsided), "bias": jnp.array([0.1, -5.0])}
    optimiser = muon(train)
    step, _ = optimiser.update(slopes, optimiser.init(slopes), slopes)
    kernel = np.array(step["kernel"]) / train.learning_rate
    sizes = np.linalg.svdvals(kernel.reshape(-1, 4))
    assert sizes.max() < 2 * sizes.min()
    assert np.sqrt(np.mean(kernel**2)) == pytest.approx(MUON_SIZE, rel=0.3)
    assert (kernel * lopsided).sum() < 0
    np.testing.assert_allclose(step["bias"][0], -step["bias"][1], rtol=1e-3)
    assert step["bias"][0] < 0


def test_the_xunets_muon_takes_the_hidden_kernels_alone(drawn):
    config = tiny("gazecapture", loss__gaze=0, loss__head=0, loss__features=0, train__muon=True)
    task, rng = training.task(config, Mixture([Dataset(drawn)])), np.random.default_rng(0)
    state = initial_state(task)
    slopes = {name: np.float32(rng.lognormal(size=x.shape)) for name, x in state.weights.items()}
    step, _ = jax.jit(task.phases[0].optimiser.update)(slopes, state.optimisers["denoiser"], slopes)
    by_sign = {name for name, x in step.items() if np.ptp(x) < 0.05 * np.abs(x).max()}
    others = {name for name in step if not name.endswith("kernel")}
    assert by_sign == others | {"trunk.stem.kernel", "trunk.head.kernel"}


def test_jitter_changes_what_the_teacher_reads_and_nothing_else(task, on_one_device):
    (phase,), (_, steady) = task.phases, on_one_device
    config = copy.deepcopy(phase.loss.keywords["config"])
    config.loss.jitter = True
    phase = dataclasses.replace(phase, loss=functools.partial(phase.loss, config=config))
    _, shaken = gradients(dataclasses.replace(task, phases=[phase]), 2)
    assert shaken["denoiser/loss"][0] == pytest.approx(steady["denoiser/loss"][0], rel=1e-4)
    assert shaken["denoiser/gaze"][0] != pytest.approx(steady["denoiser/gaze"][0], rel=1e-2)


def test_the_average_moves_halfway_in_one_half_life(task):
    rising = toy(task, lambda w, _: -w)
    state = jax.tree.map(lambda x: np.stack([x] * 2), initial_state(rising))
    state, _ = make_step(rising, 0, half_life=6)(state, None, np.zeros((2, 3)), np.int32(10_000))
    np.testing.assert_allclose(state.weights["kernel"], 1)
    np.testing.assert_allclose(state.average["kernel"], 0.5)
