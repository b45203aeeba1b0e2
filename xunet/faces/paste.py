"""Blending an edited crop back into a photo, around one eye, at the photo's own resolution."""

import math

import cv2
import numpy as np

from xunet.faces import align
from xunet.faces.face import Eye
from xunet.types import Array, Pixels

# The mask is an ellipse, in widths of the eye. It is lifted to take in the upper lid.
HALF_WIDTH, HALF_HEIGHT, LIFT = 0.75, 0.52, 0.1
FEATHER = 0.28  # of its radius
LEAST_FLOW_SIZE = 64
FINE_FLOW_ZOOM = 0.7  # below this zoom, the optical flow is found at twice the crop's size
TOLERANCE = 12.0  # levels by which the moved source may miss the result and still lend its detail


def ramp(value: Array, zero: float, one: float) -> Array:
    """Rises smoothly from 0 at `zero` to 1 at `one`."""
    t = np.clip((value - zero) / (one - zero), 0, 1)
    return t * t * (3 - 2 * t)


def _grid(size: int) -> Array:
    return np.stack(np.meshgrid(*[np.arange(size, dtype=np.float32)] * 2), -1)


def _moved(picture: Array, flow: Array) -> Array:
    sources = _grid(len(picture)) + flow
    return cv2.remap(picture, sources, np.empty(0), cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)


def _flow(result: Pixels, crop: Pixels, factor: int) -> Array:
    """For each pixel of `result`, the offset (x, y) at which `crop` shows it."""
    size = len(crop)
    large = max(factor * size, LEAST_FLOW_SIZE)
    start, end = (
        cv2.resize(cv2.cvtColor(x, cv2.COLOR_RGB2GRAY), (large, large), None, 0, 0, cv2.INTER_CUBIC)
        for x in (result, crop)
    )
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setFinestScale(0)
    flow = search.calc(start, end, np.empty(0))
    return cv2.resize(flow, (size, size), interpolation=cv2.INTER_AREA) * (size / large)


def _misfit(a: Array, b: Array) -> Array:
    """The local mean squared difference, in units of the tolerance."""
    return cv2.GaussianBlur(np.square((a - b) / TOLERANCE).mean(-1), (0, 0), 0.8)


def _detail_change(window: Array, to_window: Array, crop: Pixels, result: Pixels) -> Array:
    """What to add to `window` so that the detail which `crop` has lost follows the edit.

    Each place takes its detail from where it was or from along the optical flow, whichever
    explains the result, and takes none where neither does: old detail there would be a ghost.
    """
    size, before, after = len(window), crop.astype(np.float32), result.astype(np.float32)
    detail = window - align.cut(before, to_window, size)
    flow = _flow(result, crop, 2 if align.zoom(to_window) * FINE_FLOW_ZOOM > 1 else 1)
    still, moving = _misfit(before, after), _misfit(_moved(before, flow), after)
    moves = ramp(still / (still + moving + 0.02), 0.5, 0.75)
    weights = np.dstack([(1 - moves) * np.exp(-still), moves * np.exp(-moving)])
    weights = align.cut(weights, to_window, size).clip(0, 1)
    offsets = align.cut(flow, to_window, size) @ to_window[:, :2].T.astype(np.float32)
    return (weights[..., :1] - 1) * detail + weights[..., 1:] * _moved(detail, offsets)


def paste(
    canvas: Pixels,
    photo: Pixels,
    eye: Eye,
    matrix: Array,
    crop: Pixels,
    result: Pixels,
    opacity: float = 1.0,
) -> None:
    """Adds to `canvas` the change from `crop`, cut from `photo` by `matrix`, to `result`.

    Only the change is resampled, so a result that equals its crop changes nothing.
    """
    across, down = matrix[:, :2] / align.zoom(matrix) / eye.width
    centre = eye.corners.mean(0) - LIFT * eye.width**2 * down
    size = 2 * math.ceil(HALF_WIDTH * eye.width) + 2
    corner = np.round(centre).astype(int) - size // 2
    low, high = np.maximum(corner, 0), np.minimum(corner + size, photo.shape[1::-1])
    if (low >= high).any():
        return
    to_window = align.inverse(matrix)
    to_window[:, 2] -= corner
    change = align.cut(result.astype(np.float32) - crop, to_window, size)
    window = align.cut(photo, np.column_stack([np.eye(2), -corner]), size)
    change += _detail_change(window, to_window, crop, result)
    offsets = _grid(size) + (corner - centre)
    radius = np.hypot(offsets @ across / HALF_WIDTH, offsets @ down / HALF_HEIGHT)
    change *= opacity * ramp(radius, 1, 1 - FEATHER)[..., None]
    (left, top), (right, bottom) = low - corner, high - corner
    target = canvas[low[1] : high[1], low[0] : high[0]]
    target[:] = (target + change[top:bottom, left:right]).round().clip(0, 255)
