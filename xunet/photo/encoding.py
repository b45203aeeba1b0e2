"""Writing an edited video with the timing, rotation, colours and sound of its source."""

import contextlib
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np

from xunet.errors import InputError
from xunet.photo.clips import Clip
from xunet.photo.editor import EditWarning
from xunet.photo.metadata import NOTE
from xunet.types import Array, Pixels

SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi")
LOSSLESS = ("ffv1", "ffvhuff", "huffyuv", "png", "qtrle", "rawvideo", "utvideo")
OPTIONS = {
    "libx264": {"crf": "16", "preset": "veryfast"},
    "libvpx-vp9": {"crf": "20", "b": "0", "deadline": "realtime", "cpu-used": "6"},
    "ffv1": {},
}
NOT_IN_MOV = ("opus", "flac", "truehd")  # FFmpeg lists them, but writes them only to MP4
KEPT_TAGS = ("title", "artist", "copyright", "creation_time")  # and not the place
_BT709, _LIMITED_RANGE = 1, 1


def _planes(frame: av.VideoFrame) -> Iterator[Array]:
    """The frame's own memory, without the padding of its rows."""
    kind = np.uint16 if frame.format.components[0].bits > 8 else np.uint8
    channels = 1 if frame.format.is_planar else 4
    for plane in frame.planes:
        rows = np.frombuffer(plane, kind).reshape(plane.height, -1)
        yield rows[:, : channels * plane.width]


def _pixel_format(frame: av.VideoFrame, codec: str) -> str:
    name = frame.format.name
    supported = [known.name for known in av.Codec(codec, "w").video_formats or ()]
    if not (name in supported and re.fullmatch(r"yuvj?4(20|22|44)p(10le)?", name)):
        plain, deep = ("bgr0", "gbrp10le") if codec == "ffv1" else ("yuv420p", "yuv420p10le")
        name = deep if frame.format.components[0].bits > 8 and deep in supported else plain
    if codec == "libx264" and (frame.width % 2 or frame.height % 2):
        name = re.sub("42[02]", "444", name)
    return name


def _tags(holder: Any, names: tuple[str, ...]) -> dict[str, str]:
    """Those that it has, as valid UTF-8."""
    return {
        name.lower(): value.encode(errors="surrogateescape").decode(errors="replace")
        for name, value in holder.metadata.items()
        if name.lower() in names
    }


