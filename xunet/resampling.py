"""Reading images between their pixels, on the device."""

import jax
import jax.numpy as jnp
import numpy as np

from xunet.types import Array, Images


def pixel_grid(size: int) -> Array:
    """Each pixel's own (column, row), [size, size, 2]."""
    return jnp.stack(jnp.meshgrid(*[jnp.arange(size, dtype=jnp.float32)] * 2), axis=-1)


def smooth(field: Array, cell: int) -> Array:
    """A square field [B, H, W, C] without detail finer than `cell` pixels."""
    count, size, _, depth = field.shape
    coarse = jax.image.resize(field, (count, size // cell, size // cell, depth), "linear")
    return jax.image.resize(coarse, field.shape, "linear")


def mixed(field: Array, shares: Array) -> Array:
    """A field [B, H, W, C] whose new rows and columns take `shares` [new, old] of the old."""
    return jnp.einsum("bhwc,ih,jw->bijc", field, shares, shares, precision="highest")


def pooled(field: Array, size: int) -> Array:
    """Means over the `size` × `size` windows of PyTorch's adaptive pooling."""
    old, cell = np.arange(field.shape[1]), np.arange(size)[:, None]
    inside = (old >= cell * len(old) // size) & (old * size < (cell + 1) * len(old))
    return mixed(field, np.float32(inside / inside.sum(1, keepdims=True)))


@jax.vmap
def resample(image: Images, places: Array) -> Images:
    """Bilinear values of square images at (column, row) `places`. The edges extend outwards."""
    places = jnp.clip(places, 0, len(image) - 1)
    corner = jnp.minimum(jnp.floor(places), len(image) - 2)
    column, row = jnp.unstack(corner.astype(jnp.int32), axis=-1)
    right, down = jnp.split(places - corner, 2, axis=-1)
    upper = image[row, column] * (1 - right) + image[row, column + 1] * right
    lower = image[row + 1, column] * (1 - right) + image[row + 1, column + 1] * right
    return upper * (1 - down) + lower * down
