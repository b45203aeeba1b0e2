"""LPIPS, against the numbers of the `lpips` package."""

import jax
import numpy as np
import perception_inputs as inputs
import pytest
from flax import nnx
from safetensors.numpy import save_file

from xunet.errors import InputError
from xunet.perception import downloads
from xunet.perception.lpips import load_lpips


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    save_file(inputs.lpips_heads("alex"), folder / "alex.safetensors")
    save_file(inputs.lpips_heads("vgg"), folder / "vgg.safetensors")
    save_file(inputs.alex_trunk(), folder / "alexnet-owt-7be5be79.safetensors")
    save_file(inputs.vgg_trunk(), folder / downloads.VGG16.name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XUNET_MODELS", str(folder))
        patch.setattr(downloads.HubFile, "get", lambda file: folder / file.name)
        return {trunk: load_lpips(trunk) for trunk in ("alex", "vgg")}


@pytest.mark.parametrize("trunk", ["alex", "vgg"])
def test_agrees_with_the_lpips_package(models, trunk):
    a, b = inputs.images(2, 50), inputs.images(2, 50, seed=1)
    distances = nnx.jit(lambda model: model(a, b))(models[trunk])
    np.testing.assert_allclose(distances, inputs.REFERENCE[f"lpips_{trunk}"], atol=1e-5)


def test_gradient_is_finite_at_equal_images_and_where_all_features_are_zero(models):
    model = nnx.clone(models["alex"])
    model.trunk.convs[-1].bias[...] -= 1e3
    a = inputs.images(2, 31)
    b = np.stack([a[0], -a[1]])
    gradient = nnx.jit(lambda model, a: jax.grad(lambda a: model(a, b).sum())(a))(model, a)
    np.testing.assert_allclose(gradient[0], 0, atol=1e-6)
    assert np.isfinite(gradient).all()
    assert np.abs(gradient[1]).max() > 1e-4


@pytest.mark.parametrize(("trunk", "size"), [("alex", 30), ("vgg", 15)])
def test_refuses_images_that_its_pools_would_empty(models, trunk, size):
    with pytest.raises(InputError, match=f"{size + 1} px or more"):
        models[trunk](inputs.images(1, size), inputs.images(1, size))


def test_an_unknown_trunk_is_refused():
    with pytest.raises(InputError, match="alex or vgg"):
        load_lpips("squeeze")


def test_a_damaged_file_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("XUNET_MODELS", str(tmp_path))
    for name in "alex", "alexnet-owt-7be5be79":
        (tmp_path / f"{name}.safetensors").write_text("cut short")
    with pytest.raises(InputError, match=r"alex\.safetensors is damaged"):
        load_lpips("alex")
