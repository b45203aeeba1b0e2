"""ST-ED, DECA, ArcFace, e4e and StyleGAN2, against the numbers of their PyTorch modules."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from flax import nnx
from imported_inputs import few, seeded, shapes_of
from perception_inputs import images

from xunet import configs, registry
from xunet.baselines import sted_import
from xunet.baselines.gan import e4e, inversion, stylegan
from xunet.baselines.sted import StEd
from xunet.devices import AXIS
from xunet.errors import InputError
from xunet.modules import weights_of
from xunet.perception import arcface, deca, irse
from xunet.perception.convert import fill, renamed_layers, resnet_layers
from xunet.request import Request

REFERENCE = json.loads(Path(__file__).with_name("imported_reference.json").read_bytes())
SOURCE = Path("theirs.pt")


def abstract(make):
    return nnx.eval_shape(lambda: make(nnx.Rngs(0)))


def agree(model, function):
    for name, found in nnx.jit(function)(model).items():
        np.testing.assert_allclose(few(found), REFERENCE[name], atol=1e-4, err_msg=name)


def count(model):
    return sum(math.prod(x.shape) for x in weights_of(model, nnx.Param).values())


@pytest.fixture(scope="module")
def sted_arrays():
    model = abstract(lambda rngs: StEd(configs.load("sted"), rngs))
    assert count(model) == 17_315_052 + 21_115_584 + 2_765_633
    return seeded(shapes_of(renamed_layers(model, sted_import.NAMES)))


def test_sted(sted_arrays):
    x, angles = (
        images(2, 128),
        np.float32([[[0.2, -0.3], [-0.25, 0.1]], [[-0.1, 0.4], [0.3, 0.35]]]),
    )

    def outputs(model):
        a, b = model.encode(x), model.encode(images(2, 128, 1))
        judge = nnx.vmap(lambda critic, x: critic(x), in_axes=(None, 0), axis_name=AXIS)
        return {
            "sted": model.redirect(Request(x, angles, angles, np.ones((2, 2), bool))),
            "sted_labels": a.directions,
            "sted_all_moved": a.moved(b.turns, b.angles).latent,
            "patchgan": judge(model.critic, x[None]),
        }

    agree(sted_import.convert(sted_arrays, SOURCE)[1], outputs)


@pytest.mark.parametrize(
    ("key", "value", "fault"),
    [
        ("encoder.encoder.block2.compo3.conv.weight", None, "is missing"),
        ("encoder.encoder_fc_embeddings2.bias", np.zeros(3), "has shape"),
        ("decoder.decoder.block6.compo1.conv.weight", np.zeros(3), "is unexpected"),
    ],
)
def test_a_bad_key_is_named(sted_arrays, key, value, fault):
    arrays = {k: v for k, v in (sted_arrays | {key: value}).items() if v is not None}
    with pytest.raises(InputError, match=f"{key} {fault}"):
        sted_import.convert(arrays, SOURCE)


@pytest.mark.slow
def test_deca_is_known_by_its_keys_and_exported(command, monkeypatch):
    model = abstract(lambda rngs: deca.Deca(rngs=rngs))
    assert count(model) == 25_848_108
    layers = {"E_flame.layers.0": model.hidden, "E_flame.layers.2": model.out}
    arrays = seeded(shapes_of(resnet_layers(model.trunk, "E_flame.encoder.") | layers))
    monkeypatch.setattr(registry, "read_pytorch", {SOURCE: arrays, Path("odd.pt"): {"a": 1}}.get)
    assert "Imported the deca" in command("import", SOURCE, "--out=deca")
    stored = registry.METHODS["deca"].restore(Path("deca"))
    agree(stored.built(), lambda model: {"deca": model(images(1, 224))})
    assert "no network that xunet knows" in command("import", "odd.pt", "--out=odd", fails=True)
    assert "the deca network" in command("sample", "--checkpoint=deca", fails=True)


@pytest.mark.slow
def test_arcface():
    layers = renamed_layers(abstract(lambda rngs: arcface.ArcFace(rngs=rngs)), arcface.NAMES)

    def outputs(model):
        vector = model(images(1, 256), "ffhq")
        return {"arcface": vector / (vector**2).sum() ** 0.5}

    agree(arcface.arcface_from_arrays(seeded(shapes_of(layers)), SOURCE), outputs)


@pytest.mark.slow
def test_e4e_and_stylegan():
    model = abstract(
        lambda rngs: nnx.Dict(
            encoder=e4e.Encoder(256, 8, irse.WIDTHS, irse.DEPTHS, rngs),
            generator=stylegan.Generator(32, 512, 32768, rngs),
        )
    )
    layers, w = (
        renamed_layers(model, inversion.NAMES),
        images(1, 64).ravel()[:4096].reshape(1, 8, 512),
    )
    fill(layers, seeded(shapes_of(layers)), SOURCE)
    agree(
        model,
        lambda model: {
            "e4e": model["encoder"](images(1, 256), None),
            "stylegan": model["generator"](w),
            "mapping": model["generator"].map(w[:, 0]),
        },
    )


def test_another_encoder_with_e4es_keys_is_refused():
    with pytest.raises(InputError, match="encoder_type is GradualStyleEncoder"):
        inversion.convert({"opts.encoder_type": np.array("GradualStyleEncoder")}, SOURCE)
