"""One training step, on all devices. The device count does not change its mathematics."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from flax import nnx

from xunet import randomness
from xunet.devices import AXIS
from xunet.modules import builder, weights_of
from xunet.training.task import Phase, Task
from xunet.types import Array, Tree

RAMP = 0.05  # the average's half-life is at most this share of the examples seen


class State(NamedTuple):
    """With the step number, all that a run needs to go on."""

    weights: Tree
    average: Tree
    optimisers: dict[str, Tree]


def initial_state(task: Task) -> State:
    """The state before the first step."""
    weights = weights_of(task.model)
    optimisers = {
        phase.name: phase.optimiser.init(weights_of(task.model, phase.parameters))
        for phase in task.phases
    }
    return State(weights, weights, optimisers)


def _mean_over_passes(function: Callable[..., Tree], examples: Tree, passes: int) -> Tree:
    """The mean of `function` over parts of a batch. Example i is in part i % passes."""
    if passes == 1:
        return function(*examples)
    parts = jax.tree.map(lambda x: x.reshape(-1, passes, *x.shape[1:]).swapaxes(0, 1), examples)
    shapes = jax.eval_shape(function, *jax.tree.map(lambda x: x[0], parts))

    def add(total: Tree, part: Tree) -> tuple[Tree, None]:
        return optax.tree.add_scale(total, 1 / passes, function(*part)), None

    return jax.lax.scan(add, optax.tree.zeros_like(shapes), parts)[0]


def make_step(
    task: Task, seed: int, half_life: int, passes: int = 1
) -> Callable[..., tuple[State, Tree]]:
    """(state, frozen, batch, step) -> (state, scalars). All but `step` lead with the devices.

    A step whose losses or gradients are not finite leaves the state as it was.
    """
    build = builder(task.model)
    trained = [list(weights_of(task.model, phase.parameters)) for phase in task.phases]

    def train_step(state: State, frozen: Tree, batch: Tree, step: Array) -> tuple[State, Tree]:
        count = len(jax.tree.leaves(batch)[0])
        numbers = jax.lax.axis_index(AXIS) * count + jnp.arange(count)
        keys = randomness.example_keys(jax.random.fold_in(jax.random.key(seed), step), numbers)
        if task.prepare:
            batch = task.prepare(batch, randomness.fold(keys, len(task.phases)))
        weights, optimisers = state.weights, {}
        scalars: dict[str, Array] = {}

        def objective(parameters: Tree, phase: Phase, *examples: Tree) -> tuple[Array, Tree]:
            model, when = build(weights | parameters), {"step": step} if phase.scheduled else {}
            loss, terms = phase.loss(model, frozen, *examples, **when)
            return loss, (terms, weights_of(model, nnx.BatchStat))

        for index, phase in enumerate(task.phases):
            parameters = {name: weights[name] for name in trained[index]}
            slope = functools.partial(jax.grad(objective, has_aux=True), parameters, phase)
            examples = batch, randomness.fold(keys, index)
            gradients, (terms, statistics) = _mean_over_passes(slope, examples, passes)
            gradients, terms = jax.lax.pmean((gradients, terms), AXIS)
            updates, optimisers[phase.name] = phase.optimiser.update(
                gradients, state.optimisers[phase.name], parameters
            )
            weights = weights | statistics | optax.apply_updates(parameters, updates)
            terms["gradient_norm"] = optax.tree.norm(gradients)
            scalars |= {f"{phase.name}/{name}": value for name, value in terms.items()}

        size = count * jax.lax.axis_size(AXIS)
        kept = 0.5 ** (size / jnp.minimum(half_life, RAMP * size * step.astype(jnp.float32)))
        average = jax.tree.map(lambda new, old: new + kept * (old - new), weights, state.average)
        finite = jnp.isfinite(jnp.stack(list(scalars.values()))).all()
        return optax.tree.where(finite, State(weights, average, optimisers), state), scalars

    return jax.pmap(train_step, AXIS, in_axes=(0, 0, 0, None), donate_argnums=0)
