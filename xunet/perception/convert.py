"""From PyTorch's names and layouts to our layers."""

from collections.abc import Mapping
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

_FEATURE_INDICES = {
    AlexTrunk: (0, 3, 6, 8, 10),
    VggTrunk: (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28),
}
_SUFFIXES = {
    "kernel": "weight",
    "scale": "weight",
    "bias": "bias",
    "mean": "running_mean",
    "var": "running_var",
}
_AXES = {1: (0,), 2: (1, 0), 4: (2, 3, 1, 0)}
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


def fill(layers: Layers, arrays: Arrays, source: Path) -> None:
    """Sets every variable of `layers`, which may be abstract. Spare arrays are ignored."""
    for name, layer in layers.items():
        values = {
            field: _converted(arrays, f"{name}.{_SUFFIXES[field]}", variable.shape, source)
            for field, variable in nnx.state(layer).items()
        }
        nnx.update(layer, values)


def _converted(arrays: Arrays, key: str, shape: tuple[int, ...], source: Path) -> jnp.ndarray:
    """The array under `key`, checked, and laid out to have our `shape`."""
    axes = _AXES[len(shape)]
    expected = tuple(shape[axes.index(axis)] for axis in range(len(shape)))
    if key not in arrays:
        fault = "is missing"
    elif arrays[key].shape != expected:
        fault = f"has shape {arrays[key].shape}, not {expected}"
    elif not np.isfinite(arrays[key]).all():
        fault = "holds NaN or infinity"
    else:
        return jnp.asarray(arrays[key].transpose(axes), jnp.float32)
    raise InputError(f"In {source}, {key} {fault}. Get an intact copy of the right file.")
