"""Ordinary augmentation: mirroring, small shifts, colour, blur and noise."""

import jax.numpy as jnp

from xunet import randomness
from xunet.resampling import pixel_grid, resample, smooth
from xunet.types import Angles, Array, Images


def _where(chosen: Array, a: Array, b: Array) -> Array:
    return jnp.where(chosen.reshape(-1, *[1] * (a.ndim - 1)), a, b)


def mirror(images: Images, angles: Angles, keys: Array) -> tuple[Images, Angles]:
    """Flips half of the images, which negates their yaws."""
    flipped = randomness.uniform(keys) < 0.5
    return (
        _where(flipped, images[:, :, ::-1], images),
        _where(flipped, angles * jnp.array([1, -1]), angles),
    )


def recolour(images: Images, keys: Array) -> Images:
    """Changes the exposure, the white balance and the gamma."""
    exposure, balance, gamma = randomness.split(keys, 3)
    gain = randomness.uniform(exposure, (1, 1, 1), -0.3, 0.3)
    gain += randomness.uniform(balance, (1, 1, 3), -0.1, 0.1)
    power = jnp.exp(randomness.uniform(gamma, (1, 1, 1), -0.25, 0.25))
    return jnp.clip(((images + 1) / 2 * jnp.exp(gain)) ** power * 2 - 1, -1, 1)


def degrade(images: Images, keys: Array) -> Images:
    """Shifts, zooms, softens and adds noise. None of these changes an angle."""
    size = images.shape[1]
    shift, zoom, soften, level, noise = randomness.split(keys, 5)
    centred = pixel_grid(size) - (size - 1) / 2
    places = centred * randomness.uniform(zoom, (1, 1, 1), 0.9, 1.1) + (size - 1) / 2
    images = resample(images, places + size * randomness.uniform(shift, (1, 1, 2), -0.06, 0.06))
    images += (smooth(images, 2) - images) * randomness.uniform(soften, (1, 1, 1), -0.7, 1)
    deviation = randomness.uniform(level, (1, 1, 1), 0, 0.03)
    return images + deviation * randomness.normal(noise, images.shape[1:])
