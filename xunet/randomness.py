"""Random numbers from one key per example, so that batching and devices do not change them."""

import jax

from xunet.types import Array


def example_keys(key: Array, numbers: Array) -> Array:
    """A key for each example, from its number."""
    return jax.vmap(jax.random.fold_in, (None, 0))(key, numbers)


def fold(keys: Array, number: Array) -> Array:
    """Independent keys for use number `number`."""
    return jax.vmap(jax.random.fold_in, (0, None))(keys, number)


def split(keys: Array, count: int) -> list[Array]:
    """`count` independent sets of keys."""
    return [fold(keys, number) for number in range(count)]


def normal(keys: Array, shape: tuple[int, ...] = ()) -> Array:
    """Standard Gaussian noise, [B, *shape]."""
    return jax.vmap(lambda key: jax.random.normal(key, shape))(keys)


def uniform(keys: Array, shape: tuple[int, ...] = (), low: float = 0, high: float = 1) -> Array:
    """Uniform noise, [B, *shape]."""
    return jax.vmap(lambda key: jax.random.uniform(key, shape, minval=low, maxval=high))(keys)
