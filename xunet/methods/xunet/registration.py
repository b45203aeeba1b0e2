"""Bending a prediction and its target together, so that an edge a little out of place is cheap.

Where the network cannot know exactly where an edge will lie, a loss on pixels pays it to rub the
edge out.
"""

import itertools

import jax
import jax.numpy as jnp
import numpy as np

from xunet import randomness
from xunet.resampling import mixed, pixel_grid, pooled, resample
from xunet.types import Array, Images

STRIDE = 2  # pixels between the shifts that are tried
CELL, WINDOW = 4, 5.0  # strides per shift, and the radius of what decides it
COST_PER_STRIDE, SOFTNESS = 0.02, 0.04  # shares of the mean mismatch


def matched(made: Images, target: Images, slack: int, keys: Array) -> tuple[Images, Images]:
    """Both, with one of each pair bent onto the other.

    Chance decides which. Bending can hide what the other lacks, such as a rim at the border, so
    bending only targets would let a prediction leave it out for free.
    """
    back = randomness.uniform(keys, (1, 1, 1)) < 0.5
    bent = registered(jnp.where(back, made, target), jnp.where(back, target, made), slack)
    return jnp.where(back, bent, made), jnp.where(back, target, jax.lax.stop_gradient(bent))


def registered(images: Images, onto: Images, slack: int) -> Images:
    """Each part of `images` moved by up to `slack` pixels each way, to where it fits `onto`."""
    count, size = images.shape[:2]
    small, reach = size // STRIDE, slack // STRIDE
    fixed, moving = (pooled(jax.lax.stop_gradient(x), small).mean(-1) for x in (onto, images))
    moving = jnp.pad(moving, ((0, 0), (reach, reach), (reach, reach)), "edge")
    corners = np.array(list(itertools.product(range(2 * reach + 1), repeat=2)))
    shifted = jnp.stack([moving[:, y : y + small, x : x + small] for x, y in corners], -1)

    centres = (np.arange(cells := max(small // CELL, 1)) + 0.5) * small / cells - 0.5
    near = np.exp(-np.minimum(((np.arange(small) - centres[:, None]) / WINDOW) ** 2, 16))
    mismatch = mixed(jnp.abs(shifted - fixed[..., None]), np.float32(near / near.sum(1)[:, None]))
    shifts = corners.astype(np.float32) - reach
    cost = mismatch / (mismatch.mean(-1, keepdims=True) + 1e-6)
    cost += COST_PER_STRIDE * np.hypot(*shifts.T)
    flow = jax.nn.softmax(-cost / SOFTNESS) @ (STRIDE * shifts)
    flow = jax.image.resize(flow, (count, size, size, 2), "linear")
    return resample(images, jnp.round(pixel_grid(size) + flow))  # whole pixels stay sharp
