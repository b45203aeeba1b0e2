"""A toy face, and a finder and a redirector that understand it, for tests without any network."""

import os
import types
from pathlib import Path

import cv2
import numpy as np
import pytest

from xunet.card import Card
from xunet.faces import align
from xunet.faces.face import EYE_CORNERS, Eye, Face
from xunet.images import equalise
from xunet.redirector import Redirector

SKIN, WHITE, IRIS = (200, 150, 120), (240, 240, 240), (40, 60, 90)
TRAVEL = 0.01  # eye widths per degree


def shared(*parts):
    path = Path(os.environ.get("XUNET_SHARED", "../shared"), *parts).absolute()
    if not path.exists():
        pytest.skip(f"{path} is absent; set XUNET_SHARED")
    return path


def toy_face(centre, width, roll=0.0, openness=0.5):
    """Frontal landmarks around `centre`, the middle of two eyes that are each `width` wide."""
    place = align.inverse(align.frame(np.array(centre, float), roll, width, 1))
    mesh = np.zeros((468, 2))
    mesh[200:400] = np.random.default_rng(0).normal(0, 1.5, (200, 2))
    mesh[align._LEFT], mesh[align._RIGHT] = (-2, 0), (2, 0)
    mesh[align._FOREHEAD], mesh[align._UNDER_NOSE] = (0, -2), (0, 2)
    mesh[EYE_CORNERS] = [(-1.6, 0), (-0.6, 0), (0.6, 0), (1.6, 0)]
    arc = np.pi * np.r_[0:9, -1:-8:-1, np.zeros(55)] / 8
    left = np.column_stack([-1.1 - np.cos(arc) / 2, openness * np.sin(arc) / 2])
    outlines = [align.transform(place, left * (side, 1)) for side in (1, -1)]
    eyes = tuple(Eye(contour, contour[[0, 8]].mean(0) + np.zeros((5, 2))) for contour in outlines)
    return Face(np.column_stack([align.transform(place, mesh), np.zeros(468)]), eyes)


def drawn(shape, *faces, gaze=(0, 0)):
    """Textured skin, with each face's irises moved by `gaze` along the picture's own axes."""
    noise = np.random.default_rng(0).integers(-2, 3, (*shape, 1))
    pixels = (noise + SKIN).astype(np.uint8)
    for eye in (eye for face in faces for eye in face.eyes):
        cv2.fillPoly(pixels, [np.int32(eye.lids * 16)], WHITE, cv2.LINE_AA, 4)
        centre = np.round(16 * (eye.iris[0] - TRAVEL * eye.width * np.array(gaze[::-1])))
        cv2.circle(pixels, centre.astype(int), round(2.4 * eye.width), IRIS, -1, cv2.LINE_AA, 4)
    return pixels


def darkest(pixels):
    """The (x, y) of the irises' centre of mass."""
    mass = np.maximum(0, 130.0 - pixels[..., 0])
    return np.array([np.average(index, weights=mass) for index in np.indices(mass.shape)[::-1]])


def gaze_of(pixels, eye):
    """The inverse of `drawn`, for one eye."""
    matrix = align.frame(eye.iris[0], 0, 1.2 * eye.width, 48)
    found = align.transform(align.inverse(matrix), darkest(align.cut(pixels, matrix, 48)))
    return (eye.iris[0] - found)[::-1] / (TRAVEL * eye.width)


class ToyFinder:
    """Finds the faces that it was given, unless the picture is blank or lies on its side."""

    def __init__(self, *faces):
        self.faces = list(faces)

    def find(self, pixels):
        def shows(face):
            x, y = face.eyes[0].iris[0].round().astype(int)
            return y < pixels.shape[0] and x < pixels.shape[1] and np.ptp(pixels[y]) > 120

        return [face for face in self.faces if shows(face)]

    def follow(self, pixels, face):
        return next((found for found in self.find(pixels) if found.covers(face.centre)), None)


class ToyReader:
    card = types.SimpleNamespace(crop="eye", image_size=64, ranges={"gaze": None})

    def read(self, crops):
        offsets = np.array([darkest(crop) for crop in crops]) - (
            31.5,
            64 * align.EYE_CENTRE[1] - 0.5,
        )
        gaze = -offsets[:, ::-1] / (TRAVEL * align.EYE_SPAN * 64)
        return np.stack([gaze, np.zeros_like(gaze)], 1)


class ToyRedirector(Redirector):
    """Shifts each crop by the turn asked for, and records its requests."""

    def __init__(self, crop="eye", size=64, controls=("gaze",), equalised=False, reads=True):
        ranges = {name: [[-25, 25], [-35, 35]] for name in controls}
        sampling = {"sampler": "ddim", "guidance": "plain", "steps": 1, "w": 0}
        self.card = Card("toy", {}, crop, size, equalised, ranges, sampling, {}, [])
        self.reader, self.choices, self.requests = ToyReader() if reads else None, {}, []

    def redirect(self, images, source_gaze, gaze=None, **options):
        self.requests.append({"gaze": gaze, "source_gaze": source_gaze, **options})
        gaze = source_gaze if gaze is None else self._wanted("gaze", gaze, len(images))
        width = self.image_size * (align.EYE_SPAN if self.card.crop == "eye" else 0.18)
        shifts = TRAVEL * width * (source_gaze - gaze)[:, ::-1]
        crops = equalise(images) if self.equalised else images
        moves = [np.column_stack([np.eye(2), shift.round(3)]) for shift in shifts]
        return np.array(
            [align.cut(*pair, self.image_size) for pair in zip(crops, moves, strict=True)]
        )
