"""Moving the source's own pixels, which keeps details that the network could not draw."""

import jax
import jax.numpy as jnp

from xunet import geometry
from xunet.resampling import pixel_grid, resample, smooth
from xunet.types import Angles, Array, Images

FLOW_CELL = 4  # pixels per flow vector, each way
FLOW_UNIT = 1 / 8  # a flow of 1 moves a pixel by this share of the width
TOO_LITTLE_SEEN, ENOUGH_SEEN = 0.35, 0.7  # of the detail that the mirror image offers


def turn_head(faces: Images, source_head: Angles, target_head: Angles, *, mirror: bool) -> Images:
    """Face crops turned through the average face's depth.

    With `mirror`, a cheek that the source barely shows is taken from the other cheek.
    """
    warp = jax.vmap(geometry.head_warp, (0, 0, None, None))
    own, other = (
        jnp.stack(warp(source_head, target_head, faces.shape[1], side), -1) for side in (1, -1)
    )
    turned = resample(faces, own)
    if not mirror:
        return turned
    seen = _detail(own) / jnp.minimum(_detail(-other), 1)
    share = jnp.clip((ENOUGH_SEEN - seen) / (ENOUGH_SEEN - TOO_LITTLE_SEEN), 0, 1)
    return turned + share * (resample(faces, other) - turned)


def _detail(places: Array) -> Array:
    """The source's columns per column of the result, [B, H, W, 1]."""
    slopes = jnp.gradient(places[..., :1], axis=2)
    return jnp.maximum(smooth(slopes, max(places.shape[1] // 16, 1)), 0.1)


def move(images: Images, flow: Array) -> Images:
    """Each pixel taken from where `flow` [B, H, W, 2] points.

    Doubling the images first keeps the bilinear reading from blurring them.
    """
    count, size = images.shape[:2]
    doubled = jax.image.resize(images, (count, 2 * size, 2 * size, 3), "lanczos3")
    return resample(doubled, 2 * (pixel_grid(size) + FLOW_UNIT * size * flow) + 0.5)
