"""Reading, writing, resizing and equalising pictures."""

import contextlib
import io
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import cv2
import numpy as np
import pi_heif
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from xunet.errors import InputError
from xunet.files import whole_file
from xunet.types import Images, Pixels

MAX_PIXELS = 120_000_000
READ_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "PPM", "HEIF")
WRITE_OPTIONS: dict[str, dict[str, int]] = {
    ".png": {},
    ".jpg": {"quality": 95},
    ".jpeg": {"quality": 95},
    ".webp": {"quality": 95},
    ".bmp": {},
    ".tif": {},
    ".tiff": {},
    ".gif": {},
}
READ_SUFFIXES = (*WRITE_OPTIONS, ".heic", ".heif", ".hif", ".jfif", ".mpo", ".ppm", ".pgm")

pi_heif.register_heif_opener()


def read(file: Path | IO[bytes], name: str | None = None) -> Pixels:
    """A picture as a viewer shows it: upright, RGB, and over white where it is transparent.

    `name` is what messages call the file.
    """
    with opened(file, name) as image:
        return np.array(as_rgb(ImageOps.exif_transpose(image)))


@contextlib.contextmanager
def opened(file: Path | IO[bytes], name: str | None = None) -> Iterator[Image.Image]:
    """Yields the picture undecoded. A failure to decode it in the block is blamed on the file."""
    name = name or str(file)
    too_large = f"{name} has more than {MAX_PIXELS:,} pixels. Shrink it first."
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(file, formats=READ_FORMATS) as image,
        ):
            if image.width * image.height > MAX_PIXELS:
                raise InputError(too_large)
            if image.mode == "F":
                raise InputError(f"{name} has floating-point pixels. Save it with 8 or 16 bits.")
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot open {name} ({error.strerror}). Check the path.") from error
    except UnidentifiedImageError as error:
        raise InputError(
            f"{name} is not an image in a known format. Use one of {', '.join(READ_FORMATS)}."
        ) from error
    except (OSError, ValueError, SyntaxError, EOFError, ImageCms.PyCMSError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{name} is damaged ({cause}). Replace it with a whole copy.") from error


def as_rgb(image: Image.Image) -> Image.Image:
    """8-bit RGB from any mode, over white where it is transparent."""
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip rather than scale
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    elif image.mode == "CMYK" and (inks := image.info.get("icc_profile")):
        screen = ImageCms.createProfile("sRGB")
        image = (
            ImageCms.profileToProfile(image, io.BytesIO(inks), screen, outputMode="RGB") or image
        )
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def check_writable(path: Path) -> None:
    """Refuses a name that `write` would refuse, before any work is spent on the picture."""
    if path.is_dir() or path.suffix.lower() not in WRITE_OPTIONS:
        raise InputError(
            f"Cannot write a picture to {path}. Name a file ending in {', '.join(WRITE_OPTIONS)}."
        )


def write(path: Path, pixels: Pixels) -> None:
    """Saves one picture, whole or not at all, in the format that the extension names."""
    check_writable(path)
    suffix = path.suffix.lower()
    with whole_file(path) as staged:
        picture = Image.fromarray(np.asarray(pixels))
        picture.save(staged, Image.registered_extensions()[suffix], **WRITE_OPTIONS[suffix])


def resize(pixels: Pixels, size: int) -> Pixels:
    """Scales [..., H, W, 3] to [..., size, size, 3]: by area to shrink, bicubic to enlarge."""
    *batch, height, width, _ = pixels.shape
    if height == width == size:
        return pixels
    method = cv2.INTER_AREA if size <= min(height, width) else cv2.INTER_CUBIC
    pictures = np.asarray(pixels).reshape(-1, height, width, 3)
    scaled = [cv2.resize(picture, (size, size), interpolation=method) for picture in pictures]
    return np.array(scaled, np.uint8).reshape(*batch, size, size, 3)


def equalise(pixels: Pixels) -> Pixels:
    """Equalises the luma histogram of each picture of [..., H, W, 3], as ST-ED does."""
    pictures = np.array(pixels, order="C").reshape(-1, *pixels.shape[-3:])
    for picture in pictures:
        ycrcb = cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb)
        ycrcb[..., 0] = cv2.equalizeHist(ycrcb[..., 0])
        picture[:] = cv2.cvtColor(ycrcb, cv2.COLOR_YCrCb2RGB)
    return pictures.reshape(pixels.shape)


def unequalise(edited: Pixels, original: Pixels) -> Pixels:
    """Gives an edit of `equalise(original)` the tones of `original`. One picture, [H, W, 3]."""
    flat = equalise(original)
    raw, before, after = (
        cv2.cvtColor(pixels.astype(np.float32), cv2.COLOR_RGB2YCrCb)
        for pixels in (original, flat, edited)
    )
    levels, level_of = np.unique(before[..., 0].round().ravel(), return_inverse=True)
    tones = np.bincount(level_of, raw[..., 0].ravel()) / np.bincount(level_of)
    for picture in before, after:
        picture[..., 0] = np.interp(picture[..., 0], levels, tones)
    restored = cv2.cvtColor(raw + after - before, cv2.COLOR_YCrCb2RGB)
    return restored.round().clip(0, 255).astype(np.uint8)


def to_unit(pixels: Pixels) -> Images:
    """From 0..255 to float32 in [-1, 1], for NumPy or JAX arrays."""
    return pixels.astype(np.float32) / 127.5 - 1


def to_pixels(images: Images) -> Pixels:
    """The inverse of `to_unit`, rounded and clipped."""
    return ((images.astype(np.float32) + 1) * 127.5).round().clip(0, 255).astype(np.uint8)
