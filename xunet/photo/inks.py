"""Editing CMYK pixels through RGB, without a seam in their inks."""

import io

import numpy as np
from PIL import Image, ImageCms

from xunet.types import Array, Pixels

FADE = 32  # levels of change over which a pixel's own mix of inks gives way to the standard one


def changed_inks(inks: Array, before: Pixels, after: Pixels, profile: bytes | None) -> Array:
    """`inks` [N, 4], which look like `before` [N, 3], made to look like `after`."""
    if not len(inks):
        return inks
    levels, level = np.unique(before.max(1), return_inverse=True)
    usual = np.bincount(level, inks[:, 3]) / np.bincount(level)  # the black at each lightness
    old = _separated(before, inks[:, 3:], profile)
    black = inks[:, 3:] + (np.interp(after.max(1), levels, usual) - usual[level])[:, None]
    new = _separated(after, black.clip(0, 255), profile)
    change = np.abs(after - before.astype(np.float32)).max(1, keepdims=True)
    return (new + (inks - old) * np.exp(-((change / FADE) ** 2))).round().clip(0, 255)


def _separated(colours: Pixels, black: Array, profile: bytes | None) -> Array:
    """Inks for `colours`. Without a profile they keep as much of `black` as the colours allow."""
    if profile:
        screen, row = ImageCms.createProfile("sRGB"), Image.fromarray(colours[None])
        inks = ImageCms.profileToProfile(row, screen, io.BytesIO(profile), outputMode="CMYK")
        return np.asarray(inks, np.float32)[0]
    paper = np.maximum(255.0 - black, colours.max(1, keepdims=True)).clip(1)
    return np.hstack([255 * (1 - colours / paper), 255 - paper])
