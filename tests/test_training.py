"""Whole runs: resuming, work directories, exports, and the train command."""

import json
import shlex
import shutil
import signal

import numpy as np
import pytest
from helpers import TINY, tiny

import xunet
from xunet import checkpoints, configs
from xunet.data import pairs, shards
from xunet.data.sources.drawn import examples
from xunet.files import exclusive

FLAGS = [f"--config.{field}={value}" for field, value in TINY.items()]


def test_a_run_stopped_by_a_signal_resumes_to_the_unbroken_weights(
    trained, drawn, tmp_path, monkeypatch
):
    config, stream = tiny("face", train__steps=4, train__sheet_every=0), pairs.stream_pairs

    def interrupted(*arguments, **options):
        yield next(batches := stream(*arguments, **options))
        yield next(batches)
        signal.raise_signal(signal.SIGTERM)
        yield from batches

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt, match="step 3"):
        patch.setattr(pairs, "stream_pairs", interrupted)
        xunet.train_and_evaluate(config, tmp_path, drawn)
    halfway = xunet.load(tmp_path).card
    assert xunet.train_and_evaluate(config, tmp_path, drawn) == 4
    assert halfway.checksum != xunet.load(tmp_path).card.checksum
    assert xunet.load(tmp_path).card.checksum == xunet.load(trained).card.checksum


def test_a_run_leaves_checkpoints_logs_and_a_sheet(trained):
    assert checkpoints.saved_steps(trained) == [2, 4]
    assert (trained / "sheets" / "4.png").is_file()
    [events] = (trained / "logs").iterdir()
    assert b"denoiser/loss" in events.read_bytes()
    assert b"samples" in events.read_bytes()


def test_the_printed_command_samples_the_run(command, trained, drawn, tmp_path):
    flags = [f"--workdir={trained}", f"--data={drawn}", "--config.train.steps", 4, *FLAGS]
    last_line = command("train", "--config=face", *flags).splitlines()[-1]
    assert "step 4" in command(*shlex.split(last_line)[1:], "--pairs=2")
    assert (tmp_path / "sample.png").is_file()


def test_an_export_is_the_run_and_names_no_path(command, trained, tmp_path):
    command("export", trained, "--out=export")
    run, export = xunet.load(trained), xunet.load("export")
    assert export.card == run.card
    files = [path for path in (tmp_path / "export").rglob("*") if path.is_file()]
    assert not any(str(tmp_path).encode() in path.read_bytes() for path in files)
    assert "already exists" in command("export", trained, "--out=export", fails=True)


def test_a_run_with_a_bundled_name_is_the_one_exported(command, trained, tmp_path):
    (tmp_path / "eyes").symlink_to(trained)
    command("export", "eyes", "--out=export")
    assert xunet.load("export").card == xunet.load(trained).card
    assert "does not exist" in command("export", "./face", "--out=other", fails=True)


@pytest.mark.parametrize("damage", ["flip", "truncate", "reshape", "version", "card"])
def test_a_damaged_export_is_refused(command, trained, tmp_path, damage):
    xunet.export(trained, tmp_path / "export")
    card = tmp_path / "export" / "card.json"
    fields = json.loads(card.read_text())
    largest = max((tmp_path / "export").glob("**/d/*"), key=lambda path: path.stat().st_size)
    data = bytearray(largest.read_bytes())
    if damage == "flip":
        data[::200] = bytes(byte ^ 1 for byte in data[::200])
    fields["config"]["model"]["channels"] += 2 * (damage == "reshape")
    fields["format_version"] += damage == "version"
    largest.write_bytes(data[:100] if damage == "truncate" else data)
    card.write_text(json.dumps(fields)[: 50 if damage == "card" else None])
    assert "export" in command("sample", "--checkpoint=export", fails=True)


def test_a_changed_weight_fails_the_checksum(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "checksum", lambda _: "00" * 32)
        checkpoints.save(tmp_path / "step", {"part": {"x": np.ones(3)}})
    with pytest.raises(xunet.InputError, match="checksum"):
        checkpoints.restore(tmp_path / "step", {"part": {"x": np.ones(3)}})


