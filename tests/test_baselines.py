"""ST-ED, ReDirTrans, VecGAN and ReDirTrans-GAN."""

import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx
from helpers import changed, random_export, random_weights
from hypothesis import given
from hypothesis import strategies as st
from ml_collections import ConfigDict

import xunet
from xunet import configs, geometry
from xunet.baselines.gan.redirtrans import HIDDEN, ReDirTransGan
from xunet.baselines.objective import label_error
from xunet.baselines.redirtrans import Projection, ReDirTrans, Translator
from xunet.baselines.vecgan import VecGan
from xunet.card import Card
from xunet.data.mixture import Mixture
from xunet.data.shards import Dataset
from xunet.devices import AXIS
from xunet.methods import supervisors
from xunet.methods.method import describe
from xunet.modules import builder, weights_of
from xunet.perception.alexnet import AlexTrunk
from xunet.perception.lpips import Lpips
from xunet.request import Request

RUN = {"data__image_size": 32, "train__batch_size": 4, "train__steps": 2, "train__sheet_every": 0}
RUN |= {"train__warmup_steps": 0, "train__augment": False}
DENSE = RUN | {"model__width": 2, "model__growth": 2, "model__layers": 1, "model__critic": 1}
PAIR = {"output_size": 32, "widths": (2, 2, 4, 4), "depths": (1, 1, 1, 1), "capacity": 64}
RNG = np.random.default_rng(0)
IMAGES, ANGLES = (np.float32(RNG.uniform(-0.5, 0.5, s)) for s in ((2, 32, 32, 3), (2, 2, 2)))
BOTH, NEITHER = np.ones((2, 2), bool), np.zeros((2, 2), bool)


def built(make):
    model, weights = random_weights(make)
    return builder(model)(jax.device_put(weights))


def size(make):
    model = nnx.eval_shape(lambda: make(nnx.Rngs(0)))
    return sum(math.prod(x.shape) for x in weights_of(model).values())


@given(st.floats(-1.5, 1.5), st.floats(-3, 3))
def test_the_rotation_is_one(pitch, yaw):
    turn = geometry.rotation(np.array([pitch, yaw]))
    np.testing.assert_allclose(turn @ turn.T, np.eye(3), atol=1e-12)
    assert np.linalg.det(turn) == pytest.approx(1)
    np.testing.assert_array_equal(geometry.rotation(np.zeros(2)), np.eye(3))


def test_parameter_counts():
    assert size(lambda rngs: ReDirTrans(configs.load("redirtrans"), rngs).translator) == 13_278_788
    assert size(lambda rngs: Translator(512, HIDDEN, rngs)) == 267_556
    assert size(lambda rngs: VecGan(configs.load("vecgan"), rngs).scales) == 6_692


@pytest.mark.parametrize("network, name", [(ReDirTrans, "redirtrans"), (VecGan, "vecgan")])
def test_only_other_angles_change_the_latent(network, name):
    @nnx.jit
    def latents(model):
        requests = (ANGLES, NEITHER), (model.read(IMAGES), BOTH), (ANGLES, BOTH)
        return [model.edit(Request(IMAGES, ANGLES, *request))[0] for request in requests]

    alone, own, other = latents(built(lambda rngs: network(changed(f"{name}_demo", **DENSE), rngs)))
    np.testing.assert_allclose(own, alone, atol=1e-4)
    assert np.abs(other - alone).max() > 0.01


def test_the_pixel_loss_reaches_the_deprojector():
    model = built(lambda rngs: ReDirTrans(changed("redirtrans_demo", **DENSE), rngs))
    request = Request(IMAGES, ANGLES, ANGLES, BOTH)
    slopes = nnx.jit(nnx.grad(lambda m: jnp.abs(m.redirect(request) - IMAGES).mean()))(model)
    assert np.abs(slopes["translator"]["deprojector"]["layers"][1]["kernel"][...]).max() > 1e-5


def test_vecgans_directions_are_orthogonal():
    rows = np.asarray(
        built(lambda rngs: VecGan(changed("vecgan_demo", **DENSE), rngs)).directions()
    )
    np.testing.assert_allclose(rows @ rows.T / rows.shape[1], np.eye(4), atol=1e-5)


def test_the_angular_loss_is_smooth_at_zero():
    value, slope = jax.value_and_grad(label_error)(ANGLES, ANGLES)
    assert value < 1e-3
    assert np.isfinite(slope).all()


