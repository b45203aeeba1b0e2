"""The baselines as methods: their `Task`, and the `Redirector` around them."""

import dataclasses
import functools
from collections.abc import Callable, Sequence

from flax import nnx
from ml_collections import ConfigDict

from xunet.baselines import sted_import
from xunet.baselines.baseline import Baseline
from xunet.baselines.gan import inversion
from xunet.baselines.gan.redirtrans import ReDirTransGan
from xunet.baselines.objective import Objective
from xunet.baselines.redirtrans import ReDirTrans
from xunet.baselines.sted import StEd
from xunet.baselines.vecgan import VecGan
from xunet.card import Card
from xunet.data.mixture import Mixture
from xunet.errors import InputError
from xunet.estimator import Estimator
from xunet.methods import outside
from xunet.methods.method import Importer, Method
from xunet.methods.pair_task import example, pair_task
from xunet.methods.supervisors import Supervisors
from xunet.modules import builder
from xunet.redirector import Redirector
from xunet.training.optimisers import adam
from xunet.training.task import Phase, Task
from xunet.types import DIRECTIONS, Tree


def wrap(card: Card, model: Baseline, weights: Tree) -> Redirector:
    """The trained network, ready to use."""
    make = builder(model)
    reader = Estimator(card, weights, lambda weights, images: make(weights).read(images))
    return Redirector(
        card,
        reader.weights,
        lambda weights, request, *_: make(weights).redirect(request),
        {},
        reader,
    )


def _task(
    config: ConfigDict, data: Mixture, make: Callable[[], Baseline], reads: Sequence[str] = ()
) -> Task:
    """The critic moves first, and the rest learns against it. `reads` is as in `Supervisors`."""
    compares = config.method.startswith("redirtrans") and config.loss.embedding
    if compares and config.train.batch_size < 2 * config.train.accumulate:
        raise InputError(
            "The embedding loss needs 2 examples a pass. Raise config.train.batch_size."
        )
    supervisors, settings = Supervisors(config, data.first, reads), config.optimiser.to_dict()
    objective, critic_rate = Objective(config, data.crop, supervisors), settings.pop("critic_rate")
    in_critic, frozen = nnx.PathContains("critic"), nnx.PathContains("inversion")
    rest = nnx.All(nnx.Param, nnx.Not((in_critic, frozen)))
    phases = [Phase("generator", rest, adam(config.train, **settings), objective.generator, True)]
    if config.loss.adversarial:
        optimiser = adam(config.train, rate=critic_rate, **settings)
        critic = Phase("critic", nnx.All(nnx.Param, in_critic), optimiser, objective.critic)
        phases = [critic, *phases]
    task = pair_task(config, data, make(), phases, supervisors, wrap, DIRECTIONS)
    prepare = functools.partial(example, augment=config.train.augment)
    return dataclasses.replace(task, prepare=prepare)


def _dense(
    name: str, network: Callable[[ConfigDict, nnx.Rngs], Baseline], importer: Importer | None = None
) -> Method[Redirector]:
    def task(config: ConfigDict, data: Mixture) -> Task:
        return _task(config, data, lambda: network(config, nnx.Rngs(config.seed)))

    return Method(name, network, task, wrap, importer)


def _gan_task(config: ConfigDict, data: Mixture) -> Task:
    """The card takes on the frozen pair's sizes and checksum, so that an export stands alone."""
    stored = outside.require(inversion.METHOD, config.frozen.inversion)
    stored.require_fit(config, data.first, config.frozen.inversion)
    if not any(config.loss[name] for name in (*DIRECTIONS, "features")):
        raise InputError(
            "ReDirTrans-GAN learns its labels from an estimator. Set config.loss.gaze."
        )
    sizes = stored.card.config["model"] | {"checksum": stored.card.checksum}
    config = ConfigDict(config.to_dict() | {"inversion": sizes})
    task = _task(
        config,
        data,
        lambda: ReDirTransGan(config, nnx.Rngs(config.seed), stored.built()),
        DIRECTIONS,
    )
    taught_by = [*task.card.supervised_by, *stored.card.supervised_by]
    related = [*task.card.related, *stored.card.related]
    card = dataclasses.replace(task.card, supervised_by=taught_by, related=related)
    return dataclasses.replace(task, card=card)


BASELINES = (
    _dense("sted", StEd, sted_import.IMPORTER),
    _dense("redirtrans", ReDirTrans),
    _dense("vecgan", VecGan),
    Method("redirtrans_gan", ReDirTransGan, _gan_task, wrap),
    inversion.METHOD,
)
