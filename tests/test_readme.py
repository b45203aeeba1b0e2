"""The README's three jobs, command for command, at a small size."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import av
import h5py
import numpy as np
import pytest
import skimage.data
from helpers import TINY
from stand_ins import shared
from test_evaluation import no_weights

from xunet import checkpoints, images
from xunet.data.shards import Dataset
from xunet.data.sources.drawn import examples
from xunet.evaluation import metrics

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:lpips_")]
ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text("utf-8")


def fields(changes):
    return " ".join(f"--config.{field}={value}" for field, value in changes.items())


ESTIMATOR = "--config=estimator_small " + fields({"data.image_size": 16, "model.width": 8})
EQUALISED = {"data.equalise": True, "train.augment": False, "train.warmup_steps": 10}
SMALLER = {
    "python sample.py": "xunet sample",
    "--count=10000": "--count=8",
    "--config=estimator_small": f"{ESTIMATOR} --config.train.steps=2",
    "--config=estimator_vgg": f"{ESTIMATOR} {fields(EQUALISED | {'train.steps': 2, 'seed': 1})}",
    "--config=estimator_resnet": f"{ESTIMATOR} {fields(EQUALISED | {'train.steps': 400})}",
    "--config=thesis": f"--config=thesis {fields(TINY | {'train.steps': 2})}",
    "xunet evaluate": "xunet evaluate --pairs=4 --steps=2",
}


@pytest.fixture
def follow(command):
    def follow(heading):
        block = re.search(rf"## {heading}\n.*?```sh\n(.*?)```", README, re.DOTALL)[1]
        block = re.sub(
            "|".join(SMALLER), lambda found: SMALLER[found[0]], block.replace("\\\n", "")
        )
        return [command(*shlex.split(line, comments=True)[1:]) for line in block.splitlines()]

    return follow


@pytest.fixture(scope="module")
def models():
    return shared("models")


def test_fixing_a_photo_and_a_video(models, follow, monkeypatch):
    monkeypatch.setenv("XUNET_MODELS", str(models))
    images.write(Path("me.jpg"), photo := skimage.data.astronaut())
    with av.open("talk.mp4", "w") as file:
        stream = file.add_stream("libx264", 30, width=512, height=512)
        for frame in [*[av.VideoFrame.from_ndarray(photo, "rgb24")] * 3, None]:
            file.mux(stream.encode(frame))
    follow("Fix a photo or a video")
    change = np.abs(np.float32(images.read(Path("up_right.jpg"))) - images.read(Path("me.jpg")))
    assert change[90:115, 190:260].mean() > 5 * change.mean()
    assert images.read(Path("fixed.jpg")).shape == photo.shape
    with av.open("fixed.mp4") as file:
        assert len(list(file.decode(video=0))) == 3


def test_making_labelled_data(follow):
    lines = ["file,subject,gaze_pitch,gaze_yaw"]
    for number, (frame, subject, *_) in enumerate(examples(3, 2)):
        images.write(Path(f"my_eyes/{number}.png"), frame.pixels[20:60, 18:58])
        lines.append("{}.png,{},{},{}".format(number, subject, *np.degrees(frame.angles[0])))
    Path("my_eyes/labels.csv").write_text("\n".join(lines))
    assert "trained to step 2" in follow("Make labelled data")[-1]
    assert len(Dataset("datasets/new").split("train")) == 8


def test_the_training_script(drawn, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    words = re.search(r"`python (train.py .*?)`", README)[1].replace("runs/", f"{tmp_path}/")
    smaller = f"--data={drawn} {fields(TINY | {'train.steps': 2})}"
    monkeypatch.setattr(sys, "argv", shlex.split(f"{words} {smaller}"))
    runpy.run_path(sys.argv[0], run_name="__main__")
    assert checkpoints.saved_steps(tmp_path / "demo") == [2]


def test_reproducing_the_thesis(follow, monkeypatch):
    monkeypatch.setattr(metrics, "load_lpips", no_weights)
    frames = [example.frame for example in examples(2, 24)]
    with h5py.File("GazeCapture.h5", "w") as file:
        file["00002/pixels"] = [frame.pixels for frame in frames]
        file["00002/labels"] = [frame.angles.ravel() for frame in frames]
        file["00010"] = file["00002"]  # a test person, whom the small judge then knows
    assert "w=4, plain, ancestral" in follow("Reproduce the thesis")[-2]
    assert Path("exports/thesis/card.json").exists()
