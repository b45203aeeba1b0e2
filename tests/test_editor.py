"""Requests, on a toy face."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stand_ins import ToyFinder, ToyRedirector, drawn, gaze_of, toy_face

from xunet import InputError
from xunet.photo import Editor, EditWarning
from xunet.redirector import RangeWarning

FACES = [toy_face((70, 60), 30), toy_face((230, 70), 24)]
GROUP = drawn((120, 320), *FACES, gaze=(0, 10))
TURNS = st.tuples(st.floats(-5, 5), st.floats(-5, 5))


def editor(*faces, model=None, **request):
    return Editor(model or ToyRedirector(), finder=ToyFinder(*faces or FACES), **request)


@settings(max_examples=10)
@given(TURNS, TURNS, st.floats(-3.1, 3.1), st.booleans())
def test_directions_are_the_photos_own_however_the_head_tilts(own, asked, roll, relative):
    face = toy_face((100, 100), 40, roll)
    request = {"nudge" if relative else "gaze": asked}
    edited = editor(face, source_gaze=own, **request).edit(drawn((200, 200), face, gaze=own))
    for eye in face.eyes:
        np.testing.assert_allclose(
            gaze_of(edited, eye), np.add(asked, relative * np.array(own)), atol=1
        )


@pytest.mark.parametrize("roll", [0, 2])
@pytest.mark.parametrize(
    "request_, yaw", [({"gaze": (0, 8)}, 6), ({"gaze": (0, -4)}, -4), ({"nudge": (0, 2)}, 8)]
)
def test_a_gap_within_the_readers_error_is_left_but_a_nudge_is_made(request_, yaw, roll):
    face = toy_face((100, 100), 40, roll)
    edited = editor(face, **request_).edit(drawn((200, 200), face, gaze=(0, 6)))
    np.testing.assert_allclose(gaze_of(edited, face.eyes[0]), (0, yaw), atol=0.8)


@pytest.mark.parametrize("face, yaws", [(None, [0, 0]), (1, [0, 10]), (2, [10, 0])])
def test_everyone_looks_into_the_camera_unless_one_is_picked(face, yaws):
    model = ToyRedirector()
    edited = editor(model=model, face=face).edit(GROUP)
    np.testing.assert_allclose([gaze_of(edited, f.eyes[0])[1] for f in FACES], yaws, atol=1)
    [request] = model.requests
    np.testing.assert_array_equal(request["source_gaze"][0], request["source_gaze"][1])
    assert request["same_noise"]


@pytest.mark.parametrize("equalised", [False, True])
def test_a_face_model_edits_the_eyes_with_the_angles_given(equalised):
    model = ToyRedirector("face", 128, ("gaze", "head"), equalised, reads=False)
    same = editor(model=model, source_gaze=(0, 10), gaze=(0, 10)).edit(GROUP)
    np.testing.assert_array_equal(same, GROUP)
    edited = editor(model=model, source_gaze=(0, 10)).edit(GROUP)
    for eye in FACES[0].eyes:
        np.testing.assert_allclose(gaze_of(edited, eye), 0, atol=2)
    with pytest.raises(InputError, match="--source-gaze"):
        editor(model=model)


def test_head_gives_the_aligned_faces_and_leaves_their_gaze():
    model = ToyRedirector("face", 128, ("gaze", "head"), reads=False)
    assert editor(model=model, head=(0, 9), source_gaze=(0, 10)).edit(GROUP).shape == (128, 256, 3)
    [request] = model.requests
    assert request["gaze"] is None
    np.testing.assert_array_equal(request["head"], [(0, 9)] * 2)


@pytest.mark.parametrize("head, said", [(None, ""), ((0, 20), " and the head by 0,20")])
def test_a_tilted_faces_turn_is_reported_as_it_is_shown(head, said):
    model = ToyRedirector("face", 128, ("gaze", "head"), reads=False)
    face, lines = toy_face((100, 100), 40, 0.5), []
    request = {"source_gaze": (0, 0), "source_head": (0, 0), "nudge": (0, 10), "head": head}
    editor(face, model=model, report=lines.append, **request).edit(drawn((200, 200), face))
    assert lines == [f"Turning the gaze by 0,10{said} degrees"]


def test_an_aligned_crop_is_redirected_whole():
    model, crop = ToyRedirector(), GROUP[:64, 130:194]
    edited = editor(model=model, source_gaze=(0, 10)).edit(crop)
    np.testing.assert_array_equal(
        edited, model.redirect(crop[None], np.array([(0, 10)]), (0, 0))[0]
    )


def test_closed_eyes_are_left_alone():
    closed = toy_face((230, 70), 24, openness=0.05)
    with pytest.warns(EditWarning, match="Face 2 has its eyes closed"):
        edited = editor(FACES[0], closed).edit(GROUP)
    np.testing.assert_array_equal(edited[:, 160:], GROUP[:, 160:])
    with pytest.raises(InputError, match="closed"):
        editor(closed).edit(GROUP)


def test_angles_outside_the_trained_range_are_reported():
    with pytest.warns(RangeWarning):
        editor(gaze=(40, 0)).edit(GROUP)
    with pytest.warns(EditWarning, match="own gaze"):
        editor(source_gaze=(0, 50)).edit(GROUP)


@pytest.mark.parametrize(
    "request_, pixels, named",
    [
        ({}, np.zeros_like(GROUP), "No face"),
        ({}, GROUP / 255, "uint8"),
        ({"face": 3}, GROUP, "only 2"),
        ({"face": 0}, GROUP, "from 1"),
        ({"gaze": (0, 0), "nudge": (1, 1)}, GROUP, "not both"),
        ({"nudge": (np.nan, 0)}, GROUP, "nudge must be finite"),
        ({"head": (0, 0)}, GROUP, "cannot turn the head"),
        ({"model": ToyRedirector("custom")}, GROUP, "custom crops"),
    ],
)
def test_bad_requests_are_named(request_, pixels, named):
    with pytest.raises(InputError, match=named):
        editor(**request_).edit(pixels)
