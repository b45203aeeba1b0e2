"""The public interface, on the bundled checkpoint and on a stand-in for a network."""

import dataclasses

import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stand_ins import ToyFinder

import xunet
from xunet import images, registry
from xunet.data.render.drawing import random_avatar
from xunet.data.render.renderer import render
from xunet.estimator import Estimator
from xunet.photo import Editor
from xunet.redirector import RangeWarning, Redirector
from xunet.showcase import example_face

TURNS = np.array([(0, 20), (0, -20), (14, 0), (-14, 0)])


@pytest.fixture(scope="module")
def face():
    return xunet.load("face")


@pytest.fixture(scope="module")
def echo(face):
    """A gaze-only model that returns its source, with the wanted pitch in the first pixel."""

    def generate(weights, request, keys, sampling):
        pitch = jnp.degrees(request.target_angles[:, 0, 0])
        return request.source.at[:, 0, 0, 0].set(pitch / 127.5 - 1)

    card = dataclasses.replace(face.card, image_size=4, ranges={"gaze": [[0, 80], [-20, 20]]})
    return Redirector(card, {}, generate, face.choices)


@pytest.mark.parametrize("w", [0, 4])
@pytest.mark.parametrize("name", ["gaze", "head"])
def test_an_unseen_face_turns_as_asked_without_source_angles(face, name, w):
    avatar, frontal = random_avatar(np.random.default_rng(12345)), np.zeros(2)
    truths = np.stack(
        [render(avatar, **{"gaze": frontal, "head": frontal, name: t}) for t in np.radians(TURNS)]
    )
    source = render(avatar, frontal, frontal)
    # The default overshoot makes up for real eyes, which it turns less than drawn ones.
    results = face.redirect(np.stack([source] * 4), w=w, overshoot=(0, 0), **{name: TURNS})
    errors = ((np.float32(results)[:, None] - truths) ** 2)[:, :, 26:50, 20:108].mean((2, 3, 4))
    copying = ((np.float32(source) - truths) ** 2)[:, 26:50, 20:108].mean((1, 2, 3))
    assert errors.argmin(1).tolist() == [0, 1, 2, 3]
    assert (errors.diagonal() < copying / 2).all()


def test_one_step_cannot_draw_on_several_images(face):
    with pytest.raises(xunet.InputError, match="more steps"):
        face.redirect(example_face()[None], steps=1, together=True)


def test_w_seed_steps_and_angles_change_the_picture_without_recompiling(face):
    source, usual = example_face()[None], {"gaze": (5, 10), "w": 0, "steps": 2, "seed": 0}
    first = face.redirect(source, **usual)
    compiled = face._run._cache_size()
    np.testing.assert_array_equal(face.redirect(source, **usual), first)
    for change in ({"w": 4}, {"w": 0.5}, {"seed": 1}, {"steps": 3}, {"gaze": (0.0, -9.5)}):
        assert (face.redirect(source, **usual | change) != first).any(), change
    assert face._run._cache_size() == compiled


@pytest.mark.parametrize("name", ["face", "eyes"])
def test_a_bundled_checkpoint_is_under_12_mb(name):
    assert sum(path.stat().st_size for path in registry.locate(name).rglob("*")) < 12e6


@given(st.integers(0, 70))
def test_any_number_of_images_comes_back_in_order(echo, count):
    pixels = np.random.default_rng(count).integers(0, 256, (count, 4, 4, 3), np.uint8)
    gaze = np.stack([np.arange(count), np.zeros(count)], 1)
    result = echo.redirect(pixels, gaze=gaze, source_gaze=(0, 0))
    pixels[:, 0, 0, 0] = np.arange(count)
    np.testing.assert_array_equal(result, pixels)


def test_a_direction_left_out_stays_as_it_is(echo):
    assert echo.redirect(np.zeros((1, 4, 4, 3), np.uint8), source_gaze=(17, 0))[0, 0, 0, 0] == 17


def test_an_angle_outside_the_trained_range_gets_a_warning(echo):
    with pytest.warns(RangeWarning, match="yaw -20 to 20"):
        echo.redirect(np.zeros((1, 4, 4, 3), np.uint8), gaze=(0, 30), source_gaze=(0, 0))


