"""The thesis's variants of the X-UNet: rays, DECA's code, relative rotations and more losses."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx
from helpers import random_export, random_weights, tiny

import xunet
from xunet import geometry, randomness
from xunet.data.mixture import Mixture
from xunet.data.shards import Dataset, write
from xunet.data.sources.drawn import examples
from xunet.methods import outside
from xunet.methods.method import describe, imported
from xunet.methods.xunet import objective, sampling
from xunet.methods.xunet.denoiser import Denoiser
from xunet.methods.xunet.warps import turn_head
from xunet.model.embeddings import SOURCE, TARGET, RelativeMap, rays
from xunet.perception import deca, resnet
from xunet.request import Request

NOISE_ONLY = {"loss__gaze": 0, "loss__head": 0, "train__steps": 1, "train__sheet_every": 0}


def test_each_ray_passes_through_what_its_pixel_shows():
    head = np.radians([12, -20])
    points = np.stack(geometry.surface_points(geometry.mean_depth, head, 8), -1)
    origin, along = rays(geometry.camera(head)[None], 8)
    towards = points / geometry.DISTANCE - origin
    np.testing.assert_allclose(
        along, towards / np.linalg.norm(towards, axis=-1)[..., None], atol=1e-5
    )


def test_the_relative_rotation_takes_the_source_to_the_target():
    source, target = np.random.default_rng(0).uniform(-1, 1, (2, 2))
    turn = RelativeMap.matrices(None, target, source, TARGET)
    np.testing.assert_allclose(
        turn @ geometry.rotation(source), geometry.rotation(target), atol=1e-9
    )
    np.testing.assert_allclose(
        RelativeMap.matrices(None, source, target, SOURCE), np.eye(3), atol=1e-9
    )


def test_the_mirror_fills_only_the_cheek_that_the_source_hides():
    ramp = np.broadcast_to(np.linspace(-1, 1, 32, dtype="f")[:, None], (2, 32, 32, 3))
    heads = np.float32([[[0, 0.5], [0, 0]], [[0, 0], [0, 0.4]]])
    plain, mirrored = (
        jax.jit(turn_head, static_argnames="mirror")(ramp, *heads, mirror=m) for m in (False, True)
    )
    assert np.abs(plain - mirrored)[0, 12:20, 2:7].min() > 0.5
    np.testing.assert_allclose(plain[0, :, 22:], mirrored[0, :, 22:], atol=1e-5)
    np.testing.assert_allclose(plain[1], mirrored[1], atol=1e-5)


def test_stochastic_conditioning_draws_every_view_and_keeps_the_target():
    views = Request(jnp.arange(3), 10 * jnp.arange(3), None)
    keys = randomness.example_keys(jax.random.key(0), np.arange(30))
    drawn = sampling._any_view(Request(None, None, 7, views=views), keys)
    assert set(drawn.source.tolist()) == {0, 1, 2}
    np.testing.assert_array_equal(drawn.source_angles, 10 * drawn.source)
    assert drawn.target_angles == 7


@pytest.mark.slow
def test_a_result_draws_on_the_other_photos_only_if_asked(drawn):
    config = tiny("3dim")
    card = describe(config, Mixture([Dataset(drawn)]), ["head"])
    model = sampling.wrap(card, *random_weights(lambda rngs: Denoiser(config, rngs)))
    a, b, c = np.random.default_rng(0).integers(0, 256, (3, 16, 16, 3), np.uint8)
    for together in (False, True):
        options = {"head": (0, 9), "source_head": (0, 0), "steps": 6, "w": 0, "together": together}
        with_b, with_c = (model.redirect(np.array([a, x]), **options)[0] for x in (b, c))
        assert (with_b != with_c).any() == together


@pytest.mark.slow
def test_a_model_of_stored_cameras_needs_them(tmp_path):
    def with_camera(example):
        camera = geometry.camera(example.frame.angles[1])
        return example._replace(frame=example.frame._replace(camera=camera))

    write(map(with_camera, examples(2, 2)), tmp_path / "data", kind="xgaze", crop="face")
    xunet.train_and_evaluate(tiny("3dim", **NOISE_ONLY), tmp_path / "run", tmp_path / "data")
    model, frames = (
        xunet.load(tmp_path / "run"),
        Dataset(tmp_path / "data").split("train").read([0]),
    )
    np.testing.assert_allclose(frames.camera, geometry.camera(frames.angles[:, 1]), atol=1e-6)
    frames = frames._replace(pixels=frames.pixels[:, ::8, ::8])
    assert model.redirect_pairs(frames, frames, steps=1).shape == frames.pixels.shape
    with pytest.raises(xunet.InputError, match="own cameras"):
        model.redirect(frames.pixels, head=(0, 0), source_head=(0, 0))


@pytest.fixture
def small_deca(tmp_path, monkeypatch):
    monkeypatch.setattr(deca, "SIZE", 16)
    monkeypatch.setitem(resnet.LAYOUTS, "resnet50", resnet.Layout((1,), False, 2))
    return random_export(tmp_path / "deca", imported({"method": "deca"}, "a test", "face"))


@pytest.mark.slow
def test_the_code_is_stored_trained_on_and_found_again(small_deca, command, drawn, tmp_path):
    command("prepare", "drawn", "--subjects=2", "--frames=2", "--deca=deca", "--out=coded")
    config = tiny("thesis_latent", loss__shape=1, **NOISE_ONLY)
    with pytest.raises(xunet.InputError, match=r"deca_model.tar.*non-commercial.*--deca=DIR"):
        xunet.train_and_evaluate(config, "run", "coded")
    config.frozen.deca = str(tmp_path / "deca")
    with pytest.raises(xunet.InputError, match="holds no codes"):
        xunet.train_and_evaluate(config, "run", drawn)
    xunet.train_and_evaluate(config, "run", "coded")
    model, frames = xunet.load("run"), Dataset("coded").split("train").read([0, 1])
    assert str(tmp_path) not in str(model.card)
    np.testing.assert_array_equal(model.weights["deca.out.kernel"], small_deca["out.kernel"])
    np.testing.assert_allclose(model._code(frames.pixels), frames.code, atol=1e-4)
    assert model.redirect(frames.pixels[:, ::8, ::8], (0, 0), source_gaze=(0, 0), steps=1).any()


@pytest.mark.parametrize("form, planes", [("channel", 1), ("stacked", 3)])
def test_the_code_joins_at_the_stem(small_deca, form, planes):
    model = nnx.eval_shape(lambda: Denoiser(tiny("thesis", model__latent=form), nnx.Rngs(0)))
    assert model.trunk.stem.in_features == 4 * 4 * (3 + planes)


def test_the_shape_loss_sees_only_the_shape():
    target = np.zeros((1, 236))
    losses = [
        objective._frozen_terms({"deca": lambda x: x}, np.eye(236)[[i]], target, (), "face")[
            "shape"
        ]
        for i in (99, 100)
    ]
    assert losses == [pytest.approx(0.01), 0]


@pytest.mark.slow
def test_the_identity_loss_changes_what_is_learnt(small_arcface, drawn, tmp_path):
    heads = []
    for weight, path in ((0, ""), (1, small_arcface)):
        config = tiny("thesis", loss__identity=weight, frozen__arcface=path, **NOISE_ONLY)
        xunet.train_and_evaluate(config, tmp_path / f"run{weight}", drawn)
        heads.append(np.asarray(xunet.load(tmp_path / f"run{weight}").weights["trunk.head.kernel"]))
    # Adam's first step keeps only the sign of a gradient, so a mere rescaling would not show.
    assert (heads[0] * heads[1] < 0).any()


def test_a_loss_without_its_network_says_where_to_get_it(drawn, tmp_path):
    with pytest.raises(xunet.InputError, match=r"model_ir_se50.pth.*terms"):
        xunet.train_and_evaluate(tiny("thesis", loss__identity=1, **NOISE_ONLY), tmp_path, drawn)
    with pytest.raises(xunet.InputError, match="not a folder from xunet import"):
        outside.require(outside.ARCFACE, tmp_path / "model_ir_se50.pth")
