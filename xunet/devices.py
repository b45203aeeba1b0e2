"""Running a function over many examples, in batches that are shared among the devices."""

from collections.abc import Callable

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from xunet.types import Tree

AXIS = "devices"
"""The name of the axis over devices, for collectives in a training step."""


def has_bfloat16() -> bool:
    """Whether the devices are accelerators that compute in it. A V100 does not."""
    device = jax.local_devices()[0]
    if device.platform != "gpu":
        return device.platform == "tpu"
    major = str(getattr(device, "compute_capability", "")).partition(".")[0]
    return major.isdecimal() and int(major) >= 8


def activation_dtype(asked: str) -> str:
    """The type that `config.model.dtype` comes to on these devices."""
    if asked == "auto" or (asked == "bfloat16" and jax.default_backend() == "gpu"):
        return "bfloat16" if has_bfloat16() else "float32"
    return asked


def _sharding(*axes: str) -> NamedSharding:
    return NamedSharding(Mesh(np.array(jax.local_devices()), (AXIS,)), PartitionSpec(*axes))


def on_every_device(tree: Tree) -> Tree:
    """Puts a copy of each array on every device."""
    return jax.device_put(tree, _sharding())


def stacked(tree: Tree) -> Tree:
    """The same with a leading axis over the devices, as `pmap` takes it."""
    count = jax.local_device_count()
    copies = jax.tree.map(lambda x: np.broadcast_to(x, (count, *np.shape(x))), tree)
    return jax.device_put(copies, _sharding(AXIS))


def first_copy(tree: Tree) -> Tree:
    """The inverse of `stacked`, as NumPy arrays of their own."""
    return jax.tree.map(lambda x: np.array(x.addressable_data(0)).reshape(x.shape[1:]), tree)


def in_batches(function: Callable[[Tree], Tree], examples: Tree, most_per_device: int) -> Tree:
    """Applies a jitted `function` to all `examples`, padding the last batch and dropping none.

    Batch sizes are powers of two per device, so that few shapes are ever compiled.
    """
    count, devices = len(jax.tree.leaves(examples)[0]), jax.local_device_count()
    size = devices * min(most_per_device, 1 << ((count - 1) // devices).bit_length())

    def run(start: int) -> Tree:
        rows = np.minimum(np.arange(start, start + size), count - 1)
        batch = jax.tree.map(lambda x: x[rows], examples)
        return jax.device_get(function(jax.device_put(batch, _sharding(AXIS))))

    results = [run(start) for start in range(0, count, size)]
    return jax.tree.map(lambda *parts: np.concatenate(parts)[:count], *results)
