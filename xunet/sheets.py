"""Contact sheets: a grid of pictures with captions."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from xunet.types import Pixels

SMALLEST_CELL = 128  # smaller pictures are enlarged by a whole factor
GAP = 4
LINE = 18


def sheet(cells: Pixels, columns: Sequence[str] = (), rows: Sequence[str] = ()) -> Pixels:
    """Lays out `cells` [rows, columns, H, W, 3], with captions above and to the left."""
    size = cells.shape[2] * -(-SMALLEST_CELL // cells.shape[2])
    font = ImageFont.load_default(13)
    widths = [int(font.getlength(line)) for caption in rows for line in caption.splitlines()]
    left = GAP + (max(widths) + 2 * GAP if widths else 0)
    top = GAP + LINE * max((len(caption.splitlines()) for caption in columns), default=0)
    pitch = size + GAP
    page = Image.new("RGB", (left + pitch * cells.shape[1], top + pitch * len(cells)), "white")
    for row, column in np.ndindex(cells.shape[:2]):
        cell = Image.fromarray(cells[row, column]).resize((size, size), Image.Resampling.BICUBIC)
        page.paste(cell, (left + pitch * column, top + pitch * row))
    pen = ImageDraw.Draw(page)
    for column, caption in enumerate(columns):
        middle = (left + pitch * column + size / 2, top / 2)
        pen.text(middle, caption, "black", font, anchor="mm", align="center")
    for row, caption in enumerate(rows):
        pen.text((GAP, top + pitch * row + size / 2), caption, "black", font, anchor="lm")
    return np.asarray(page)