class Writer:
    """Takes a clip's packets and edited frames as they come."""

    def __init__(self, container: Any, suffix: str, clip: Clip) -> None:
        self._container, self._suffix, self._clip = container, suffix, clip
        self._video: Any = None
        self._beside: dict[int, Any] = {}
        self._converted: set[int] = set()
        self._early: list[Any] = []
        self._durations: dict[int, int] = {}
        self._latest = -(2**62)

    @classmethod
    @contextlib.contextmanager
    def open(cls, path: Path, clip: Clip) -> Iterator[Writer]:
        """Yields a writer for the format that the extension names."""
        suffix = path.suffix.lower()
        try:
            with av.open(str(path.absolute()), "w", "mp4" if suffix == ".m4v" else None) as file:
                writer = cls(file, suffix, clip)
                yield writer
                writer._finish()
        except av.FFmpegError as error:
            raise InputError(
                f"Cannot write the {suffix} file ({error.strerror}). Check the disk, or try .mkv."
            ) from error

    def _start(self, frame: av.VideoFrame) -> None:
        """Sets up the streams, which takes the first frame."""
        clip, source = self._clip, self._clip.stream
        codec = "libvpx-vp9" if self._suffix == ".webm" else "libx264"
        if source.cctx.name in LOSSLESS and self._suffix in (".mkv", ".avi"):
            codec = "ffv1"
        video = self._video = self._container.add_stream(codec, clip.rate, OPTIONS[codec])
        context = video.cctx
        context.width, context.height = frame.width, frame.height
        context.thread_type = "AUTO"  # so that it encodes while the next frames are edited
        context.pix_fmt = _pixel_format(frame, codec)
        video.time_base = context.time_base = source.time_base
        if self._suffix == ".avi":  # which has a frame rate, but no times and no rotation
            video.time_base = context.time_base = 1 / clip.rate
            context.max_b_frames = 0
            if any(clip.orientation):
                raise InputError("An AVI cannot keep this video's rotation. Write an .mp4.")
        context.colorspace, context.color_range = frame.colorspace, frame.color_range
        if (frame.format.is_rgb or frame.format.has_palette) and not context.format.is_rgb:
            context.colorspace, context.color_range = _BT709, _LIMITED_RANGE
        context.color_primaries, context.color_trc = frame.color_primaries, frame.color_trc
        if source.sample_aspect_ratio:
            context.sample_aspect_ratio = source.sample_aspect_ratio
        video.set_display_matrix(clip.matrix)
        self._container.metadata.update(_tags(clip.container, KEPT_TAGS), comment=NOTE)
        for stream in (*clip.container.streams.audio, *clip.container.streams.subtitles):
            self._add_beside(stream)
        while self._early:
            self.copy(self._early.pop(0))

    def _add_beside(self, stream: Any) -> None:
        codec = stream.cctx and stream.cctx.codec.canonical_name
        refused = NOT_IN_MOV if self._suffix == ".mov" else ()
        if codec in self._container.supported_codecs and codec not in refused:
            added = self._container.add_stream_from_template(stream)
        elif codec and stream.type == "audio":
            encoder = "libopus" if self._suffix == ".webm" else "aac"
            added = self._container.add_stream(encoder, 48000, layout=f"{stream.cctx.channels}c")
            self._converted.add(stream.index)
        else:
            message = f"A {self._suffix} file cannot hold the {stream.type} track; it is left out."
            warnings.warn(message, EditWarning, stacklevel=2)
            return
        added.metadata.update(_tags(stream, ("language",)))
        self._beside[stream.index] = added

    def copy(self, packet: Any) -> None:
        """Passes on a packet of sound or subtitles."""
        index = packet.stream.index
        if self._video is None:
            self._early.append(packet)
        elif index in self._converted:
            for sound in packet.decode():
                self._container.mux(self._beside[index].encode(sound))
        elif index in self._beside:
            packet.stream = self._beside[index]
            self._container.mux(packet)

    def _convert(self, frame: av.VideoFrame) -> av.VideoFrame:
        context = self._video.cctx
        if frame.format.name == context.pix_fmt:
            return frame
        space, levels = context.colorspace, context.color_range
        return frame.reformat(format=context.pix_fmt, dst_colorspace=space, dst_color_range=levels)

    def write(self, frame: av.VideoFrame, before: Pixels, after: Pixels) -> None:
        """Adds the edit to the frame's own samples, so the rest never passes through RGB."""
        if self._video is None:
            self._start(frame)
        out = self._convert(frame)
        if after is not before:
            out.make_writable()  # the decoder may still predict from it
            stored = map(self._clip.orientation.stored, (before, after))
            old, new = (self._convert(av.VideoFrame.from_ndarray(x, "rgb24")) for x in stored)
            top = 2 ** out.format.components[0].bits - 1
            for plane, was, now in zip(*map(_planes, (out, old, new)), strict=True):
                rows = (was != now).any(1)
                plane[rows] = (plane[rows] + now[rows].astype(np.int32) - was[rows]).clip(0, top)
        base = self._video.cctx.time_base
        scale = self._clip.stream.time_base / base
        out.pts = self._latest = max(round(frame.pts * scale), self._latest + 1)
        self._durations[out.pts] = max(1, round(frame.duration * scale))
        out.time_base, out.pict_type = base, av.video.frame.PictureType.NONE
        self._mux(self._video.encode(out))

    def _mux(self, packets: list[Any]) -> None:
        for packet in packets:
            packet.duration = self._durations.pop(packet.pts, 0)
            self._container.mux(packet)

    def _finish(self) -> None:
        self._mux(self._video.encode())
        for index in self._converted:
            self._container.mux(self._beside[index].encode())
