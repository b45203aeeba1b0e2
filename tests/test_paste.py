"""Crops, and blending them back."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stand_ins import drawn, toy_face

from xunet import images
from xunet.faces import align
from xunet.faces.paste import paste

NOISE = np.random.default_rng(0).integers(0, 256, (200, 300, 3), np.uint8)
ROLLS = st.floats(-3.1, 3.1)
FACES = st.builds(
    toy_face, st.tuples(st.floats(-60, 360), st.floats(-60, 260)), st.floats(3, 90), ROLLS
)


def pasted(photo, face, edit):
    matrix, canvas = align.eye_frame(face, 0, 64), photo.copy()
    crop = align.cut(photo, matrix, 64)
    paste(canvas, photo, face.eyes[0], matrix, crop, edit(crop, matrix))
    return canvas


@given(FACES)
def test_crops_are_level_and_not_mirrored(face):
    outer, inner = align.transform(align.eye_frame(face, 0, 64), face.eyes[0].corners)
    np.testing.assert_allclose(inner - outer, (align.EYE_SPAN * 64, 0), atol=1e-6)
    mirrored = align.transform(align.eye_frame(face, 1, 64), face.eyes[1].corners)
    np.testing.assert_allclose(mirrored * (-1, 1) + (63, 0), [outer, inner], atol=1e-6)


@given(st.floats(0.4, 9), ROLLS)
def test_a_cut_shows_each_point_where_its_frame_says(scale, roll):
    places = np.dstack(np.indices((300, 300), np.float32)[::-1])
    matrix = align.frame(np.array([150.3, 149.6]), roll, 16 * scale, 16)
    found = align.transform(matrix, align.cut(places, matrix, 16))
    np.testing.assert_allclose(found, np.dstack(np.indices((16, 16))[::-1]), atol=0.2)


def test_a_cut_averages_rather_than_samples():
    assert align.cut(NOISE, align.frame(np.array([150, 100]), 0.3, 160, 16), 16).std() < 10


@given(FACES)
def test_no_edit_changes_nothing(face):
    np.testing.assert_array_equal(pasted(NOISE, face, lambda crop, _: crop), NOISE)


@given(FACES)
def test_any_edit_stays_near_its_eye(face):
    rows, columns = np.nonzero((pasted(NOISE, face, lambda crop, _: 255 - crop) != NOISE).any(-1))
    x, y = face.eyes[0].iris[0]
    assert (np.hypot(columns - x, rows - y) < 0.8 * face.eyes[0].width).all()


@pytest.mark.parametrize("roll", [0, 1])
def test_a_large_eye_stays_sharp_and_shows_no_ghost(roll):
    face = toy_face((450, 450), 240, roll)
    photo, truth = (drawn((700, 700), face, gaze=gaze) for gaze in ((0, 0), (0, 15)))
    matrix = align.eye_frame(face, 0, 64)
    result = pasted(photo, face, lambda *_: align.cut(truth, matrix, 64))
    fine = align.frame(face.eyes[0].iris[0], roll, 160, 160)
    enlarged = align.cut(align.cut(truth, matrix, 64), align.inverse(matrix), 700)
    ours, blurred, wanted = (
        align.cut(x, fine, 160).astype(float) for x in (result, enlarged, truth)
    )
    assert np.square(ours - wanted).mean() < 0.4 * np.square(blurred - wanted).mean()


def test_equalisation_is_undone():
    photo = NOISE[:64, :64, :1].repeat(3, -1) // 4 + np.uint8([60, 40, 30])
    flat = images.equalise(photo)
    np.testing.assert_array_equal(images.unequalise(flat, photo), photo)
    assert np.abs(images.unequalise(flat[::-1], photo) - photo[::-1].astype(int)).mean() < 2