def test_the_embedding_loss_is_over_the_whole_batch():
    z = np.float32(RNG.normal(size=(4, 2, 3, 16)))
    unit = z.reshape(4, 2, -1) / np.linalg.norm(z, axis=(2, 3))[..., None]
    expected = (1 - (unit[1:] * unit[0]).sum(-1)).mean(0).sum()
    for devices in (1, 4):
        shared = Projection(
            np.zeros((devices, 4 // devices, 2, 2)), z.reshape(devices, -1, 2, 3, 16)
        )
        assert jax.vmap(Projection.spread, axis_name=AXIS)(shared).mean() == pytest.approx(
            expected, 1e-5
        )


def test_the_gan_edits_only_its_rows_and_each_direction_by_its_own_weights():
    config = changed("redirtrans_gan_demo", model__rows=2, **RUN)
    config = ConfigDict(config.to_dict() | {"inversion": PAIR})
    model, code = (
        built(lambda rngs: ReDirTransGan(config, rngs)),
        np.float32(RNG.normal(size=(2, 8, 4))),
    )
    edit = nnx.jit(lambda model, turned: model.edit(jnp.asarray(code), ANGLES, turned))
    np.testing.assert_array_equal(edit(model, NEITHER), code)
    gaze = edit(model, BOTH & [True, False])
    np.testing.assert_array_equal(gaze[:, 2:], code[:, 2:])
    assert np.abs(gaze - code).max() > 0.01
    model.logits[...] = model.logits[...].at[1, 0].add(3)
    np.testing.assert_array_equal(edit(model, BOTH & [True, False]), gaze)


@pytest.mark.parametrize("name", ["sted", "redirtrans", "vecgan"])
@pytest.mark.slow
def test_a_baseline_trains_and_redirects(name, drawn, teacher, tmp_path, command):
    config = changed(f"{name}_demo", loss__estimator=teacher, **DENSE)
    xunet.train_and_evaluate(config, tmp_path / "run", drawn)
    model, pixels = xunet.load(tmp_path / "run"), np.uint8(IMAGES * 255 + 128)
    assert str(teacher) not in str(model.card)
    assert model.reader.read(pixels).any()  # it starts at zero
    assert (model.redirect(pixels, gaze=(0, 20), head=(0, 20)) != model.redirect(pixels)).any()
    assert "one pass. Leave w out" in command("sample", "--checkpoint=run", "--w=4", fails=True)


@pytest.fixture
def pair(drawn, tmp_path):
    """The random weights of an encoder and a generator, which are exported to `pair`."""
    config = changed("inversion_demo", **RUN)
    config.model.update(PAIR)
    return random_export(tmp_path / "pair", describe(config, Mixture([Dataset(drawn)]), ()))


@pytest.mark.usefixtures("pair")
def test_the_gan_refuses_a_teacher_without_the_head(drawn, teacher, tmp_path):
    card = Card.read(teacher)
    del card.ranges["head"]
    random_export(tmp_path / "teacher", card)
    config = changed("redirtrans_gan_demo", loss__estimator=tmp_path / "teacher", **RUN)
    config.loss.head, config.frozen.inversion = 0.0, str(tmp_path / "pair")
    with pytest.raises(xunet.InputError, match="never learnt the head"):
        xunet.train_and_evaluate(config, tmp_path / "run", drawn)


@pytest.mark.slow
def test_the_gan_trains_in_a_frozen_pair_and_leaves_it_unchanged(pair, drawn, teacher, tmp_path):
    config = changed("redirtrans_gan_demo", loss__estimator=teacher, model__rows=2, **RUN)
    with pytest.raises(xunet.InputError, match=r"e4e_ffhq_encode.pt.*non-commercial.*--inversion"):
        xunet.train_and_evaluate(config, tmp_path / "run", drawn)
    config.frozen.inversion = str(tmp_path / "pair")
    xunet.train_and_evaluate(config, tmp_path / "run", drawn)
    after = xunet.load(tmp_path / "run").weights
    assert np.asarray(after["logits"]).any()
    for name, array in pair.items():
        np.testing.assert_array_equal(after[f"inversion.{name}"], array, name)


@pytest.mark.slow
@pytest.mark.usefixtures("pair")
@pytest.mark.parametrize("term", ["identity", "lpips"])
def test_one_loss_alone_trains_the_gan(term, small_arcface, drawn, teacher, tmp_path, monkeypatch):
    lpips = built(lambda rngs: Lpips(AlexTrunk, rngs=rngs))
    monkeypatch.setattr(supervisors, "load_lpips", lambda trunk: lpips)
    config = changed("redirtrans_gan_demo", loss__estimator=teacher, model__rows=2, **RUN)
    config.loss.update({name: 0.0 for name, value in config.loss.items() if type(value) is float})
    config.loss.update({term: 1.0, "gaze": 1e-30})  # the GAN cannot do without its estimator
    config.frozen.inversion = str(tmp_path / "pair")
    config.frozen.arcface = str(small_arcface) if term == "identity" else ""
    xunet.train_and_evaluate(config, tmp_path / "run", drawn)
    assert np.abs(xunet.load(tmp_path / "run").weights["logits"]).max() > 1e-6
