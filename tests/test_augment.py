"""`xunet augment`, with a model whose pictures show their angles as the colours of two bands."""

import csv
import dataclasses
import shutil
from pathlib import Path

import h5py
import jax.numpy as jnp
import numpy as np
import pytest
import tensorflow_datasets as tfds
from hypothesis import given
from hypothesis import strategies as st
from test_evaluation import CARD, make_estimator, make_model, paint

from xunet import geometry, images, registry
from xunet.augment import formats, maker
from xunet.augment.targets import Targets
from xunet.data.mixture import Mixture
from xunet.data.shards import Dataset, write
from xunet.errors import InputError
from xunet.redirector import Redirector
from xunet.request import Sampling
from xunet.resuming import resumable
from xunet.types import Example, Frames, Origin

NAMES = ("anna", "=1+1", "held out")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    angles = np.random.default_rng(0).uniform(-0.2, 0.2, (30, 2, 2))
    frames = map(
        Frames, images.to_pixels(paint(angles, np)), angles, np.ones((30, 2), bool), strict=True
    )
    examples = [
        Example(f, NAMES[i % 3], "test" if i % 3 == 2 else "train") for i, f in enumerate(frames)
    ]
    write(examples, path := tmp_path_factory.mktemp("data") / "real", kind="folder", crop="face")
    return path


@pytest.fixture
def augment(command, data, monkeypatch):
    def run(*words, model=None, estimator=None, **options):
        monkeypatch.setattr(registry, "load", lambda _: model or make_model())
        monkeypatch.setattr(registry, "load_estimator", lambda _: estimator or make_estimator())
        return command("augment", "--checkpoint=face", f"--data={data}", *words, **options)

    return run


def everything(path):
    split = Dataset(path).split("train")
    return split.read(range(len(split)))


def origins(path):
    rows = tfds.builder_from_directory(path).as_data_source(split="train")
    return [(row["source"].decode(), row["label"].decode(), row["synthetic"]) for row in rows]


def test_the_images_show_their_labels_and_say_where_they_came_from(augment, data):
    augment("--count=70", "--out=new")
    frames, real = everything("new"), Dataset(data).split("train")
    np.testing.assert_allclose(images.to_unit(frames.pixels), paint(frames.angles, np), atol=0.01)
    assert (len(frames.pixels), list(Dataset("new").splits)) == (70, ["train"])
    rows = list(tfds.builder_from_directory("new").as_data_source(split="train"))
    assert {(row["label"], row["synthetic"]) for row in rows} == {(b"requested", True)}
    sources = [int(row["source"].removeprefix(b"train/")) for row in rows]
    assert sorted(sources[:20]) == list(range(20))
    assert [row["subject"].decode() for row in rows] == [NAMES[i] for i in real.subjects[sources]]
    assert "already exists" in augment("--count=70", "--out=new", fails=True)


def test_sources_beyond_the_trained_range_are_skipped_aloud(augment, data):
    model = make_model(ranges={"gaze": [[-20, 20], [0, 20]]})
    assert "Skipped" in augment("--count=40", "--out=new", model=model)
    yaws = np.degrees(everything(data).angles[:, 0, 1])
    used = {int(row[0].split("/")[1]) for row in origins("new")}
    assert used == set(np.flatnonzero(yaws >= -5)) != set(range(len(yaws)))


def test_a_shortened_turn_of_the_eye_keeps_its_label(augment, data):
    augment("--count=40", "--out=whole")
    augment("--count=40", "--out=short", "--shorten=0.75,0.5,0.25")
    short = everything("short")
    np.testing.assert_array_equal(short.angles, everything("whole").angles)
    sources = everything(data).angles[[int(row[0].split("/")[1]) for row in origins("short")]]
    shown = images.to_unit(short.pixels)[:, [0, -1], 0, :2]
    np.testing.assert_allclose(shown[:, 1], short.angles[:, 1], atol=0.01)
    asked, drawn = (t[:, 0] - t[:, 1] for t in (short.angles - sources, shown - sources))
    shares = [(0.25 if pitch > 0 else 0.5, 0.75) for pitch, _ in asked]
    np.testing.assert_allclose(drawn, asked * shares, atol=0.02)
    assert {row[1] for row in origins("short")} == {"shortened"}


