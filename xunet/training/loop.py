"""The training loop."""

import contextlib
import math
import signal
import threading
from collections.abc import Iterator
from pathlib import Path

import jax
import numpy as np
from ml_collections import ConfigDict

from xunet import checkpoints, devices, hosts
from xunet.errors import InputError
from xunet.training.report import Report
from xunet.training.step import State, initial_state, make_step
from xunet.training.task import Task
from xunet.training.workdir import claim
from xunet.types import Tree

POLL = 10  # steps between several processes' asking each other whether to stop


def require_fit(train: ConfigDict) -> None:
    """Refuses devices that cannot share the batch equally, or would never finish."""
    parts = jax.device_count() * train.accumulate
    if train.batch_size % parts:
        passes = f" and {train.accumulate} passes" if train.accumulate > 1 else ""
        raise InputError(
            f"config.train.batch_size is {train.batch_size}, which does not divide among "
            f"{jax.device_count()} devices{passes}. Make it a multiple of {parts}."
        )
    if not train.allow_cpu and jax.default_backend() == "cpu":
        raise InputError(
            "This config is meant for GPUs, but JAX finds only a CPU. Install xunet[cuda12] or "
            "xunet[cuda13], or go on with --config.train.allow_cpu=True."
        )


@contextlib.contextmanager
def _deferred_stop() -> Iterator[threading.Event]:
    """Turns Ctrl-C and SIGTERM into a flag, so that the loop can save before it stops."""
    stop = threading.Event()
    in_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _per_device(batch: Tree) -> Tree:
    return jax.tree.map(lambda x: x.reshape(jax.local_device_count(), -1, *x.shape[1:]), batch)


def _run(task: Task, config: ConfigDict, state: State, steps: range, report: Report | None) -> None:
    frozen = devices.stacked(task.frozen)
    train_step = make_step(task, config.seed, config.train.ema_half_life, config.train.accumulate)
    alone, earlier = jax.process_count() == 1, None
    with _deferred_stop() as stop:
        for step, batch in zip(steps, task.batches(steps.start - 1), strict=False):
            state, scalars = train_step(state, frozen, _per_device(batch), np.int32(step - 1))
            jax.block_until_ready(earlier)  # stay one step ahead of the devices, no more
            earlier = scalars
            stopping = (alone or step % POLL == 0) and bool(hosts.largest(stop.is_set()))
            if report:
                report(step, state, scalars, stopping)
            if stopping:
                hosts.largest(step)  # no process leaves before the checkpoint is whole
                raise KeyboardInterrupt(f"Saved step {step}. The same command resumes.")


def train(task: Task, config: ConfigDict, workdir: Path) -> int:
    """Trains, going on from the newest sound checkpoint. Returns the step reached."""
    settings = config.train
    total = settings.steps or math.ceil(settings.epochs * task.epoch / settings.batch_size)
    start, parts, report = 0, initial_state(task)._asdict(), None
    with contextlib.ExitStack() as held:
        if hosts.leads():
            held.enter_context(claim(workdir, task.card))
            start, parts = checkpoints.newest_sound(workdir, parts)
        if (start := hosts.largest(start)) and not hosts.leads():
            parts = checkpoints.restore(checkpoints.step_path(workdir, start), parts)
        if start < total:
            if hosts.leads():
                report = Report(task, settings, workdir, start, total)
                held.callback(report.close)
            parts = devices.stacked(parts)  # which frees the single copy
            _run(task, config, State(**parts), range(start + 1, total + 1), report)
    return hosts.largest(max(start, total))