@pytest.mark.parametrize(
    "change, named",
    [
        ({"source_gaze": None}, "source_gaze"),
        ({"head": (0, 0)}, "cannot turn the head"),
        ({"gaze": (np.nan, 0)}, "finite"),
        ({"gaze": (120, 0)}, "90"),
        ({"gaze": np.zeros((3, 2))}, r"\[2, 2\]"),
        ({"gaze": "left"}, "degrees"),
        ({"images": np.zeros((2, 4, 4, 3))}, "uint8"),
        ({"images": np.zeros((2, 5, 5, 3), np.uint8)}, "4, 4, 3"),
        ({"steps": 0}, "steps"),
        ({"w": np.inf}, "w must"),
        ({"seed": -1}, "seed"),
        ({"sampler": "euler"}, "euler"),
    ],
)
def test_bad_arguments_are_named(echo, change, named):
    usual = {"images": np.zeros((2, 4, 4, 3), np.uint8), "gaze": (0, 0), "source_gaze": (0, 0)}
    with pytest.raises(xunet.InputError, match=named):
        echo.redirect(**usual | change)


def test_sample_says_what_it_did(command, tmp_path):
    output = command("sample", "--w=4")
    for told in ("Checkpoint face", "sampler ddim", "steps", "w=4", "sample.png"):
        assert told in output
    assert images.read(tmp_path / "sample.png").shape[0] > 3 * 128


def test_a_list_of_weights_adds_a_column_each(command, drawn, tmp_path):
    command("sample", f"--data={drawn}", "--w=0,2,4", "--out=sheet.jpg")
    assert images.read(tmp_path / "sheet.jpg").shape[1] // 128 == 5


def test_sample_redirects_one_crop_and_never_overwrites_it(command, face, tmp_path, monkeypatch):
    monkeypatch.setattr("xunet.faces.landmarks.Finder", ToyFinder)
    images.write(tmp_path / "me.png", example_face())
    command("sample", "--checkpoint=face", "--image=me.png", "--gaze=-10,20", "--out=new.png")
    expected = face.redirect(example_face()[None], gaze=(-10, 20))[0]
    np.testing.assert_array_equal(images.read(tmp_path / "new.png"), expected)
    assert "overwrite" in command("sample", "--image=me.png", "--out=me.png", fails=True)


@pytest.mark.parametrize(
    "flag, named",
    [
        ("--checkpoint=nowhere", "nowhere"),
        ("--checkpoint=.", "card.json"),
        ("--gaze=10", "PITCH,YAW"),
        ("--w=strong", "--w"),
        ("--image=missing.png", "missing.png"),
        ("--out=picture.doc", "picture.doc"),
    ],
)
def test_bad_sampling_input_is_named(command, flag, named):
    assert named in command("sample", flag, fails=True)


def test_data_that_does_not_fit_the_checkpoint_is_refused(command, tmp_path):
    for name in "ab":
        images.write(tmp_path / f"{name}.png", images.resize(example_face(), 64))
    rows = "file,subject,gaze_pitch,gaze_yaw,head_pitch,head_yaw\na.png,1,5,9,0,8\nb.png,1,-9,5,7,0"
    (tmp_path / "labels.csv").write_text(rows)
    for crop, named in (("eye", "face crops"), ("face", "64 px"), ("custom", "face crops")):
        command("prepare", "folder", ".", f"--crop={crop}", f"--out={tmp_path}-{crop}")
        assert named in command("sample", f"--data={tmp_path}-{crop}", fails=True)
    assert "Wrote" in command("sample", f"--data={tmp_path}-custom", "--checkpoint=eyes")


def test_an_estimator_for_another_crop_does_not_read_an_aligned_picture(face):
    card = dataclasses.replace(face.card, crop="eye")
    editor = Editor(face, estimator=Estimator(card, {}, None), finder=ToyFinder())
    with pytest.raises(xunet.InputError, match="reads eye crops"):
        editor.edit(example_face())


def test_an_estimator_takes_a_batch_of_uint8_pictures(face):
    assert face.reader.read(example_face()[None][:0]).shape == (0, 2, 2)
    for wrong in (example_face(), example_face()[None] / 255):
        with pytest.raises(xunet.InputError, match="uint8"):
            face.reader.read(wrong)
