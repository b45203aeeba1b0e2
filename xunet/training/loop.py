"""The training loop: steps, progress, logs and checkpoints."""

import contextlib
import math
import signal
import threading
from collections.abc import Iterator
from pathlib import Path

import jax
import numpy as np
from ml_collections import ConfigDict
from tensorboardX import SummaryWriter
from tqdm import tqdm

from xunet import checkpoints, devices, images
from xunet.errors import InputError
from xunet.training.step import State, initial_state, make_step
from xunet.training.task import Task
from xunet.training.workdir import claim
from xunet.types import Tree

BAR = "{percentage:3.0f}%|{bar}| {desc}, {rate_noinv_fmt}, {remaining} left{postfix}"


def require_divisible(batch_size: int) -> None:
    """Refuses a batch that the devices cannot share equally."""
    if batch_size % jax.device_count():
        raise InputError(
            f"config.train.batch_size is {batch_size}, which does not divide among "
            f"{jax.device_count()} devices. Make it a multiple of {jax.device_count()}."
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


def _require_finite(tree: Tree, step: int, workdir: Path) -> None:
    if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(tree)):
        raise InputError(
            f"Training diverged by step {step}; the checkpoints in {workdir} are sound. "
            "Start again with a lower config.train.learning_rate."
        )


def _per_device(batch: Tree) -> Tree:
    return jax.tree.map(lambda x: x.reshape(jax.local_device_count(), -1, *x.shape[1:]), batch)


def _run(task: Task, config: ConfigDict, workdir: Path, start: int, total: int) -> None:
    train = config.train
    state = initial_state(task)
    if start:
        state = State(**checkpoints.restore(checkpoints.step_path(workdir, start), state._asdict()))
    state, frozen = devices.stacked((state, task.frozen))
    train_step = make_step(task, config.seed, train.ema_half_life)
    bar = tqdm(
        desc=f"step {start}/{total}",
        initial=start * train.batch_size,
        total=total * train.batch_size,
        unit=" images",
        bar_format=BAR,
        mininterval=1,
    )
    logs = SummaryWriter(str(workdir / "logs"), purge_step=start + 1)
    with bar, logs, _deferred_stop() as stop:
        pending: list[Tree] = []
        for step, batch in zip(range(start + 1, total + 1), task.batches(start), strict=False):
            state, scalars = train_step(state, frozen, _per_device(batch), np.int32(step - 1))
            jax.block_until_ready(pending[-1:])  # stay one step ahead of the devices, no more
            pending.append(scalars)
            bar.set_description_str(f"step {step}/{total}", refresh=False)
            bar.update(train.batch_size)
            stopping, last = stop.is_set(), step == total
            if last or step % train.log_every == 0:
                means = jax.tree.map(lambda *values: np.mean(values), *jax.device_get(pending))
                pending.clear()
                _require_finite(means, step, workdir)
                for name, value in means.items():
                    logs.add_scalar(name, value, step)
                bar.set_postfix(loss=f"{means[f'{task.phases[0].name}/loss']:.4g}", refresh=False)
            if last or stopping or step % train.checkpoint_every == 0:
                parts = devices.first_copy(state)._asdict()
                _require_finite(parts, step, workdir)
                checkpoints.save_step(workdir, step, parts, train.keep)
            if stopping:
                raise KeyboardInterrupt(f"Saved step {step}. The same command resumes.")
            if task.preview and train.sheet_every and (last or step % train.sheet_every == 0):
                picture = task.preview(devices.first_copy(state.average))
                images.write(workdir / "sheets" / f"{step}.png", picture)
                logs.add_image("samples", picture, step, dataformats="HWC")


def train(task: Task, config: ConfigDict, workdir: Path) -> int:
    """Trains, going on from the newest checkpoint if there is one. Returns the step reached."""
    settings = config.train
    total = settings.steps or math.ceil(settings.epochs * task.epoch / settings.batch_size)
    with claim(workdir, task.card) as start:
        if start < total:
            _run(task, config, workdir, start, total)
    return max(start, total)
