import types

import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from xunet.errors import InputError
from xunet.evaluation import metrics

SIZE = 24


class FakeLpips(nnx.Module):
    def __init__(self, trunk):
        self.gain = nnx.Param(jnp.array({"alex": 1.0, "vgg": 2.0}[trunk]))

    @property
    def trunk(self):
        return types.SimpleNamespace(smallest_image=16)

    def __call__(self, a, b):
        return self.gain * jnp.abs(a - b).mean(axis=(1, 2, 3))


@pytest.fixture(scope="module")
def measure():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(metrics, "load_lpips", FakeLpips)
        return metrics.ImageMetrics(SIZE)


@pytest.fixture(scope="module")
def pictures():
    """From nearly equal to unrelated, with flat and saturated ones at the end."""
    rng = np.random.default_rng(0)
    a = rng.uniform(0, 255, (7, SIZE // 4, SIZE // 4, 3)).repeat(4, 1).repeat(4, 2)
    b = a + rng.normal(size=a.shape) * np.geomspace(1, 300, len(a))[:, None, None, None]
    a[-2:], b[-1] = 255, 0
    return a.astype(np.uint8), b.clip(0, 255).astype(np.uint8)


def test_ssim_agrees_with_scikit_image(measure, pictures):
    options = {"gaussian_weights": True, "use_sample_covariance": False, "channel_axis": -1}
    expected = [structural_similarity(a, b, **options) for a, b in zip(*pictures, strict=True)]
    np.testing.assert_allclose(measure(*pictures)["ssim"], expected, rtol=0, atol=1e-3)


def test_psnr_agrees_with_scikit_image(measure, pictures):
    expected = list(map(peak_signal_noise_ratio, *pictures, strict=True))
    np.testing.assert_allclose(measure(*pictures)["psnr"], expected, rtol=0, atol=1e-3)


def test_an_exact_copy_has_finite_scores(measure, pictures):
    scores = measure(pictures[0], pictures[0])
    np.testing.assert_array_equal(scores["psnr"], metrics.HIGHEST_PSNR)
    np.testing.assert_allclose(scores["ssim"], 1, atol=1e-3)


def test_each_lpips_is_given_images_from_minus_one_to_one(measure, pictures):
    scores = measure(*pictures)
    assert (scores["lpips_alex"][-1], scores["lpips_vgg"][-1]) == pytest.approx((2, 4))
    assert not measure.missing


def test_missing_weights_cost_only_their_own_metric(monkeypatch, pictures):
    def load(trunk):
        if trunk == "alex":
            raise InputError("Set XUNET_MODELS.")
        return FakeLpips(trunk)

    monkeypatch.setattr(metrics, "load_lpips", load)
    with pytest.warns(UserWarning, match="lpips_alex is not measured.*XUNET_MODELS"):
        measure = metrics.ImageMetrics(SIZE)
    assert measure.missing.keys() == {"lpips_alex"}
    assert measure(*pictures).keys() == {"lpips_vgg", "psnr", "ssim"}


def test_images_that_are_too_small_cost_only_the_metrics_that_need_more(monkeypatch, pictures):
    monkeypatch.setattr(metrics, "load_lpips", FakeLpips)
    with pytest.warns(UserWarning, match="px or more"):
        measure = metrics.ImageMetrics(8)
    assert measure.missing.keys() == {"lpips_alex", "lpips_vgg", "ssim"}
    assert measure(*(p[:, :8, :8] for p in pictures)).keys() == {"psnr"}
