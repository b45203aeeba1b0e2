"""Flax modules as plain dictionaries of arrays, which is how they are trained and stored."""

from collections.abc import Callable
from typing import Any

from flax import nnx

from xunet.types import Tree


def weights_of(model: nnx.Module, kind: nnx.filterlib.Filter = ...) -> Tree:
    """The model's variables, all or of one kind, by dotted name."""
    variables = nnx.to_flat_state(nnx.state(model, kind))
    return {".".join(map(str, path)): variable.get_value() for path, variable in variables}


def builder(model: nnx.Module) -> Callable[[Tree], Any]:
    """A function that makes a model like this one from weights. It holds no arrays itself."""
    graph, state = nnx.split(model)
    blanks = [(path, variable.replace(None)) for path, variable in nnx.to_flat_state(state)]

    def build(weights: Tree) -> Any:
        filled = [(path, v.replace(weights[".".join(map(str, path))])) for path, v in blanks]
        return nnx.merge(graph, nnx.from_flat_state(filled), copy=True)

    return build
