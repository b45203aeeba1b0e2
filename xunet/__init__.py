"""Gaze and head redirection with a 3D-aware diffusion model."""

import importlib
from typing import TYPE_CHECKING, Any

from xunet.errors import InputError

if TYPE_CHECKING:
    from xunet.registry import export, load, load_estimator, train_and_evaluate

__all__ = ["InputError", "export", "load", "load_estimator", "train_and_evaluate"]


def __getattr__(name: str) -> Any:
    """Imports JAX only when it is needed, which `prepare`, `inspect` and `--help` never do."""
    if name in __all__:
        return getattr(importlib.import_module("xunet.registry"), name)
    raise AttributeError(f"module 'xunet' has no attribute {name!r}")
