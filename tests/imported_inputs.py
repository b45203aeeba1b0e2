"""Seeded weights for the imported networks, from their keys and shapes in upstream's files."""

import math
import re

import numpy as np
from perception_inputs import uniform

from xunet.perception.convert import _AXES, _SUFFIXES, _variables


def seeded(shapes):
    """Values that keep activations near unit size, so that every layer shows in the output."""
    state = {}
    for key, shape in shapes.items():
        if re.search(r"decoder\.style\.\d\.weight", key):
            low, high = -170, 170
        elif re.search(r"state_dict\.decoder.*(conv\.weight|modulation\.weight|input|noise_)", key):
            low, high = (-0.3, 0.3) if "modulation" in key else (-1, 1)
        elif key.endswith("linear.weight"):
            low, high = -1, 1
        elif re.search(r"(res_layer\.4|bn3)\.weight", key):
            low, high = 0.05, 0.15
        elif key.endswith("weight") and len(shape) > 1:
            high = math.sqrt(3 / math.prod(shape[1:])) * (0.2 if "labels2" in key else 1)
            low = -high
        elif key.endswith(("weight", "running_var", "modulation.bias")):
            low, high = (0.1, 0.3) if re.search(r"noise|layer\.2\.", key) else (0.5, 1.5)
        else:
            low, high = -0.1, 0.1
        state |= uniform(key, shape, low, high)
    return state


def shapes_of(layers):
    """The keys and shapes that our importer expects. The references were made with upstream's."""
    shapes = {}
    for name, layer in layers.items():
        for field, variable in _variables(layer).items():
            shape = variable.shape
            if field == "kernel":
                shape = tuple(np.array(shape)[np.argsort(_AXES[len(shape)])])
            if name.startswith("decoder.") and "conv3" not in name:
                shape = (shape[1], shape[0], *shape[2:])
            shapes[f"{name}.{_SUFFIXES.get(field, field)}".lstrip(".")] = shape
    return shapes


def few(array):
    """Twelve values, spread over an output."""
    flat = np.asarray(array).ravel()
    return flat[np.random.default_rng(0).choice(len(flat), min(12, len(flat)), replace=False)]
