"""What an output says about itself."""

from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base

SOFTWARE = "xunet"
NOTE = "Edited with xunet: the gaze or head direction was changed by a neural network."
KEPT = (Base.Artist, Base.Copyright, Base.Make, Base.Model, Base.DateTime)
KEPT_IN_EXIF_IFD = (Base.DateTimeOriginal, Base.OffsetTimeOriginal)


def edited_exif(original: Image.Exif) -> Image.Exif:
    """The note, with the original's credit, camera and date.

    The rest stays behind: it may hold a place, serial numbers, or a preview of the unedited photo.
    """

    def texts(tags: Image.Exif | dict, kept: tuple[int, ...]) -> dict[int, bytes]:
        # Pillow reads any bytes as Latin-1, but writes a string as ASCII.
        return {
            t: tags[t].encode("latin-1", "replace") for t in kept if isinstance(tags.get(t), str)
        }

    exif = Image.Exif()
    exif.update(texts(original, KEPT) | {Base.Software: SOFTWARE, Base.ImageDescription: NOTE})
    if taken := texts(original.get_ifd(IFD.Exif), KEPT_IN_EXIF_IFD):
        exif[IFD.Exif] = taken
    return exif


def colour_chunks(info: dict[Any, Any]) -> dict[bytes, bytes]:
    """As PNG chunks, what a PNG or a HEIC says of its colours besides an ICC profile."""
    chunks = {}
    for name, key in ((b"gAMA", "gamma"), (b"cHRM", "chromaticity")):
        if key in info:
            chunks[name] = np.array(np.round(np.multiply(info[key], 1e5)), ">u4").tobytes()
    if "srgb" in info:
        chunks[b"sRGB"] = bytes([info["srgb"]])
    if (nclx := info.get("nclx_profile")) and not info.get("icc_profile"):
        chunks[b"cICP"] = bytes([nclx["color_primaries"], nclx["transfer_characteristics"], 0, 1])
    return chunks
