"""The X-UNet's `Task`."""

import functools

from flax import nnx
from ml_collections import ConfigDict

from xunet.data.mixture import Mixture
from xunet.errors import InputError
from xunet.methods import estimator, outside
from xunet.methods.method import Method
from xunet.methods.pair_task import pair_task
from xunet.methods.supervisors import Supervisors
from xunet.methods.xunet import objective
from xunet.methods.xunet.denoiser import Denoiser
from xunet.methods.xunet.sampling import wrap
from xunet.perception.deca import Deca
from xunet.training.optimisers import configured
from xunet.training.task import Phase, Task
from xunet.types import Array, Pairs, Tree


def task(config: ConfigDict, data: Mixture) -> Task:
    """The denoiser, and its reader if it has one."""
    supervisors = Supervisors(config, data.first)
    deca = None if config.model.latent == "none" else _coder(config, data)
    extras = ["code"] * (deca is not None)
    if config.model.pose == "rays":
        if tuple(config.model.controls) != ("head",):
            raise InputError("Rays tell only the head's pose. Set config.model.controls=head.")
        extras += ["camera"] * all("camera" in folder.extras for folder in data.folders)
    if config.loss.slack and config.diffusion.prediction != "image":
        raise InputError("Slack needs the image to be predicted. Set config.loss.slack=0.")
    model = Denoiser(config, nnx.Rngs(config.seed))
    if deca is not None:
        model.deca = deca
    loss = functools.partial(objective.loss, config=config, crop=data.crop, supervisors=supervisors)
    in_reader, in_deca = nnx.PathContains("reader"), nnx.PathContains("deca")
    trained = nnx.Not((in_reader, in_deca))
    phases = [
        Phase("denoiser", trained, configured(config.train, _is_hidden), loss, scheduled=True)
    ]
    if config.model.reader:
        reading = functools.partial(_reader_loss, augment=config.train.augment)
        phases.append(Phase("reader", in_reader, configured(config.train), reading))
    return pair_task(config, data, model, phases, supervisors, wrap, config.model.controls, extras)


def _is_hidden(name: str, weight: Array) -> bool:
    """A kernel that neither takes pixels nor gives them."""
    return name.endswith(".kernel") and not name.startswith(("trunk.stem.", "trunk.head."))


def _coder(config: ConfigDict, data: Mixture) -> Deca:
    """DECA's encoder, which must be the one whose codes the data holds."""
    stored = outside.require(outside.DECA, config.frozen.deca)
    for folder in data.folders:
        if folder.extras.get("code") != stored.card.checksum:
            raise InputError(
                f"{folder.path} holds no codes from {config.frozen.deca}. "
                f"Prepare it again with --deca={config.frozen.deca}."
            )
    return stored.built()


def _reader_loss(
    model: Denoiser, frozen: Tree, batch: Pairs, keys: Array, *, augment: bool
) -> tuple[Array, Tree]:
    return estimator.loss(model.reader, frozen, batch.source, keys, augment=augment)


METHOD = Method("xunet", Denoiser, task, wrap)
