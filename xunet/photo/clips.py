"""Reading a local video file through PyAV."""

import contextlib
import warnings
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image

from xunet import images
from xunet.errors import InputError
from xunet.photo.editor import EditWarning
from xunet.photo.orientation import Orientation
from xunet.types import Pixels

SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi"),
    *(".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".flv", ".ogv", ".wmv"),
)
MAX_PIXELS = 20_000_000  # a frame
_WITH_ALPHA = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # the default decoders drop a WebM's alpha
# FFmpeg gets an open file, no protocol to open another with, and no demuxer for playlists.
_ONLY_THIS_FILE = {
    "format_whitelist": "mov,matroska,avi,gif,mpeg,mpegts,flv,ogg,asf",
    "protocol_whitelist": "none",
}


@contextlib.contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (av.FFmpegError, OSError) as error:  # a damaged index can seek out of the file
        raise InputError(
            f"{path} is damaged, or is not a video in a known format ({error.strerror})."
        ) from error


def _opaque(frame: av.VideoFrame) -> av.VideoFrame:
    """Over white. No output has alpha, and to drop it would bare what it hides."""
    if not (frame.format.has_palette or any(part.is_alpha for part in frame.format.components)):
        return frame
    layered = frame.to_ndarray(format="rgba")
    if layered[..., 3].min() == 255:
        return frame
    flat = av.VideoFrame.from_image(images.as_rgb(Image.fromarray(layered)))
    for name in ("time_base", "pts", "duration", "color_primaries", "color_trc"):
        setattr(flat, name, getattr(frame, name))
    return flat


class Clip:
    """A video's first picture stream, and the streams beside it."""

    def __init__(self, path: Path, container: Any) -> None:
        self.path, self.container = path, container
        covers = av.stream.Disposition.attached_pic
        streams = [stream for stream in container.streams.video if not stream.disposition & covers]
        if not streams or streams[0].cctx is None:
            raise InputError(f"{path} holds no pictures that can be decoded.")
        self.stream = streams[0]
        if self.stream.cctx.width * self.stream.cctx.height > MAX_PIXELS:
            raise InputError(
                f"{path} has more than {MAX_PIXELS:,} pixels a frame. Shrink it first."
            )
        self._decoder = self.stream.cctx
        if self._decoder.name in _WITH_ALPHA and "alpha_mode" in map(
            str.lower, self.stream.metadata
        ):
            self._decoder = av.Codec(_WITH_ALPHA[self._decoder.name], "r").create()
            for tag in ("colorspace", "color_range", "color_primaries", "color_trc"):
                setattr(self._decoder, tag, getattr(self.stream.cctx, tag))
        self.rate = self.stream.guessed_rate or self.stream.average_rate or Fraction(25)
        self.matrix: list[int] | None = None
        """The display matrix. It is known once the first frame is read."""
        self._packets = 0
        self._end = 0.0

    @classmethod
    @contextlib.contextmanager
    def open(cls, path: Path) -> Iterator[Clip]:
        """Yields the clip, to be read once."""
        with path.open("rb") as file:
            with _blaming(path):
                container = av.open(file, "r", container_options=_ONLY_THIS_FILE)
            with container:
                yield cls(path, container)

    @property
    def orientation(self) -> Orientation:
        return Orientation.of_matrix(self.matrix) if self.matrix else Orientation()

    def pixels(self, frame: av.VideoFrame) -> Pixels:
        """Upright RGB."""
        return self.orientation.shown(frame.to_ndarray(format="rgb24"))

    def frames(self, beside: Callable[[Any], None]) -> Iterator[av.VideoFrame]:
        """Each frame, with rising times and a duration. Other streams' packets go to `beside`."""
        tick = max(1, round(1 / (self.rate * self.stream.time_base)))
        previous = None
        for frame in self._decoded(beside):
            if previous is None:
                stored = frame.side_data.get("DISPLAYMATRIX")
                self.matrix = np.frombuffer(stored, np.int32).tolist() if stored else None
                frame.pts = frame.pts or 0
            else:
                if (frame.width, frame.height) != (previous.width, previous.height):
                    raise InputError(f"{self.path} changes its size midway. Convert it first.")
                if frame.pts is None or frame.pts <= previous.pts:
                    frame.pts = previous.pts + 1 + (tick - 1) * (frame.pts is None)
                previous.duration = frame.pts - previous.pts
                yield _opaque(previous)
            frame.time_base, previous = self.stream.time_base, frame
        if previous is None:
            raise InputError(f"{self.path} holds no pictures that can be decoded.")
        previous.duration = previous.duration or tick
        self._check_length()
        yield _opaque(previous)

    def _decoded(self, beside: Callable[[Any], None]) -> Iterator[Any]:
        for packet, frames in self._demuxed():
            if packet.pts is not None:
                end = (packet.pts + (packet.duration or 0)) * packet.time_base
                self._end = max(self._end, float(end))
            if packet.stream is self.stream:
                self._packets += packet.size > 0
                yield from frames
            elif packet.size:
                beside(packet)

    def _demuxed(self) -> Iterator[tuple[Any, list[Any]]]:
        with _blaming(self.path):
            for packet in self.container.demux():
                yield packet, self._decoder.decode(packet) if packet.stream is self.stream else []

    def _check_length(self) -> None:
        """A demuxer stops in silence where a file was cut short."""
        if "mov" in self.container.format.name and self._packets < len(self.stream.index_entries):
            raise InputError(f"{self.path} is cut short. Replace it with a whole copy.")
        stated = (self.container.duration or 0) / av.time_base
        if self._end < stated - 1:
            message = f"The video ends at {self._end:.1f} s, though its header says {stated:.1f} s."
            warnings.warn(message, EditWarning, stacklevel=2)
