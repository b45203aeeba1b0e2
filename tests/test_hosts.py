"""Two real processes on loopback."""

import contextlib
import socket

import numpy as np
import pytest
from helpers import TINY
from processes import exit_code, run, running, wait_for

import xunet
from xunet import hosts
from xunet.checkpoints import saved_steps

pytestmark = pytest.mark.cluster


@contextlib.contextmanager
def pair(words, log):
    with socket.create_server(("127.0.0.1", 0)) as free:
        words = [*words, f"--coordinator=127.0.0.1:{free.getsockname()[1]}", "--processes=2"]
    with running([*words, "--process=0"], log) as a, running([*words, "--process=1"], log) as b:
        yield a, b


def estimator(drawn, workdir, steps):
    fields = ["data.image_size=16", "data.equalise=True", "model.width=2", "train.batch_size=4"]
    fields += [f"train.steps={steps}", "train.checkpoint_every=5", "train.augment=False"]
    words = ["train", "--config=estimator_small", f"--data={drawn}", f"--workdir={workdir}"]
    return [*words, *(f"--config.{field}" for field in fields)]


def test_two_processes_match_one_under_the_full_objective_with_accumulation(drawn, tmp_path):
    log = tmp_path / "log"
    assert run(estimator(drawn, tmp_path / "teacher", 5), log) == 0
    fields = TINY | {"train.steps": 3, "train.accumulate": 2, "model.remat": True}
    words = ["train", "--config=thesis", f"--estimator={tmp_path / 'teacher'}"]
    words += [f"--data={drawn}", f"--data={drawn}", "--mix=3,1", "--config.train.sheet_steps=1"]
    words += [f"--config.{field}={value}" for field, value in fields.items()]
    assert run([*words, f"--workdir={tmp_path / 'one'}"], log) == 0, log.read_text()
    with pair([*words, f"--workdir={tmp_path / 'two'}"], log) as both:
        assert list(map(exit_code, both)) == [0, 0], log.read_text()
    one, two = (xunet.load(tmp_path / name).weights["trunk.head.kernel"] for name in ("one", "two"))
    assert np.linalg.norm(one - two) < 1e-2 * np.linalg.norm(one)


def test_one_signal_stops_both_and_they_resume(drawn, tmp_path):
    workdir, log = tmp_path / "run", tmp_path / "log"
    with pair(estimator(drawn, workdir, 10**6), log) as both:
        wait_for(lambda: saved_steps(workdir), both[0])
        both[1].terminate()
        assert list(map(exit_code, both)) == [130, 130], log.read_text()
    total = saved_steps(workdir)[-1] + 2
    with pair(estimator(drawn, workdir, total), log) as both:
        assert list(map(exit_code, both)) == [0, 0], log.read_text()
    assert log.read_text().count(f"trained to step {total}") == 1


@pytest.mark.parametrize("dead", [0, 1])
def test_a_dead_peer_ends_the_job(drawn, tmp_path, dead):
    with pair(estimator(drawn, tmp_path / "run", 10**6), tmp_path / "log") as both:
        wait_for(lambda: saved_steps(tmp_path / "run"), both[0])
        both[dead].kill()
        assert exit_code(both[1 - dead])


def test_a_lone_process_joins_nothing(monkeypatch):
    calls = []
    monkeypatch.setattr("jax.distributed.initialize", lambda *words, **_: calls.append(words))
    for tasks in "12":
        monkeypatch.setenv("SLURM_STEP_NUM_TASKS", tasks)
        with hosts.joined(None, None, None):
            assert len(calls) == int(tasks) - 1
