"""Weight files as dictionaries of NumPy arrays."""

from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy
from flax.traverse_util import flatten_dict

from xunet.errors import InputError


def read_safetensors(path: Path) -> dict[str, np.ndarray]:
    """All the arrays in a safetensors file."""
    try:
        return safetensors.numpy.load_file(path)
    except safetensors.SafetensorError as error:
        raise InputError(f"{path} is damaged ({error}). Delete it and run again.") from error


def read_pytorch(path: Path) -> dict[str, np.ndarray]:
    """A saved state dictionary: its tensors as float32, and its words and flags.

    No code in the file is run. Nested dictionaries give dotted keys, from which the
    `module.` of several GPUs is removed.
    """
    if not path.is_file():
        raise InputError(f"{path} is not a file. Name a PyTorch checkpoint.")
    try:
        import torch
    except ImportError as error:
        raise InputError(
            f"Reading {path} needs PyTorch, once. In xunet's folder, run: pip install '.[torch]'"
        ) from error
    try:
        entries = flatten_dict(dict(torch.load(path, map_location="cpu", weights_only=True)))
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise InputError(
            f"{path} is damaged, or is not a plain PyTorch state dictionary "
            f"({type(error).__name__}). Get an intact copy of the right file."
        ) from error
    arrays = {}
    for keys, value in entries.items():
        key = ".".join(str(part).removeprefix("module.") for part in keys)
        if torch.is_tensor(value):
            arrays[key] = value.detach().float().contiguous().numpy()
        elif isinstance(value, str | bool):
            arrays[key] = np.array(value)
    return arrays
