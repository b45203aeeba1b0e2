"""Opening a photo for editing, and saving it with all that was not edited as it was."""

import copy
import dataclasses
import functools
import warnings
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile
from PIL import Image, JpegImagePlugin, PngImagePlugin
from PIL.ExifTags import Base

from xunet import images
from xunet.errors import InputError
from xunet.photo import gif
from xunet.photo.editor import EditWarning
from xunet.photo.inks import changed_inks
from xunet.photo.metadata import NOTE, SOFTWARE, colour_chunks, edited_exif
from xunet.photo.orientation import Orientation
from xunet.types import Array, Pixels

MODES = {
    "PNG": ("L", "LA", "RGB", "RGBA"),
    "TIFF": ("L", "LA", "RGB", "RGBA", "CMYK"),
    "JPEG": ("L", "RGB", "CMYK"),
    "WEBP": ("RGB", "RGBA"),
    "BMP": ("L", "RGB"),
}
"""What each format can hold."""
DEEP_FORMATS = ("PNG", "TIFF")  # that also hold 16 bits
LONGEST_SIDE = {"JPEG": 65500, "WEBP": 16383, "GIF": 65535}
PROFILE_SPACES = {"L": b"GRAY", "RGB": b"RGB ", "CMYK": b"CMYK"}  # bytes 16 to 20 of a profile


@dataclasses.dataclass(frozen=True)
class Photo:
    """A picture at its own depth and in its own colour space."""

    samples: Array  # uint8 or uint16, [H, W, the channels of `mode`], upright
    mode: str = "RGB"
    profile: bytes | None = None
    exif: Image.Exif = dataclasses.field(default_factory=lambda: edited_exif(Image.Exif()))
    dpi: tuple[float, float] | None = None
    jpeg: dict[str, Any] = dataclasses.field(default_factory=dict)
    """If it was a JPEG, how that was compressed."""
    orientation: Any = 1
    """The EXIF tag of the file that it came from."""
    colour_chunks: dict[bytes, bytes] = dataclasses.field(default_factory=dict)

    @classmethod
    def open(cls, path: Path) -> Photo:
        """Refuses what `images.read` refuses, and files with several pages or frames."""
        with images.opened(path) as image:
            if image.format not in ("MPO", "HEIF") and getattr(image, "is_animated", False):
                raise InputError(f"{path} has several frames. Save it as a GIF, or one by one.")
            deep = _is_deep(image, path)
            jpeg: dict[str, Any] = {}
            if isinstance(image, JpegImagePlugin.JpegImageFile):
                jpeg["qtables"] = image.quantization
                jpeg["subsampling"] = JpegImagePlugin.get_sampling(image)
                jpeg["progressive"] = "progressive" in image.info
            image.load()  # which turns a TIFF upright and drops its tag, as OpenCV does
            samples, mode = _deep_samples(path) if deep else _samples(image)
            exif, dpi = image.getexif(), image.info.get("dpi")
            tag = exif.get(Base.Orientation, 1)
            return cls(
                Orientation.of_exif(tag).shown(samples),
                mode,
                _fitting(image.info.get("icc_profile"), mode),
                edited_exif(exif),
                dpi if dpi and all(1 < value < 65535 for value in dpi) else None,
                jpeg,
                tag,
                colour_chunks(image.info),
            )

    @property
    def _colours(self) -> int:
        return len(self.mode.removesuffix("A"))

    def _image(self) -> Image.Image:
        samples = self.samples
        if samples.dtype == np.uint16:
            samples = (samples >> 8).astype(np.uint8)
        image = Image.frombytes(self.mode, samples.shape[1::-1], np.ascontiguousarray(samples).data)
        image.info["icc_profile"] = self.profile
        return image

    @functools.cached_property
    def pixels(self) -> Pixels:
        """8-bit RGB to edit, without the alpha."""
        if self.mode == "RGB" and self.samples.dtype == np.uint8:
            return self.samples
        return self.shown if self.mode == "CMYK" else np.asarray(self._image().convert("RGB"))

    @functools.cached_property
    def shown(self) -> Pixels:
        """8-bit RGB over white, for an output without alpha, which would bare what that hides."""
        return np.asarray(images.as_rgb(self._image()))

    def edited(self, pixels: Pixels) -> Photo:
        """The photo with the changes from `self.pixels` to `pixels`, and no others."""
        changed = np.nonzero(cv2.absdiff(pixels, self.pixels).view("S3")[..., 0])
        samples, after = self.samples.copy(), pixels[changed]
        if self.mode == "CMYK":
            samples[changed] = changed_inks(
                samples[changed], self.pixels[changed], after, self.profile
            )
        else:
            change = after - self.pixels[changed].astype(np.float32)
            if self._colours == 1:
                change = change @ np.array([[0.299], [0.587], [0.114]])
            white, colours = np.iinfo(samples.dtype).max, samples[..., : self._colours]
            colours[changed] = (colours[changed] + change * (white / 255)).round().clip(0, white)
        return dataclasses.replace(self, samples=samples)

    def replaced(self, pixels: Pixels) -> Photo:
        """Another picture, made from `self.shown`, with the same credit and RGB profile."""
        return Photo(pixels, "RGB", _fitting(self.profile, "RGB"), self.exif)

    def save(self, path: Path, original: Photo) -> None:
        """In the format that the extension names. `original` lends a GIF its colours."""
        kind = Image.registered_extensions()[path.suffix.lower()]
        if max(self.samples.shape[:2]) > LONGEST_SIDE.get(kind, np.inf):
            raise InputError(f"A {kind} holds at most {LONGEST_SIDE[kind]} px a side. Write a PNG.")
        if kind == "GIF":
            gif.write(path, [(original.shown, self.shown, 0)], loop=None)
        elif self.samples.dtype == np.uint16 and self.mode != "L" and kind in DEEP_FORMATS:
            self._save_deep(path, kind)
        else:
            self._save_by_pillow(path, kind)

    def _save_by_pillow(self, path: Path, kind: str) -> None:
        photo, exif = self, copy.deepcopy(self.exif)
        options: dict[str, Any] = dict(images.WRITE_OPTIONS[path.suffix.lower()])
        if kind == "JPEG" and self.jpeg:
            # On the original's own grid of blocks, its tables quantise almost without new loss.
            options, orientation = dict(self.jpeg), Orientation.of_exif(self.orientation)
            photo = dataclasses.replace(self, samples=orientation.stored(self.samples))
            if any(orientation):
                exif[Base.Orientation] = int(self.orientation)
        elif kind == "WEBP":
            options = {"lossless": True, "exact": True, "quality": 0}
        elif kind == "PNG":
            options = {"pnginfo": PngImagePlugin.PngInfo(), "compress_level": 3}
            options["pnginfo"].add_text("Comment", NOTE)
            for chunk in self.colour_chunks.items():
                options["pnginfo"].add(*chunk)
        elif kind == "BMP":
            warnings.warn("A BMP cannot say that it was edited.", EditWarning, stacklevel=2)
        image = photo._image()
        if self.samples.dtype == np.uint16 and kind in DEEP_FORMATS:
            image = Image.fromarray(self.samples[..., 0])
        elif self.mode not in MODES[kind]:
            alpha = self.mode == "LA" and "RGBA" in MODES[kind]
            image = image.convert("RGBA") if alpha else images.as_rgb(image)
        profile = _fitting(self.profile, "L" if image.mode == "I;16" else image.mode)
        options |= {"dpi": self.dpi} if self.dpi else {}
        image.info.clear()
        image.save(
            path,
            kind,
            exif=exif if kind == "TIFF" else exif.tobytes(),
            icc_profile=profile,
            **options,
        )

    def _save_deep(self, path: Path, kind: str) -> None:
        """16-bit colour, which Pillow cannot hold."""
        if kind == "TIFF":
            notes: dict[str, Any] = {"software": SOFTWARE, "description": NOTE, "metadata": None}
            notes |= {"resolution": tuple(map(float, self.dpi))} if self.dpi else {}
            tifffile.imwrite(
                path, self.samples, photometric="rgb", iccprofile=self.profile, **notes
            )
            return
        blocks = {cv2.IMAGE_METADATA_EXIF: self.exif.tobytes().removeprefix(b"Exif\0\0")}
        blocks |= {cv2.IMAGE_METADATA_ICCP: self.profile} if self.profile else {}
        arrays = [np.frombuffer(block, np.uint8) for block in blocks.values()]
        _, data = cv2.imencodeWithMetadata(".png", _swap_red(self.samples), list(blocks), arrays)
        path.write_bytes(data.tobytes())


