"""From PyTorch's names and layouts to our layers."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import jax.numpy as jnp
import numpy as np
from flax import nnx

from xunet.errors import InputError
from xunet.perception.alexnet import AlexTrunk
from xunet.perception.resnet import ResNetTrunk
from xunet.perception.vgg import VggTrunk

Arrays = Mapping[str, np.ndarray]
"""A PyTorch state dictionary, in NumPy."""
Layers = dict[str, nnx.Module]
"""Our layers, by their names in PyTorch."""
Rules = Sequence[tuple[str, str | Callable[[re.Match[str]], str]]]
"""Patterns and their replacements, which are applied in turn."""

_FEATURE_INDICES = {
    AlexTrunk: (0, 3, 6, 8, 10),
    VggTrunk: (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28),
}
_SUFFIXES = {
    "kernel": "weight",
    "scale": "weight",
    "slope": "weight",
    "mean": "running_mean",
    "var": "running_var",
}
COUNTERS = r"\.num_batches_tracked$"
"""The pattern of the keys that a batch norm has and does not use."""
_AXES = {2: (1, 0), 4: (2, 3, 1, 0)}
"""By rank, the PyTorch axis behind each of ours: [out, in, h, w] becomes [h, w, in, out]."""


def feature_layers(trunk: AlexTrunk | VggTrunk, prefix: str = "features.") -> Layers:
    """The convolutions, which torchvision numbers by their place among the ReLUs and pools."""
    indices = _FEATURE_INDICES[type(trunk)]
    return {f"{prefix}{i}": conv for i, conv in zip(indices, trunk.convs, strict=True)}


def resnet_layers(trunk: ResNetTrunk, prefix: str = "") -> Layers:
    """The convolutions and batch norms, as torchvision names them."""
    layers: Layers = {f"{prefix}conv1": trunk.stem.conv, f"{prefix}bn1": trunk.stem.norm}
    for number, stage in enumerate(trunk.stages, start=1):
        for index, block in enumerate(stage):
            name = f"{prefix}layer{number}.{index}"
            for i, unit in enumerate(block.units, start=1):
                layers[f"{name}.conv{i}"] = unit.conv
                layers[f"{name}.bn{i}"] = unit.norm
            if block.shortcut is not None:
                layers[f"{name}.downsample.0"] = block.shortcut.conv
                layers[f"{name}.downsample.1"] = block.shortcut.norm
    return layers


def renamed_layers(model: nnx.Module, rules: Rules) -> Layers:
    """Every module with variables of its own, under its dotted path as `rules` rewrite it."""
    layers = {}
    for path, layer in nnx.iter_graph(model):
        if isinstance(layer, nnx.Module) and _variables(layer):
            name = ".".join(map(str, path))
            for pattern, replacement in rules:
                name = re.sub(pattern, replacement, name)
            layers[name] = layer
    return layers


def _variables(layer: nnx.Module) -> dict[str, nnx.Variable]:
    return {name: value for name, value in vars(layer).items() if isinstance(value, nnx.Variable)}


def fill(layers: Layers, arrays: Arrays, source: Path, spare: str = "") -> None:
    """Sets every variable of `layers`, which may be abstract.

    Any other array must match the pattern `spare`, as all do by default. A `kernel` is transposed,
    and a field that PyTorch's layers do not have keeps its name.
    """
    used = set()
    for name, layer in layers.items():
        for field, variable in _variables(layer).items():
            key = f"{name}.{_SUFFIXES.get(field, field)}".lstrip(".")
            rank = len(variable.shape)
            axes = _AXES[rank] if field == "kernel" else tuple(range(rank))
            variable.set_value(_converted(arrays, key, variable.shape, axes, source))
            used.add(key)
    if others := [key for key in arrays if key not in used and not re.search(spare, key)]:
        raise _fault(source, others[0], "is unexpected")


def _converted(
    arrays: Arrays, key: str, shape: tuple[int, ...], axes: tuple[int, ...], source: Path
) -> jnp.ndarray:
    """The array under `key`, checked, and laid out to have our `shape`."""
    expected = tuple(shape[axes.index(axis)] for axis in range(len(shape)))
    if key not in arrays:
        raise _fault(source, key, "is missing")
    if arrays[key].shape != expected:
        raise _fault(source, key, f"has shape {arrays[key].shape}, not {expected}")
    if not np.isfinite(arrays[key]).all():
        raise _fault(source, key, "holds NaN or infinity")
    return jnp.asarray(arrays[key].transpose(axes), jnp.float32)


def _fault(source: Path, key: str, fault: str) -> InputError:
    return InputError(f"In {source}, {key} {fault}. Get an intact copy of the right file.")
