"""What a cluster does to a run, done to real processes."""

import shutil
import time

import numpy as np
import pytest
from processes import exit_code, run, running, wait_for

import xunet
from xunet.checkpoints import saved_steps

pytestmark = pytest.mark.cluster
STEPS = 60


def train(drawn, workdir, *flags):
    sizes = ["--config.data.image_size=8", "--config.model.width=8", "--config.train.batch_size=4"]
    length = [f"--config.train.steps={STEPS}", "--config.train.checkpoint_every=1"]
    words = ["train", "--config=estimator_small", f"--data={drawn}", f"--workdir={workdir}"]
    return [*words, *sizes, *length, "--config.train.augment=False", *flags]


def weights(workdir):
    return np.concatenate([np.ravel(x) for x in xunet.load_estimator(workdir).weights.values()])


@pytest.fixture(scope="module")
def halfway(drawn, tmp_path_factory):
    """A run with checkpoints at steps 20 and 30, and the weights that it ends with unbroken."""
    folder = tmp_path_factory.mktemp("faults")
    seldom = "--config.train.checkpoint_every=20"
    assert run(train(drawn, folder / "whole", seldom), folder / "log") == 0
    assert (
        run(train(drawn, folder / "half", seldom, "--config.train.steps=30"), folder / "log") == 0
    )
    return folder / "half", weights(folder / "whole")


def finish(drawn, workdir, log, **options):
    return run(train(drawn, workdir, "--config.train.checkpoint_every=99"), log, **options)


def test_twenty_kills_change_no_bit(drawn, halfway, tmp_path):
    workdir, log, rng, in_a_save = tmp_path / "run", tmp_path / "log", np.random.default_rng(0), 0

    def entries():
        return {path.name for path in workdir.glob("checkpoints/*")}

    (workdir / ".card.json.unfinished-0").mkdir(parents=True)  # as after a kill at the very start
    for delay in rng.exponential(0.04, 20) * (np.arange(20) % 2):
        before = entries()
        with running(train(drawn, workdir), log) as process:
            wait_for(lambda before=before: entries() != before, process)
            wait_for(lambda: not all(map(str.isdecimal, entries())), process)
            time.sleep(delay)
        in_a_save += not all(map(str.isdecimal, entries()))
    assert in_a_save
    assert finish(drawn, workdir, log) == 0
    np.testing.assert_array_equal(weights(workdir), halfway[1])
    assert all(map(str.isdecimal, entries()))


def test_sigterm_saves_and_a_second_run_is_refused_meanwhile(drawn, tmp_path):
    workdir, log = tmp_path / "run", tmp_path / "log"
    words = train(
        drawn, workdir, "--config.train.steps=9999999", "--config.train.checkpoint_every=7"
    )
    with running(words, log) as process:
        wait_for(lambda: saved_steps(workdir), process)
        assert run(words, log) == 1
        process.terminate()
        assert exit_code(process) == 130
    assert "Another run" in log.read_text()
    assert f"Saved step {saved_steps(workdir)[-1]}." in log.read_text()


def test_a_run_resumes_on_other_devices(drawn, halfway, tmp_path):
    workdir = shutil.copytree(halfway[0], tmp_path / "run")
    assert finish(drawn, workdir, tmp_path / "log", devices=4) == 0
    np.testing.assert_allclose(weights(workdir), halfway[1], atol=1e-4)


def test_a_damaged_newest_checkpoint_is_set_aside(drawn, halfway, tmp_path):
    workdir, log = shutil.copytree(halfway[0], tmp_path / "run"), tmp_path / "log"
    for path in workdir.glob("checkpoints/30/**/d/*"):
        path.write_bytes(b"")
    assert finish(drawn, workdir, log) == 0
    assert "Going on from step 20" in log.read_text()
    assert list(workdir.glob("checkpoints/30.damaged-*"))
    np.testing.assert_array_equal(weights(workdir), halfway[1])


def test_a_full_disk_loses_no_checkpoint(drawn, halfway, tmp_path):
    workdir, log = shutil.copytree(halfway[0], tmp_path / "run"), tmp_path / "log"
    assert finish(drawn, workdir, log, largest_file=15_000) == 1
    assert "Is the disk full?" in log.read_text()
    assert "Traceback" not in log.read_text()
    assert saved_steps(workdir) == [20, 30]
    assert finish(drawn, workdir, log) == 0
    np.testing.assert_array_equal(weights(workdir), halfway[1])


def test_a_run_that_diverges_saves_nothing_bad(drawn, tmp_path):
    workdir, log = tmp_path / "run", tmp_path / "log"
    assert run(train(drawn, workdir, "--config.train.learning_rate=1e30"), log) == 1
    assert "diverged" in log.read_text()
    assert np.isfinite(weights(workdir)).all()