def _fitting(profile: bytes | None, mode: str) -> bytes | None:
    return profile if profile and profile[16:20] == PROFILE_SPACES[mode.removesuffix("A")] else None


def _swap_red(samples: Array) -> Array:
    return samples[..., [2, 1, 0, 3][: samples.shape[2]]]


def _is_deep(image: Any, path: Path) -> bool:
    """Whether an undecoded file holds 16-bit colour, of which Pillow would keep 8 bits."""
    if image.mode not in ("RGB", "RGBA", "CMYK"):
        return False
    if image.format != "TIFF":
        return image.format == "PNG" and ";16" in image.tile[0].args
    if 16 not in image.tag_v2.get(Base.BitsPerSample, ()):
        return False
    if image.mode == "CMYK" or image.tag_v2.get(Base.PlanarConfiguration) == 2:
        raise InputError(
            f"{path} is a 16-bit TIFF in CMYK or stored per channel, which cannot be kept whole. "
            "Save it as interleaved RGB, or at 8 bits."
        )
    return True


def _deep_samples(path: Path) -> tuple[Array, str]:
    samples = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None:
        raise ValueError("its 16-bit pixels cannot be decoded")
    return _swap_red(samples), "RGBA"[: samples.shape[2]]


def _samples(image: Image.Image) -> tuple[Array, str]:
    if image.mode.startswith("I"):
        return np.asarray(image).clip(0, 65535).astype(np.uint16)[..., None], "L"
    mode = "CMYK" if image.mode == "CMYK" else "L" if image.mode in ("1", "L", "LA") else "RGB"
    mode += "A" * image.has_transparency_data
    return np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode))), mode
