"""The methods by name, and what is done with any of them: train, load and export."""

import os
from collections.abc import Sequence
from pathlib import Path

from ml_collections import ConfigDict

from xunet import checkpoints, configs
from xunet.baselines.methods import BASELINES
from xunet.card import Card
from xunet.data.mixture import Mixture
from xunet.data.shards import Dataset
from xunet.data.sources import default_data
from xunet.errors import InputError
from xunet.estimator import Estimator
from xunet.files import require_unused
from xunet.methods import estimator, outside
from xunet.methods.fine_tuning import started_from
from xunet.methods.method import Method
from xunet.methods.xunet import training
from xunet.modules import weights_of
from xunet.perception.pytorch_files import read_pytorch
from xunet.redirector import Redirector
from xunet.training import loop

METHODS: dict[str, Method] = {
    method.name: method
    for method in (training.METHOD, estimator.METHOD, *BASELINES, outside.DECA, outside.ARCFACE)
}
BUNDLED = Path(__file__).parent / "weights"

Location = str | os.PathLike[str]


def _method(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"Unknown method {name!r}. Use one of {', '.join(METHODS)}.")
    return METHODS[name]


def locate(checkpoint: Location) -> Path:
    """The folder of a bundled name or a path. A bundled name wins; write ./face for a folder."""
    names = [path.name for path in BUNDLED.iterdir()]
    if checkpoint in names:
        return BUNDLED / checkpoint
    if not Path(checkpoint).exists():
        raise InputError(
            f"{checkpoint} does not exist. Name a work directory, an export, "
            f"or a bundled checkpoint ({', '.join(names)})."
        )
    return Path(checkpoint)


def load(checkpoint: Location) -> Redirector:
    """A redirection model, from a bundled name, an export or a work directory."""
    directory = locate(checkpoint)
    method = _method(Card.read(directory).method)
    if not isinstance(model := method.load(directory), Redirector):
        what = "an estimator" if isinstance(model, Estimator) else f"the {method.name} network"
        raise InputError(f"{checkpoint} is {what}. Name a model that redirects.")
    return model


def load_estimator(checkpoint: Location) -> Estimator:
    """A gaze and head estimator, from an export or a work directory."""
    return estimator.METHOD.load(Path(checkpoint))


def export(workdir: Location, out: Location) -> Card:
    """Writes the averaged weights of a run's newest checkpoint, with its card, to a new folder."""
    require_unused(Path(out))
    directory = locate(workdir)
    card, _, weights = _method(Card.read(directory).method).restore(directory)
    checkpoints.write_export(Path(out), card, weights)
    return card


def import_checkpoint(file: Location, out: Location) -> Card:
    """Writes an export from someone else's PyTorch checkpoint, which is known by its keys."""
    require_unused(Path(out))
    arrays = read_pytorch(Path(file))
    for importer in filter(None, (method.importer for method in METHODS.values())):
        if any(key.startswith(importer.marks) for key in arrays):
            card, model = importer.convert(arrays, Path(file))
            checkpoints.write_export(Path(out), card, weights_of(model))
            return card
    raise InputError(
        f"{file} holds no network that xunet knows. "
        "Name a checkpoint of ST-ED or its estimators, DECA, e4e or ArcFace."
    )


def train_and_evaluate(
    config: ConfigDict,
    workdir: Location,
    data: Location | Sequence[Location] | None = None,
    *,
    mix: Sequence[float] | None = None,
    start_from: Location | None = None,
) -> int:
    """Trains in `workdir`, or resumes there, with sample sheets. Returns the step reached.

    `mix` weighs several `data` folders. `start_from` is a checkpoint to fine-tune.
    """
    config = ConfigDict(configs.completed(config.to_dict()))
    configs.check(config)
    method = _method(config.method)
    if method.task is None:
        raise InputError(f"xunet does not train {method.name}. Use xunet import.")
    loop.require_fit(config.train)
    if not data and not config.drawn_by_default:
        raise InputError("This config needs data. Make it with xunet prepare, and give --data=DIR.")
    folders = [data] if isinstance(data, str | os.PathLike) else data or [default_data()]
    mixture = Mixture([Dataset(Path(folder)) for folder in folders], mix)
    task = method.task(config, mixture)
    if start_from is not None:
        start = method.restore(locate(start_from))
        mixture.first.require_crop(start.card.crop, str(start_from))
        task = started_from(task, start, str(start_from))
    return loop.train(task, config, Path(workdir))
