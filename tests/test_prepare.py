import argparse
import functools

import h5py
import numpy as np
import pytest

from xunet import images
from xunet.cli import inspect, prepare
from xunet.data import shards, sources, summary
from xunet.data.sources import drawn
from xunet.errors import InputError
from xunet.types import GAZE, HEAD, Frames


def run(command, *arguments):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    command.run(parser.parse_args(arguments))


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for i in range(3):
        images.write(tmp_path / "photos" / f"{i}.png", np.full((16, 16, 3), 50 * i, np.uint8))
    (tmp_path / "photos" / "labels.csv").write_text(
        "file,subject,gaze_pitch,gaze_yaw,split\n0.png,a,-5,20,train\n1.png,a,10,0,train\n"
        "2.png,b,,,train\n"
    )


def test_the_same_data_has_the_same_summary(tmp_path, capsys):
    summaries = []
    for out in "first", "second":
        run(prepare, "folder", "photos", f"--out={out}", "--crop=eye", "--size=8")
        assert f"xunet inspect {out}" in capsys.readouterr().out
        run(inspect, out, f"--out={out}.png")
        summaries.append(capsys.readouterr().out)
    assert summaries[0] == summaries[1]
    assert summaries[0].startswith("3 images of 8x8 px, kind folder, crop eye")
    assert summaries[0].splitlines()[1:] == [
        "train: 3 images, 2 subjects (1 with a single image)",
        "  gaze: pitch -5.0 to 10.0, yaw 0.0 to 20.0 degrees, known for 2 of 3",
        "  head: unknown",
    ]
    assert (tmp_path / "first.png").read_bytes() == (tmp_path / "second.png").read_bytes()


def test_no_input_is_overwritten(tmp_path):
    run(prepare, "folder", "photos", "--out=data")
    before = sorted(tmp_path.rglob("*"))
    for out in "photos", "data":
        with pytest.raises(InputError, match="already exists"):
            run(prepare, "folder", "photos", f"--out={out}")
    with pytest.raises(InputError, match="lie in the input"):
        run(inspect, "data", "--out=data/sheet.png")
    assert sorted(tmp_path.rglob("*")) == before


def test_gazecapture_is_stored_unchanged(capsys):
    pixels = np.random.default_rng(0).integers(0, 99, (2, 128, 128, 3), np.uint8)
    with h5py.File("MPIIGaze.h5", "w") as file:
        file["p00/pixels"], file["p00/labels"] = pixels, np.zeros((2, 8))
    run(prepare, "gazecapture", "MPIIGaze.h5", "--out=data")
    assert capsys.readouterr().out.startswith("note: MPIIGaze.h5")
    dataset = shards.Dataset("data")
    assert (dataset.kind, dataset.crop) == ("gazecapture", "face")
    np.testing.assert_array_equal(dataset.split("test").read([0, 1]).pixels, pixels)


def test_drawn_takes_counts_and_a_seed(command):
    run(prepare, "drawn", "--subjects=1", "--frames=2", "--seed=3", "--out=data")
    expected = [example.frame.pixels for example in drawn.examples(1, 2, 3)]
    np.testing.assert_array_equal(
        shards.Dataset("data").split("train").read([0, 1]).pixels, expected
    )
    assert "--frames: 0" in command("prepare", "drawn", "--frames=0", "--out=none", fails=True)


def test_the_default_data_is_prepared_once(tmp_path, monkeypatch):
    monkeypatch.setenv("XUNET_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(drawn, "examples", functools.partial(drawn.examples, 1, 2))
    path = sources.default_data()
    assert path.parent == tmp_path / "cache"
    assert shards.Dataset(path).kind == "drawn"
    monkeypatch.delattr(shards, "write")
    assert sources.default_data() == path


@pytest.mark.parametrize("direction", [GAZE, HEAD])
@pytest.mark.parametrize(("angles", "towards"), [((0.4, 0), (-1, 0)), ((0, 0.4), (0, -1))])
def test_positive_pitch_points_up_and_positive_yaw_left(direction, angles, towards):
    frame = Frames(np.zeros((8, 8, 3), np.uint8), np.array([angles] * 2), np.arange(2) == direction)
    drawing = summary.with_arrows(frame, "eye")
    offset = np.argwhere((drawing == summary.COLOURS[direction]).all(-1)).mean(0) - summary.CELL / 2
    np.testing.assert_allclose(offset / np.linalg.norm(offset), towards, atol=0.1)
