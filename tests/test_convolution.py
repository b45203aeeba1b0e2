import jax
import numpy as np
import pytest
from flax import nnx
from hypothesis import given, settings
from hypothesis import strategies as st

from xunet import convolution

LAYOUT = {"dimension_numbers": ("NHWC", "HWIO", "NHWC")}


def normal(*shapes):
    rng = np.random.default_rng(0)
    return [rng.normal(size=shape).astype(np.float32) for shape in shapes]


def plain(h, kernel, strides=(1, 1), padding="SAME"):
    return jax.lax.conv_general_dilated(h, kernel, strides, padding, **LAYOUT)


@settings(max_examples=6)
@given(*[st.integers(1, 3)] * 3, *[st.integers(1, 80)] * 2)
def test_winograd_is_the_plain_convolution_and_has_its_gradients(count, rows, columns, wide, out):
    grid = count, 4 * rows, 4 * columns
    h, kernel, slope = normal((*grid, wide), (3, 3, wide, out), (*grid, out))

    def results(function):
        value, back = jax.vjp(function, h, kernel)
        return value, *back(slope)

    found, expected = jax.jit(lambda: (results(convolution.winograd), results(plain)))()
    for ours, right in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, right, atol=2e-5 * right.std())


@pytest.mark.parametrize(
    "height, size, strides, padding, taken",
    [
        (16, 3, (1, 1), "SAME", True),
        (16, 3, (1, 1), [(1, 1)] * 2, True),
        (18, 3, (1, 1), "SAME", False),
        (16, 1, (1, 1), "SAME", False),
        (16, 3, (2, 2), "SAME", False),
        (16, 3, (1, 1), [(0, 1)] * 2, False),
    ],
)
def test_winograd_is_taken_only_where_it_fits(height, size, strides, padding, taken):
    h, kernel = normal((1, height, 16, 64), (size, size, 64, 64))
    ours = jax.jit(lambda *both: convolution.convolve(*both, strides, padding, **LAYOUT))
    assert ("winograd" in ours.lower(h, kernel).as_text()) == taken
    np.testing.assert_allclose(ours(h, kernel), plain(h, kernel, strides, padding), atol=5e-4)


@pytest.mark.parametrize("strides", [(1, 1), (2, 2)])
def test_a_widening_convolution_is_a_product_with_the_same_result(strides):
    h, kernel = normal((2, 9, 10, 2), (3, 3, 2, 72))
    ours = jax.jit(lambda *both: convolution.convolve(*both, strides, "SAME", **LAYOUT))
    assert "dot_general" in ours.lower(h, kernel).as_text()
    np.testing.assert_allclose(ours(h, kernel), plain(h, kernel, strides), atol=1e-5)


@pytest.mark.parametrize(
    "inputs, options",
    [
        (64, {"kernel_dilation": 2}),
        (64, {"input_dilation": 2, "padding": 1}),
        (4, {"feature_group_count": 2}),
    ],
)
def test_a_dilated_or_grouped_layer_is_flaxs_own(inputs, options):
    [h] = normal((1, 16, 16, inputs))
    ours, flaxs = (
        layer(inputs, 72, (3, 3), rngs=nnx.Rngs(0), **options)(h)
        for layer in (convolution.Conv, nnx.Conv)
    )
    np.testing.assert_array_equal(ours, flaxs)
