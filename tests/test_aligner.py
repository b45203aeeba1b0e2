"""Crops from whole photos, on a toy face."""

import numpy as np
import pytest
from stand_ins import ToyFinder, ToyReader, drawn, shared, toy_face

from xunet import InputError
from xunet.cli.main import main
from xunet.data.shards import Dataset
from xunet.data.sources.aligner import Aligner
from xunet.types import GAZE, HEAD, Example, Frames


def photo(pixels, gaze=(0, 0)):
    return Example(Frames(pixels, np.radians([gaze, (0, 0)]), np.array([True, False])), "a", "val")


@pytest.mark.parametrize("roll", [0, 0.6, -2])
def test_labels_turn_with_the_crop(roll):
    face, notes = toy_face((100, 100), 40, roll), []
    photos = [photo(drawn((200, 200), face, gaze=(3, -8)), (3, -8)), photo(drawn((200, 200)))]
    aligner = Aligner("eye", None, False, ToyFinder(face))
    crops = list(
        aligner.source(zip(["me.jpg", "wall.jpg"], photos, strict=True), 2, notes.append).examples
    )
    assert [crop.subject for crop in crops] == ["a left", "a right"]
    seen = ToyReader().read([crop.frame.pixels for crop in crops]).mean(0)[GAZE]
    np.testing.assert_allclose(np.degrees(crops[0].frame.angles[GAZE]), seen, atol=1)
    assert crops[0].frame.known.tolist() == [True, False]
    assert "wall.jpg shows 0 faces" in notes[0]


def test_photos_without_a_face_are_refused():
    source = Aligner("face", None, False, ToyFinder()).source(
        [("a", photo(drawn((9, 9))))], 1, print
    )
    with pytest.raises(InputError, match="No photo shows exactly one face"):
        list(source.examples)


def test_the_head_is_read_only_where_it_is_blank(tmp_path, monkeypatch):
    monkeypatch.setenv("XUNET_MODELS", str(shared("models")))
    for name in "ab":
        (tmp_path / f"{name}.jpg").write_bytes(shared("data/photos/selfie_1.jpg").read_bytes())
    (tmp_path / "labels.csv").write_text(
        "file,subject,head_pitch,head_yaw\na.jpg,a,0,40\nb.jpg,a,,\n"
    )
    flags = ["--crop=face", "--align", "--read-head", f"--out={tmp_path / 'out'}"]
    main(["prepare", "folder", str(tmp_path), *flags])
    given, read = (frames := Dataset(tmp_path / "out").split("train").read([0, 1])).angles
    assert frames.pixels.shape == (2, 128, 128, 3)
    assert frames.known.tolist() == [[False, True]] * 2
    assert np.degrees(np.linalg.norm(given[HEAD])) == pytest.approx(40, abs=1)
    assert 0 < np.degrees(np.linalg.norm(read[HEAD])) < 20
