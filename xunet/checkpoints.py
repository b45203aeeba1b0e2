"""Orbax checkpoints, verified on reading, and where work directories and exports keep them.

A checkpoint has named parts, each a flat dictionary of arrays with a checksum of its own. Orbax
alone would restore a flipped bit or a wrong shape in silence.
"""

import dataclasses
import hashlib
import shutil
import uuid
import warnings
from pathlib import Path

import jax
import numpy as np
import orbax.checkpoint as ocp

from xunet.card import Card
from xunet.errors import InputError
from xunet.files import new_directory
from xunet.types import Array, Tree

STEPS = "checkpoints"
EXPORTED = "weights"
AVERAGE = "average"
"""The part that inference uses: the moving average of the weights."""


def _flat(tree: Tree) -> dict[str, Array]:
    leaves = jax.tree.leaves_with_path(tree)
    return {jax.tree_util.keystr(path, simple=True, separator="."): leaf for path, leaf in leaves}


def checksum(tree: Tree) -> str:
    """SHA-256 of the arrays' names, shapes and values."""
    digest = hashlib.sha256()
    for name, array in sorted(_flat(tree).items()):
        digest.update(f"{name}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _checkpointer() -> ocp.Checkpointer:
    """Works for this process alone, without waiting for any others."""
    own = jax.process_index()
    options = ocp.options.MultiprocessingOptions(primary_host=own, active_processes={own})
    handler = ocp.PyTreeCheckpointHandler(multiprocessing_options=options)
    return ocp.Checkpointer(handler, multiprocessing_options=options)


def save(path: Path, parts: dict[str, Tree]) -> None:
    """Writes a checkpoint, which appears whole or not at all."""
    tree = {name: _flat(jax.device_get(part)) for name, part in parts.items()}
    sums = {name: np.frombuffer(bytes.fromhex(checksum(tree[name])), np.uint8) for name in parts}
    try:
        _checkpointer().save(path.resolve(), tree | {"checksums": sums})
    except (OSError, ValueError) as error:  # TensorStore reports a full disk as a ValueError
        cause = str(error).partition(" [source")[0].splitlines()[0]
        raise InputError(
            f"{path} could not be saved; earlier checkpoints are kept. Is the disk full? {cause}"
        ) from error


def restore(path: Path, like: dict[str, Tree]) -> dict[str, Tree]:
    """Reads the parts named in `like`, which gives their structure and shapes."""
    wanted = {name: _flat(part) for name, part in like.items()}
    item = jax.tree.map(lambda _: 0, wanted | {"checksums": dict.fromkeys(like, 0)})
    as_numpy = jax.tree.map(lambda _: ocp.RestoreArgs(restore_type=np.ndarray), item)
    request = ocp.args.PyTreeRestore(item, restore_args=as_numpy, partial_restore=True)
    damaged = f"{path} is damaged, or is not the model that its card describes"
    try:
        stored = _checkpointer().restore(path.resolve(), args=request)
    except Exception as error:  # Orbax and TensorStore raise many kinds, a bare Exception too
        raise InputError(f"{damaged}: it cannot be read. Restore it from a copy.") from error
    parts = {}
    for name, expected in wanted.items():
        found = stored[name]
        for key, array in expected.items():
            if not isinstance(found.get(key), np.ndarray) or found[key].shape != array.shape:
                raise InputError(f"{damaged}: {key} should have the shape {array.shape}.")
        if checksum(found) != bytes(stored["checksums"][name]).hex():
            raise InputError(f"{damaged}: its checksum differs. Restore it from a copy.")
        parts[name] = jax.tree.unflatten(jax.tree.structure(like[name]), map(found.get, expected))
    return parts


def saved_steps(workdir: Path) -> list[int]:
    """The steps that have a checkpoint, oldest first."""
    return sorted(int(path.name) for path in (workdir / STEPS).glob("*") if path.name.isdecimal())


def step_path(workdir: Path, step: int) -> Path:
    """The folder of one step's checkpoint."""
    return workdir / STEPS / str(step)


def save_step(workdir: Path, step: int, parts: dict[str, Tree], keep: int) -> None:
    """Adds a checkpoint to a work directory, and then removes all but the newest `keep`."""
    for unfinished in (workdir / STEPS).glob("*.orbax-checkpoint-tmp*"):
        shutil.rmtree(unfinished)
    save(step_path(workdir, step), parts)
    for old in saved_steps(workdir)[:-keep]:
        shutil.rmtree(step_path(workdir, old))


def newest_sound(workdir: Path, parts: dict[str, Tree]) -> tuple[int, dict[str, Tree]]:
    """The newest step that can be read and its parts, or 0 and `parts` in a new run.

    Damaged steps after it are set aside, with a warning. If all are damaged, none is touched.
    """
    damaged: dict[Path, InputError] = {}
    for step in reversed(saved_steps(workdir)):
        try:
            parts = restore(step_path(workdir, step), parts)
        except InputError as error:
            damaged[step_path(workdir, step)] = error
            continue
        for path in damaged:
            aside = path.rename(f"{path}.damaged-{uuid.uuid4().hex[:8]}")
            message = f"{path} is damaged, and is now {aside.name}. Going on from step {step}."
            warnings.warn(message, stacklevel=2)
        return step, parts
    if damaged:
        raise next(iter(damaged.values()))
    return 0, parts


def read_weights(directory: Path, card: Card, like: Tree) -> tuple[Card, Tree]:
    """The weights of an export or of a run's newest checkpoint, and `card` updated to name them."""
    if card.checksum:
        step, path = card.step, directory / EXPORTED
    elif steps := saved_steps(directory):
        step, path = steps[-1], step_path(directory, steps[-1])
    else:
        raise InputError(f"{directory} has no checkpoint yet, so it is untrained. Train it first.")
    weights = restore(path, {AVERAGE: like})[AVERAGE]
    return dataclasses.replace(card, step=step, checksum=checksum(weights)), weights


def write_export(out: Path, card: Card, weights: Tree) -> None:
    """Writes a new folder with all that inference needs, and nothing about this machine."""
    with new_directory(out) as directory:
        save(directory / EXPORTED, {AVERAGE: weights})
        (directory / EXPORTED / "commit_success.txt").unlink(missing_ok=True)  # holds our path
        dataclasses.replace(card, checksum=checksum(weights)).write(directory)