@pytest.mark.parametrize(
    "words",
    ["0.5,0.5", "1,0,0", "0,-0.1,0", "nan,0,0", "0,0,0 --turn=head", "0.1,0,0 --estimator=judge"],
)
def test_a_shortening_that_cannot_be_drawn_is_refused(augment, words):
    flags = f"--shorten={words}".split()
    assert "--shorten" in augment("--count=1", "--out=new", *flags, fails=True)


def test_a_reframed_crop_follows_the_eye_and_keeps_its_label(augment, data):
    real = everything(data)
    examples = [Example(Frames(*frame), "anna", "train") for frame in zip(*real[:3], strict=True)]
    write(examples, Path("eyes"), kind="folder", crop="eye")
    common, model = ("--data=eyes", "--turn=gaze", "--count=200"), make_model(crop="eye")
    augment(*common, "--out=still", model=model)
    augment(*common, "--out=moved", "--reframe=1,2", model=model)
    still, moved = everything("still"), everything("moved")
    np.testing.assert_array_equal(moved.angles, still.angles)
    sources = real.angles[[int(row[0].split("/")[1]) for row in origins("moved")]]
    pitches = np.degrees(moved.angles - sources)[:, 0, 0]
    sunk = (moved.pixels == still.pixels[:, :1]).all((2, 3)).sum(1) - 6  # the upper band's rows
    errors = sunk - pitches * np.where(pitches > 0, 0.1, 0.2)
    assert abs(errors).max() < 1
    assert abs(errors.mean()) < 0.1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        *((numbers, "from 0 to 8") for numbers in ("1", "1,2,3", "1,-1", "9,1", "nan,1")),
        ("1,2 --turn=head", "gaze is not turned"),
        ("1,2", "Only an eye crop"),
    ],
)
def test_a_reframing_that_cannot_be_done_is_refused(augment, words, cause):
    assert cause in augment("--count=1", "--out=new", *f"--reframe={words}".split(), fails=True)


def test_it_resumes_to_the_same_images(augment, monkeypatch):
    augment("--count=150", "--out=whole")
    made, make = [], maker.Maker.__call__

    def failing(self, number):
        made.append(number)
        if made == [0, 1]:
            raise OSError("No space left")
        return make(self, number)

    monkeypatch.setattr(maker.Maker, "__call__", failing)
    augment("--count=150", "--out=broken", fails=True)
    assert "seed is 0, not 1" in augment("--count=150", "--out=broken", "--seed=1", fails=True)
    augment("--count=150", "--out=broken")
    assert made == [0, 1, 1, 2]
    assert Dataset("broken").fingerprint == Dataset("whole").fingerprint
    assert not Path("broken.unfinished").exists()


def test_an_overshoot_cannot_be_dropped_on_resuming(tmp_path):
    begun, plain = (Sampling("ddim", "plain", 1, 0, shares).record for shares in ((0.2, 0), (0, 0)))
    with resumable(tmp_path, begun, "a job"):
        pass
    with pytest.raises(InputError, match="overshoot"), resumable(tmp_path, plain, "a job"):
        pass


