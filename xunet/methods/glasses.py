"""Glasses drawn over eye crops, so that an estimator learns to tell a rim from a lid."""

import jax
import jax.numpy as jnp

from xunet import randomness
from xunet.resampling import pixel_grid
from xunet.types import Array, Images

RIM_TINT = (1.1, 0.9, 0.8)
LENS_TINTS = (0.5, 0.7, 0.4), (1.0, 1.2, 0.9)  # from and to


def with_glasses(images: Images, keys: Array, share: float) -> Images:
    """Gives that share of the images a hazy lens, and a shiny rim that may cross the upper lid."""
    count, size = images.shape[:2]
    fresh = iter(randomness.split(keys, 16))

    def between(low: Array = 0.0, high: Array = 1.0) -> Array:
        low, high = jnp.array(low), jnp.array(high)
        return low + (high - low) * randomness.uniform(next(fresh), (1, 1, low.size))

    x, y = jnp.split(pixel_grid(size) / size, 2, -1)
    wide, high, squareness = between(0.45, 0.75), between(0.25, 0.4), between(2.2, 4.2)
    across = x - between(0.25, 0.75)
    down = y - between(0.18, 0.45) - high + between(-0.15, 0.15) * across
    power = jnp.abs(across / wide) ** squareness + jnp.abs(down / high) ** squareness
    outside = 64 * high * (power ** (1 / squareness) - 1)  # in 64ths of the crop
    half_rim = (0.4 + 3 * between() ** 2) * jnp.where(down > 0, between(0, 1.5).clip(max=1), 1)
    field = randomness.normal(next(fresh), (6, 6, 2))
    mirrored, lit = jnp.split(jax.image.resize(field, (count, size, size, 2), "cubic"), 2, -1)

    haze = (-outside).clip(0, 1) * 0.25 * between() ** 2 * (1 + 2 * mirrored).clip(0, 2)
    rim = (half_rim - jnp.abs(outside) + 0.5).clip(0, 1)
    shine = (1 - jnp.abs(outside - half_rim * between(-1, 1))).clip(0, 1) * between()
    light, worn = images.mean((1, 2, 3), keepdims=True) + 1, between() < share
    for cover, colour in (
        (haze, light * between(*LENS_TINTS)),
        (rim, light * 1.2 * between() ** 3 * jnp.array(RIM_TINT) + 0.05),
        (shine * (0.6 + 0.5 * lit).clip(0, 1), light * 1.8),
    ):
        images += worn * cover * (colour.clip(max=2) - 1 - images)
    return images