def test_another_run_cannot_take_a_work_directory(trained, drawn, tmp_path):
    workdir, other = shutil.copytree(trained, tmp_path / "run"), tmp_path / "other"
    shards.write(examples(subjects=2, frames=2, seed=1), other, kind="drawn", crop="face")
    before = (workdir / "card.json").read_bytes()
    with pytest.raises(xunet.InputError, match="other data"):
        xunet.train_and_evaluate(tiny("face"), workdir, other)
    with pytest.raises(xunet.InputError, match=r"config\.seed is 0, not 1"):
        xunet.train_and_evaluate(tiny("face", seed=1), workdir, drawn)
    with exclusive(workdir), pytest.raises(xunet.InputError, match="Another run"):
        xunet.train_and_evaluate(tiny("face"), workdir, drawn)
    with pytest.raises(xunet.InputError, match="not an empty folder"):
        xunet.train_and_evaluate(tiny("face"), drawn, drawn)
    assert (workdir / "card.json").read_bytes() == before


@pytest.mark.parametrize(
    "flag, named",
    [
        ("--config.train.stepz=3", "Did you mean config.train.steps?"),
        ("--config.train.steps=many", "config.train.steps"),
        ("--config.train.steps=2.5", "config.train.steps"),
        ("--config.train.steps=0", "config.train.steps"),
        ("--config.train.batch_size=6", "4 devices"),
        ("--config.train.accumulate=2", "2 passes"),
        ("--config.train.allow_cpu=False", "only a CPU"),
        ("--processes=2", "--coordinator"),
        ("--config.data.image_size=256", "128 px"),
        ("--config.data.image_size=18", "multiple of 4"),
        ("--config.model.controls=eyes", "config.model.controls"),
        ("--config.loss.late_from=10000000000", "config.loss.late_from"),
        ("--config.model.groups=3", "config.model.groups"),
        ("--config.sampling.sampler=euler", "euler"),
        ("--config.loss.gaze=0.5", "--estimator"),
        ("--config=nothing.py", "nothing.py"),
        ("--data=nowhere", "nowhere"),
        ("--steps=3", "--steps"),
    ],
)
def test_bad_training_input_is_named_and_writes_nothing(command, drawn, tmp_path, flag, named):
    words = ["train", "--config=face", "--workdir=run", f"--data={drawn}", *FLAGS, flag]
    assert named in command(*words, fails=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("path", sorted(configs._loading.FOLDER.glob("[!_]*.py")), ids=str)
def test_every_config_is_valid_and_locked(path):
    config = configs.load(str(path))
    configs.check(config)
    assert config.is_locked


def test_a_config_that_lacks_a_section_is_refused(tmp_path):
    config = configs.load("demo").unlock()
    del config["train"]
    with pytest.raises(xunet.InputError, match=r"config\.train\.\w+ is missing"):
        xunet.train_and_evaluate(config, tmp_path)


def test_an_estimator_larger_than_its_data_writes_nothing(command, drawn, tmp_path):
    flags = "--config=estimator_small", "--config.data.image_size=256", f"--data={drawn}"
    assert "128 px" in command("train", *flags, "--workdir=run", fails=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("muon", [False, True])
def test_an_estimator_learns_the_head_pose(drawn, tmp_path, muon):
    config = configs.load("estimator_small")
    config.data.image_size, config.model.width = 16, 8
    config.train.update(steps=120, batch_size=16, warmup_steps=5, augment=False, muon=muon)
    xunet.train_and_evaluate(config, tmp_path, drawn)
    frames = shards.Dataset(drawn).split("train").read(range(32))
    truth = np.degrees(frames.angles[:, 1])
    error = np.abs(xunet.load_estimator(tmp_path).read(frames.pixels)[:, 1] - truth).mean()
    assert error < np.abs(truth).mean() / 2
    with pytest.raises(xunet.InputError, match="is an estimator"):
        xunet.load(tmp_path)
