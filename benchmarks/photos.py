"""Times a photo from a cold start, a warm `face`, and 720p video.

Run it on two idle cores: `taskset -c 0,1 python benchmarks/photos.py`. It needs scikit-image, for
the astronaut, and exits with 1 if a target is missed.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import av
import cv2
import numpy as np
import skimage.data

import xunet
from xunet import images
from xunet.cli import runtime
from xunet.faces import align, networks
from xunet.faces.landmarks import Finder
from xunet.photo import Editor, edit_file
from xunet.types import Pixels

COLD_SECONDS, WARM_SECONDS, FRAMES_A_SECOND = 10, 0.25, 10


def portrait(width: int, height: int, sway: float = 0) -> Pixels:
    """The astronaut, with her face about 0.4 of the height."""
    zoom = height / 288
    matrix = np.array([[zoom, 0, width / 2 - (225 + sway) * zoom], [0, zoom, 0]])
    photo = skimage.data.astronaut()
    return cv2.warpAffine(photo, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)


def cold_photo(checkpoint: str, folder: Path, height: int) -> list[float]:
    """Seconds for a new process: with nothing compiled yet, and then once more."""
    images.write(folder / "me.jpg", portrait(height * 4 // 3, height))
    flags = [f"--checkpoint={checkpoint}", "--image=me.jpg", "--out=edited.jpg"]
    command = [sys.executable, "-m", "xunet", "sample", *flags]
    settings = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(folder / "compiled")}

    def run() -> None:
        subprocess.run(command, cwd=folder, env=settings, check=True, stdout=subprocess.DEVNULL)

    return timeit.repeat(run, number=1, repeat=2)


def warm_face(checkpoint: str, repeats: int) -> float:
    """The median seconds of one redirection, with the reading of the source's angles."""
    model, photo = xunet.load(checkpoint), skimage.data.astronaut()
    [face] = Finder().find(photo)
    crop = align.cut(photo, align.face_frame(face, model.image_size), model.image_size)[None]
    times = timeit.repeat(lambda: model.redirect(crop, gaze=(0, 10)), number=1, repeat=repeats + 1)
    return statistics.median(times[1:])


def video_rate(checkpoint: str, folder: Path, frames: int) -> float:
    """Frames a second from H.264 file to H.264 file, on the second pass."""
    with av.open(folder / "clip.mp4", "w") as file:
        stream = file.add_stream("libx264", 30, {"preset": "veryfast"})
        stream.width, stream.height = 1280, 720
        for index in range(frames):
            pixels = portrait(1280, 720, 20 * np.sin(index / 15))
            file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        file.mux(stream.encode())
    editor = Editor(xunet.load(checkpoint))
    for _ in range(2):
        start = time.perf_counter()
        edit_file(editor, folder / "clip.mp4", folder / "edited.mp4")
    return frames / (time.perf_counter() - start)


def main() -> None:
    """Prints each figure beside its target."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--eyes", default="eyes", help="the checkpoint for the photo and the video")
    parser.add_argument("--face", default="face", help="the checkpoint for the warm face")
    parser.add_argument("--height", type=int, default=3024, help="of the photo (12 megapixels)")
    parser.add_argument("--frames", type=int, default=120)
    parser.add_argument("--repeats", type=int, default=15)
    args = parser.parse_args()
    runtime.configure()
    for file in networks.FILES:
        file.get()
    with tempfile.TemporaryDirectory() as folder:
        first, later = cold_photo(args.eyes, Path(folder), args.height)
        rate = video_rate(args.eyes, Path(folder), args.frames)
    warm = warm_face(args.face, args.repeats)
    print(f"Photo, first run ever  {first:6.2f} s   (target {COLD_SECONDS})")
    print(f"Photo, a new process   {later:6.2f} s   (target {COLD_SECONDS})")
    print(f"Warm face              {warm:6.3f} s   (target {WARM_SECONDS})")
    print(f"720p video             {rate:6.1f} fps (target {FRAMES_A_SECOND})")
    sys.exit(max(first, later) > COLD_SECONDS or warm > WARM_SECONDS or rate < FRAMES_A_SECOND)


if __name__ == "__main__":
    main()
