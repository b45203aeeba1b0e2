"""The optimisers, which share a config's clipping and schedule."""

from collections.abc import Callable

import jax
import optax
from ml_collections import ConfigDict

from xunet.types import Array, Tree

MUON_SIZE = 0.2  # the root mean square of Muon's step at a rate of 1, which is about Adam's

Choice = Callable[[str, Array], bool]
"""Picks weights, by their dotted names and their shapes."""


def _clipping(train: ConfigDict) -> optax.GradientTransformation:
    return optax.clip_by_global_norm(train.clip_norm) if train.clip_norm else optax.identity()


def _schedule(
    train: ConfigDict, rate: float = 0.0, decay: float = 1.0, decay_every: int = 1
) -> optax.Schedule:
    """A linear warm-up, then halvings. The rate never depends on the length of the run."""

    def schedule(step: Array) -> Array:
        ramp = optax.linear_schedule(0, 1, max(train.warmup_steps, 1))(step + 1)
        halved = 0.5 ** (step // train.halve_every) if train.halve_every else 1
        return (rate or train.learning_rate) * ramp * halved * decay ** (step // decay_every)

    return schedule


def adam(
    train: ConfigDict,
    *,
    rate: float = 0.0,
    decay: float = 1.0,
    decay_every: int = 1,
    weight_decay: float = 0.0,
) -> optax.GradientTransformation:
    """`rate` replaces the config's, and `weight_decay` is added to the gradient, as in PyTorch."""
    before = _clipping(train)
    if weight_decay:
        before = optax.chain(before, optax.add_decayed_weights(weight_decay))
    return optax.chain(before, optax.adam(_schedule(train, rate, decay, decay_every), *train.betas))


def _is_convolution(name: str, weight: Array) -> bool:
    return weight.ndim == 4


def muon(train: ConfigDict, suits: Choice = _is_convolution) -> optax.GradientTransformation:
    """Muon (Jordan et al., 2024) for the kernels that it `suits`, and Nesterov Adam for others."""

    def matrices(parameters: Tree) -> Tree:
        def axes(path: jax.tree_util.KeyPath, x: Array) -> Tree:
            matrix = optax.contrib.MuonDimensionNumbers(tuple(range(x.ndim - 1)), x.ndim - 1)
            return matrix if suits(jax.tree_util.keystr(path, simple=True), x) else None

        return jax.tree.map_with_path(axes, parameters)

    first, second = train.betas
    return optax.chain(
        _clipping(train),
        optax.contrib.muon(
            _schedule(train),
            beta=first,
            adam_b1=first,
            adam_b2=second,
            consistent_rms=MUON_SIZE,
            muon_weight_dimension_numbers=matrices,
        ),
    )


def configured(train: ConfigDict, suits: Choice = _is_convolution) -> optax.GradientTransformation:
    """Adam, or Muon if the config asks for it."""
    return muon(train, suits) if train.muon else adam(train)
