"""Ordinary augmentation: mirroring, small shifts, colour, blur, noise and distortion."""

import jax
import jax.numpy as jnp

from xunet import randomness
from xunet.resampling import pixel_grid, resample, smooth
from xunet.types import Angles, Array, Images


def _where(chosen: Array, a: Array, b: Array) -> Array:
    return jnp.where(chosen.reshape(-1, *[1] * (a.ndim - 1)), a, b)


def _moved(images: Images, places: Array) -> Images:
    """Without the barrier, XLA works out each pixel afresh for each of its four readings."""
    return resample(*jax.lax.optimization_barrier((images, places)))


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
    images = _moved(images, places + size * randomness.uniform(shift, (1, 1, 2), -0.06, 0.06))
    images += (smooth(images, 2) - images) * randomness.uniform(soften, (1, 1, 1), -0.7, 1)
    deviation = randomness.uniform(level, (1, 1, 1), 0, 0.03)
    return images + deviation * randomness.normal(noise, images.shape[1:])


def distort(images: Images, keys: Array) -> Images:
    """Bends, shades and desaturates, so that a few people stand for more. Some get glasses."""
    count, size = images.shape[:2]
    fields, saturation, rim = randomness.split(keys, 3)
    field = jax.image.resize(randomness.normal(fields, (4, 4, 3)), (count, size, size, 3), "cubic")
    images = _moved(images, pixel_grid(size) + 0.008 * size * field[..., :2])
    images = jnp.clip((images + 1) * jnp.exp(0.15 * field[..., 2:]) - 1, -1, 1)
    grey = images.mean(-1, keepdims=True)
    images += (grey - images) * randomness.uniform(saturation, (1, 1, 1), -0.5, 1)
    return _with_rim(jnp.clip(images, -1, 1), rim)


def _with_rim(images: Images, keys: Array) -> Images:
    """Draws a rounded square around the middle of three images in ten. Most are dark."""
    size = images.shape[1]
    centre, radii, width, tone, chance = jnp.split(
        randomness.uniform(keys, (1, 1, 7)), [2, 4, 5, 6], axis=-1
    )
    offsets = (pixel_grid(size) / size - 0.25 - centre / 2) / (0.35 + 0.35 * radii)
    radius = (offsets**4).sum(-1, keepdims=True) ** 0.25
    cover = jnp.clip(30 * (0.15 * width - jnp.abs(radius - 1)), 0, 1) * (chance < 0.3)
    return images + cover * (1.5 * tone**3 - 1 - images)
