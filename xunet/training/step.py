"""One training step, on all devices. The device count does not change its mathematics."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from flax import nnx

from xunet import randomness
from xunet.devices import AXIS
from xunet.modules import builder, weights_of
from xunet.training.task import Task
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


def make_step(task: Task, seed: int, half_life: int) -> Callable[..., tuple[State, Tree]]:
    """(state, frozen, batch, step) -> (state, scalars). All but `step` lead with the devices."""
    build = builder(task.model)
    trained = [list(weights_of(task.model, phase.parameters)) for phase in task.phases]

    def train_step(state: State, frozen: Tree, batch: Tree, step: Array) -> tuple[State, Tree]:
        count = len(jax.tree.leaves(batch)[0])
        numbers = jax.lax.axis_index(AXIS) * count + jnp.arange(count)
        keys = randomness.example_keys(jax.random.fold_in(jax.random.key(seed), step), numbers)
        weights, optimisers = state.weights, {}
        scalars: dict[str, Array] = {}

        def objective(parameters: Tree, index: int) -> tuple[Array, Tree]:
            model = build(weights | parameters)
            loss, terms = task.phases[index].loss(
                model, frozen, batch, randomness.fold(keys, index)
            )
            return loss, (terms, weights_of(model, nnx.BatchStat))

        for index, phase in enumerate(task.phases):
            parameters = {name: weights[name] for name in trained[index]}
            gradients, (terms, statistics) = jax.grad(objective, has_aux=True)(parameters, index)
            gradients, terms = jax.lax.pmean((gradients, terms), AXIS)
            updates, optimisers[phase.name] = phase.optimiser.update(
                gradients, state.optimisers[phase.name], parameters
            )
            weights = weights | statistics | optax.apply_updates(parameters, updates)
            terms["gradient_norm"] = optax.tree.norm(gradients)
            scalars |= {f"{phase.name}/{name}": value for name, value in terms.items()}

        size = count * jax.lax.axis_size(AXIS)
        kept = 0.5 ** (size / jnp.minimum(half_life, RAMP * size * step.astype(jnp.float32)))
        average = optax.incremental_update(weights, state.average, 1 - kept)
        return State(weights, average, optimisers), scalars

    return jax.pmap(train_step, AXIS, in_axes=(0, 0, 0, None), donate_argnums=0)
