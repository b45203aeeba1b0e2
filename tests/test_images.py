import io

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from xunet import images
from xunet.errors import InputError

PICTURE = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
GREY = np.repeat(PICTURE[..., :1], 3, -1)
seeded = settings(max_examples=30, deadline=None, derandomize=True)


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return io.BytesIO(file.getvalue())


@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, 1), (8, 3)])
def test_a_photo_is_turned_upright(orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = saved(Image.fromarray(np.rot90(PICTURE, turns)), exif=exif)
    np.testing.assert_array_equal(images.read(file), PICTURE)


@pytest.mark.parametrize(
    ("image", "kind", "expected"),
    [
        (Image.fromarray(GREY[..., 0]), "PNG", GREY),
        (Image.fromarray(GREY[..., 0].astype(np.uint16) * 257), "PNG", GREY),
        (Image.fromarray(GREY[..., 0].astype(np.uint16) * 257), "PPM", GREY),
        (Image.fromarray(PICTURE).convert("RGBA"), "PNG", PICTURE),
        (Image.fromarray(PICTURE).quantize(method=Image.Quantize.MEDIANCUT), "PNG", PICTURE),
        (Image.fromarray(PICTURE).convert("CMYK"), "TIFF", PICTURE),
        (Image.new("RGBA", (1, 1), (9, 9, 9, 0)), "PNG", [[[255, 255, 255]]]),
        (Image.new("LA", (1, 1), (0, 128)), "PNG", [[[127, 127, 127]]]),
    ],
)
def test_every_mode_becomes_rgb(image, kind, expected):
    pixels = images.read(saved(image, kind))
    assert pixels.dtype == np.uint8
    np.testing.assert_array_equal(pixels, expected)


def test_unreadable_files_are_named(tmp_path, monkeypatch):
    whole = saved(Image.fromarray(PICTURE)).getvalue()
    with pytest.raises(InputError, match=r"cut\.png is damaged"):
        images.read(io.BytesIO(whole[:100]), "cut.png")
    with pytest.raises(InputError, match=r"text\.png is not an image"):
        images.read(io.BytesIO(b"hello"), "text.png")
    with pytest.raises(InputError, match=r"Cannot open .*absent\.png"):
        images.read(tmp_path / "absent.png")
    monkeypatch.setattr(images, "MAX_PIXELS", 47)
    with pytest.raises(InputError, match="more than 47 pixels"):
        images.read(io.BytesIO(whole), "large.png")


@pytest.mark.parametrize("suffix", [*images.WRITE_OPTIONS, ".PNG"])
def test_the_extension_picks_the_format(tmp_path, suffix):
    path, flat = tmp_path / "new" / f"a{suffix}", np.full((8, 8, 3), (200, 100, 50), np.uint8)
    images.write(path, flat)
    with Image.open(path) as image:
        assert image.format == Image.registered_extensions()[suffix.lower()]
    np.testing.assert_allclose(images.read(path), flat, atol=3)


def test_an_unknown_extension_writes_nothing(tmp_path):
    with pytest.raises(InputError, match=r"a\.txt"):
        images.write(tmp_path / "a.txt", PICTURE)
    assert not list(tmp_path.iterdir())


@seeded
@given(arrays(np.uint8, st.sampled_from([(8, 8, 3), (0, 8, 8, 3), (2, 3, 8, 8, 3)])))
def test_shrinking_averages_areas(pixels):
    means = pixels.reshape(*pixels.shape[:-3], 2, 4, 2, 4, 3).mean((-4, -2))
    np.testing.assert_allclose(images.resize(pixels, 2), means, atol=0.51)
    assert images.resize(pixels, 8) is pixels
    assert images.resize(pixels, 9).shape == (*pixels.shape[:-3], 9, 9, 3)


def test_each_picture_is_equalised_by_the_formula():
    luma = np.random.default_rng(1).integers([[[0]], [[90]]], [[[60]], [[200]]], (2, 16, 16))
    pixels = np.repeat(luma[..., None], 3, -1).astype(np.uint8)
    for y, result in zip(luma, images.equalise(pixels), strict=True):
        below = np.cumsum(np.bincount(y.ravel()))
        expected = 255 * (below[y] - below[y.min()]) / (y.size - below[y.min()])
        np.testing.assert_allclose(result[..., 1], expected, atol=0.501)
    np.testing.assert_array_equal(pixels[..., 0], luma)


def test_equalising_keeps_the_chroma():
    grey = np.random.default_rng(2).integers(100, 140, (16, 16, 1))
    result = images.equalise((grey + np.array([12, 0, -12])).astype(np.uint8)).astype(int)
    unclipped = result[(result > 0).all(-1) & (result < 255).all(-1)]
    np.testing.assert_allclose(unclipped[:, 0] - unclipped[:, 2], 24, atol=2)


@pytest.mark.parametrize("wrap", [lambda function: function, jax.jit])
def test_unit_range_round_trip(wrap):
    levels = np.arange(256, dtype=np.uint8)
    unit = wrap(images.to_unit)(levels)
    assert unit.dtype == np.float32
    np.testing.assert_allclose(unit, np.linspace(-1, 1, 256), atol=1e-6)
    np.testing.assert_array_equal(wrap(images.to_pixels)(unit), levels)
    np.testing.assert_array_equal(wrap(images.to_pixels)(np.float32([-3, 3])), [0, 255])
