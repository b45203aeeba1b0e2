"""Claiming a work directory, for a new run or to resume one."""

import contextlib
import dataclasses
from collections.abc import Iterator
from pathlib import Path

from xunet import checkpoints
from xunet.card import FILE_NAME, Card
from xunet.errors import InputError
from xunet.files import exclusive, remove_unfinished, require_unused
from xunet.resuming import differences

FREE_TO_CHANGE = (
    "config.train.steps",
    "config.train.epochs",
    "config.train.checkpoint_every",
    "config.train.keep",
    "config.train.allow_cpu",
    "config.model.remat",
    "config.model.dtype",
    "config.train.log_every",
    "config.train.sheet_",
    "config.sampling.",
    "sampling.",
    "related",  # follows from checksums that must stay
)


def _require_same_run(workdir: Path, card: Card) -> None:
    found = differences(dataclasses.asdict(Card.read(workdir)), dataclasses.asdict(card))
    advice = "Name a new --workdir, or repeat the command that began it."
    if "trained_on.fingerprint" in found:
        raise InputError(f"{workdir} holds a run on other data. {advice}")
    for name, difference in found.items():
        if not name.startswith(FREE_TO_CHANGE):
            raise InputError(f"{workdir} holds a run whose {difference}. {advice}")


@contextlib.contextmanager
def claim(workdir: Path, card: Card) -> Iterator[None]:
    """Holds `workdir` for this run."""
    if not (workdir / FILE_NAME).exists():
        remove_unfinished(workdir / FILE_NAME)
        require_unused(workdir)
        card.write(workdir)
    elif Card.read(workdir).checksum:
        raise InputError(f"{workdir} is an export, not a work directory. Name a new --workdir.")
    with exclusive(workdir):
        if checkpoints.saved_steps(workdir):
            _require_same_run(workdir, card)
        card.write(workdir)
        yield
