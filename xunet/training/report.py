"""What a run shows and stores as it goes: the progress bar, logs, sheets and checkpoints."""

from pathlib import Path

import jax
import numpy as np
from ml_collections import ConfigDict
from tensorboardX import SummaryWriter
from tqdm import tqdm

from xunet import checkpoints, devices, images
from xunet.errors import InputError
from xunet.training.step import State
from xunet.training.task import Task
from xunet.types import Tree

BAR = "{percentage:3.0f}%|{bar}| {desc}, {rate_noinv_fmt}, {remaining} left{postfix}"


class Report:
    """Is told of each step of a run. Only one process has it."""

    def __init__(
        self, task: Task, train: ConfigDict, workdir: Path, start: int, total: int
    ) -> None:
        self.task, self.train, self.workdir, self.total = task, train, workdir, total
        self.pending: list[Tree] = []
        self.bar = tqdm(
            desc=f"step {start}/{total}",
            initial=start * train.batch_size,
            total=total * train.batch_size,
            unit=" images",
            bar_format=BAR,
            mininterval=1,
        )
        self.logs = SummaryWriter(str(workdir / "logs"), purge_step=start + 1)

    def close(self) -> None:
        self.bar.close()
        self.logs.close()

    def __call__(self, step: int, state: State, scalars: Tree, stopping: bool) -> None:
        def due(every: int) -> bool:
            return bool(every) and (step == self.total or step % every == 0)

        self.pending.append(scalars)
        self.bar.set_description_str(f"step {step}/{self.total}", refresh=False)
        self.bar.update(self.train.batch_size)
        saving = stopping or due(self.train.checkpoint_every)
        if saving or due(self.train.log_every):
            self._log(step)
        if saving:
            parts = devices.first_copy(state)._asdict()
            self._require_finite(parts, step)
            checkpoints.save_step(self.workdir, step, parts, self.train.keep)
        if self.task.preview and not stopping and due(self.train.sheet_every):
            picture = self.task.preview(devices.first_copy(state.average))
            images.write(self.workdir / "sheets" / f"{step}.png", picture)
            self.logs.add_image("samples", picture, step, dataformats="HWC")

    def _log(self, step: int) -> None:
        means = jax.tree.map(lambda *values: np.mean(values), *devices.first_copy(self.pending))
        self.pending.clear()
        self._require_finite(means, step)
        for name, value in means.items():
            self.logs.add_scalar(name, value, step)
        loss = next(value for name, value in means.items() if name.endswith("/loss"))
        self.bar.set_postfix(loss=f"{loss:.4g}", refresh=False)

    def _require_finite(self, tree: Tree, step: int) -> None:
        if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(tree)):
            raise InputError(
                f"Training diverged by step {step}; the checkpoints in {self.workdir} are sound. "
                "Start again with a lower config.train.learning_rate."
            )
