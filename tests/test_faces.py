"""The real face networks, on real photos."""

import io
import zipfile

import cv2
import numpy as np
import pytest
import skimage.data
from stand_ins import shared

from xunet import images
from xunet.faces import align
from xunet.faces.face import EYE_CORNERS
from xunet.faces.landmarks import Finder

ASTRONAUT = skimage.data.astronaut()[:256, 100:356]
IRISES = np.array([(103.5, 101.0), (146.5, 103.5)])


@pytest.fixture(scope="module")
def finder():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XUNET_MODELS", str(shared("models")))
        return Finder()


@pytest.mark.parametrize(
    "degrees, width, size",
    [
        (0, 256, 256),
        (40, 300, 300),
        (-90, 256, 256),
        (180, 256, 256),
        (0, 100, 900),
        (0, 2400, 700),
    ],
    ids=["plain", "tilted", "sideways", "upside down", "filling the frame", "tiny"],
)
def test_a_face_is_found_at_any_tilt_and_size(finder, degrees, width, size):
    matrix = align.frame(np.array([125, 115]), np.radians(degrees), width, size)
    photo = cv2.warpAffine(ASTRONAUT, matrix, (size, size))
    [face] = finder.find(photo)
    for found in face, finder.follow(photo, face):
        irises = align.transform(align.inverse(matrix), np.array([e.iris[0] for e in found.eyes]))
        np.testing.assert_allclose(irises, IRISES, atol=3)
    assert finder.follow(photo * 0, face) is None


def test_faces_come_from_left_to_right(finder):
    faces = finder.find(np.hstack([ASTRONAUT, ASTRONAUT[:, ::-1], ASTRONAUT]))
    assert [face.centre[0] // 256 for face in faces] == [0, 1, 2]


@pytest.mark.parametrize("pixels", [skimage.data.coffee(), ASTRONAUT[:1], ASTRONAUT[:1, :1]])
def test_other_pictures_have_no_face(finder, pixels):
    assert finder.find(pixels) == []


def test_a_frontal_face_is_framed_as_in_sted(finder):
    [face] = finder.find(
        images.resize(images.read(shared("data/photos/composite_f_white.jpg")), 400)
    )
    np.testing.assert_allclose(np.degrees(align.head_angles(face)), 0, atol=4)
    corners = align.transform(align.face_frame(face, 128), face.mesh[EYE_CORNERS, :2])
    np.testing.assert_allclose(
        corners, [(25.6, 37.8), (48.1, 40.2), (80, 40.1), (102.2, 38)], atol=2
    )


def test_head_angles_have_the_projects_signs(finder):
    with zipfile.ZipFile(shared("data/pointing04.zip")) as archive:
        rows = [line.split(",") for line in archive.read("labels.csv").decode().splitlines()[1:26]]
        for name, _, *label, _ in (row for row in rows if row[2] == row[3] in ("30", "-30")):
            [face] = finder.find(images.read(io.BytesIO(archive.read(name))))
            assert (np.degrees(align.head_angles(face)) / np.float64(label) > 0.3).all()