def test_a_folder_reads_back_and_an_uncontrolled_angle_is_unknown(augment, command):
    model = make_model(ranges={"gaze": CARD.ranges["gaze"]})
    for form in ("folder", "shards"):
        augment("--count=20", f"--format={form}", f"--out={form}", "--gaze-range=5,15", model=model)
    with Path("folder/labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {(row["subject"], row["head_yaw"]) for row in rows} == {("anna", ""), ("'=1+1", "")}
    command("prepare", "folder", "folder", "--out=back")
    for back, direct in zip(everything("back")[:3], everything("shards")[:3], strict=True):
        np.testing.assert_allclose(back, direct, atol=1e-5)
    assert origins("back") == origins("shards")
    assert sorted(Dataset("back").split("train").subject_names) == sorted(NAMES[:2])
    assert (np.degrees(np.abs(everything("back").angles[:, 0])).max(0) <= (5, 15)).all()
    assert "beyond the trained" in augment("--count=1", "--out=x", "--gaze-range=5,40", fails=True)


def test_steds_file_reads_back(augment, command, drawn):
    assert "128 px faces" in augment("--count=1", "--out=new.h5", fails=True)
    frame = Frames(*(x[0] for x in everything(drawn)[:3]))
    example = Example(frame, "00002", "train", Origin("train/0", "requested"))
    formats.write_hdf5([example] * 3, Path("new.h5"), CARD, 3)
    command("prepare", "gazecapture", "new.h5", "--out=back")
    np.testing.assert_array_equal(everything("back").pixels[2], frame.pixels)
    np.testing.assert_array_equal(everything("back").angles[2], frame.angles)
    with h5py.File("new.h5") as file:
        assert file["00002/source"].asstr()[2] == "train/0"


def test_the_estimator_rejects_what_the_model_gets_wrong(augment):
    def timid(weights, request, keys, sampling):
        return paint(
            request.target_angles.at[:, 0].set(jnp.clip(request.target_angles[:, 0], -0.1, 0.1))
        )

    model = Redirector(CARD, {}, timid, {})
    words = "--count=40", "--targets=range", "--turn=gaze", "--estimator=judge"
    lines = augment(*words, "--out=new", model=model).splitlines()
    shares = [int(line.split(":")[1].split("%")[0]) for line in lines if line.startswith("  gaze")]
    assert (shares[0], shares[-1]) == (0, 100)
    assert np.degrees(np.abs(everything("new").angles[:, 0])).max() < 15
    assert (
        tfds.builder_from_directory("new").as_data_source(split="train")[0]["label"] == b"verified"
    )
    assert "--tolerance" in augment(*words, "--out=no", "--tolerance=1e-3", model=model, fails=True)
    taught = Redirector(dataclasses.replace(CARD, supervised_by=["judge"]), {}, timid, {})
    shutil.rmtree("new")
    assert "supervised" in augment(*words, "--out=new", model=taught, fails=True)


def test_an_estimator_cannot_verify_the_model_that_it_learnt_from(augment, data):
    augment("--count=5", "--out=new")
    pupil = make_estimator(trained_on=Mixture([Dataset(data), Dataset("new")]).describe())
    words = "--count=5", "--out=more", "--estimator=judge"
    assert "learnt from pictures by" in augment(*words, estimator=pupil, fails=True)
    assert "verified" in augment(*words, estimator=pupil, model=make_model(checksum="another"))


def test_a_direction_that_the_estimator_never_saw_vary_is_not_verified(augment):
    estimator = make_estimator(ranges=CARD.ranges | {"head": [[0, 0], [0, 0]]})
    augment("--count=5", "--out=new", "--turn=gaze", "--estimator=judge", estimator=estimator)
    assert everything("new").known.tolist() == [[True, False]] * 5


@given(st.floats(-45, 45), st.floats(0, 0.9))
def test_a_shortened_turn_ends_within_the_trained_range(data, yaw, share):
    targets = Targets(CARD, Dataset(data).split("train"), ["gaze"], True, {}, [share] * 3)
    sources = np.radians([[[0, yaw], [0, 0]]] * 20)
    angles, found = targets.draw(sources, np.random.default_rng(0))
    assert found.all() or abs(yaw) > 20
    assert (np.degrees(np.abs(targets.shown(sources, angles)[found])) <= 20.01).all()


@given(st.floats(-70, 70), st.booleans())
def test_no_target_is_out_of_range_or_of_the_eyes_reach(data, head_yaw, fill):
    targets = Targets(CARD, Dataset(data).split("train"), ["gaze"], fill, {})
    sources = np.radians([[[0, 0], [0, head_yaw]]] * 20)
    angles, found = targets.draw(sources, np.random.default_rng(0))
    assert found.all() or abs(head_yaw) > 35
    assert (np.degrees(np.abs(angles[:, 0])) <= 20.001).all()
    assert (
        geometry.angular_error(angles[found, 0], angles[found, 1])
        <= geometry.EYE_REACH.max() + 0.01
    ).all()


def test_the_head_turns_no_further_than_the_source_can_show(data):
    targets = Targets(CARD, Dataset(data).split("train"), ["gaze", "head"], True, {})
    angles, found = targets.draw(np.radians([[[0, 30]] * 2] * 50), np.random.default_rng(0))
    assert found.all()
    assert np.degrees(angles[:, 1, 1]).min() > 5


def test_a_start_that_fails_does_not_block_the_next(augment):
    assert "px are needed" in augment(
        "--count=1", "--out=new", model=make_model(image_size=99), fails=True
    )
    assert "Wrote 1 " in augment("--count=1", "--out=new")
