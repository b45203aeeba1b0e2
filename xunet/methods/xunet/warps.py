"""Moving the source's own pixels, which keeps details that the network could not draw."""

import jax
import jax.numpy as jnp

from xunet import geometry
from xunet.resampling import pixel_grid, resample
from xunet.types import Angles, Array, Images

FLOW_CELL = 4  # pixels per flow vector, each way
FLOW_UNIT = 1 / 8  # a flow of 1 moves a pixel by this share of the width


def turn_head(faces: Images, source_head: Angles, target_head: Angles) -> Images:
    """Face crops turned through the average face's depth."""
    warp = jax.vmap(geometry.head_warp, (0, 0, None))
    return resample(faces, jnp.stack(warp(source_head, target_head, faces.shape[1]), axis=-1))


def move(images: Images, flow: Array) -> Images:
    """Each pixel taken from where `flow` [B, H, W, 2] points.

    Doubling the images first keeps the bilinear reading from blurring them.
    """
    count, size = images.shape[:2]
    doubled = jax.image.resize(images, (count, 2 * size, 2 * size, 3), "lanczos3")
    return resample(doubled, 2 * (pixel_grid(size) + FLOW_UNIT * size * flow) + 0.5)
