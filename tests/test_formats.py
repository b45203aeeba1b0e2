"""What users stored keeps opening. `format_1` was written by 0.1.0: never write it again."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import tiny

import xunet
from xunet.data.shards import Dataset

STORED = Path(__file__).with_name("format_1")


@pytest.fixture
def frames():
    return Dataset(STORED / "shards").split("train").read(range(4))


def test_shards_open(frames):
    with np.load(STORED / "expected.npz") as expected:
        np.testing.assert_array_equal(frames.pixels, expected["pixels"])
        np.testing.assert_array_equal(frames.angles, expected["angles"])


def test_an_export_draws_what_it_drew(frames):
    found = xunet.load(STORED / "export").redirect_pairs(frames, frames, steps=2, w=1)
    with np.load(STORED / "expected.npz") as expected:
        np.testing.assert_allclose(found, np.float32(expected["results"]), atol=1)


def test_a_work_directory_resumes(tmp_path):
    workdir = shutil.copytree(STORED / "run", tmp_path / "run")
    config = tiny("columbia", loss__gaze=0, loss__head=0, loss__features=0, train__sheet_every=0)
    config.loss.late_erasure = 0.0  # CHANGELOG.md's step for 0.8.0,
    config.loss.update(late_blend=0.0, late_from=0)  # for 0.6.0,
    config.model.rigid, config.loss.blend = False, 0.0  # for 0.5.0,
    config.diffusion.update(shift=-4.0, unconditional=0.1)  # for 0.4.0
    config.loss.update(slack=0, fade=0.3)  # and for 0.3.0
    config.train.halve_every = 3000
    config.train.steps = 20  # all is checked and restored, and no step needs compiling
    assert xunet.load(workdir).card == xunet.load(STORED / "export").card
    assert xunet.train_and_evaluate(config, workdir, STORED / "shards") == 20


def test_a_stored_config_gains_new_fields_and_loses_removed_ones():
    stored = {"method": "xunet", "diffusion": {"shift": -4.0, "pose_offset": 6.0}}
    assert xunet.configs.completed(stored)["diffusion"] == {"shift": -4.0}
    today = xunet.configs.load("estimator_small").to_dict()
    train = {
        name: value
        for name, value in today["train"].items()
        if name not in ("distort", "glasses", "muon")
    }
    assert xunet.configs.completed(today | {"train": train}) == today
