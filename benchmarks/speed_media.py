"""Photos and video."""

from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np
import skimage.data
from speed_rows import Row, twice, warm

import xunet
from xunet import images
from xunet.faces import networks
from xunet.types import Pixels

FRAMES = 90


def portrait(width: int, height: int, sway: float = 0) -> Pixels:
    """The astronaut, with her face about 0.4 of the height."""
    zoom = height / 288
    matrix = np.array([[zoom, 0, width / 2 - (225 + sway) * zoom], [0, zoom, 0]])
    photo = skimage.data.astronaut()
    return cv2.warpAffine(photo, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)


def photos(scratch: Path) -> Iterator[Row]:
    """A new process: first with nothing compiled, and then once more."""
    for file in networks.FILES:
        file.get()
    for height in (480, 3024):
        (folder := scratch / f"photo{height}").mkdir()
        images.write(folder / "me.jpg", portrait(height * 4 // 3, height))
        work = f"`sample --image`, {height**2 * 4 / 3e6:.1f} megapixels"
        yield twice(work, ["sample", "--image=me.jpg", "--out=edited.jpg"], folder)


def warm_face(scratch: Path) -> Iterator[Row]:
    """One redirection, with the reading of the source's angles."""
    from xunet.showcase import example_face

    model, crop = xunet.load("face"), example_face()[None]
    yield Row("`redirect`, a warm `face`", f"{warm(lambda: model.redirect(crop, (0, 10))):.3f} s")


def videos(scratch: Path) -> Iterator[Row]:
    """From H.264 file to H.264 file."""
    from xunet.photo import Editor, edit_file

    editor = Editor(xunet.load("eyes"))
    for height in (720, 1080):
        with av.open(scratch / "clip.mp4", "w") as file:
            stream = file.add_stream("libx264", 30, {"preset": "veryfast"})
            stream.width, stream.height = height * 16 // 9, height
            for index in range(FRAMES):
                pixels = portrait(stream.width, height, 20 * np.sin(index / 15))
                file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
            file.mux(stream.encode())
        seconds = warm(lambda: edit_file(editor, scratch / "clip.mp4", scratch / "edited.mp4"))
        yield Row(f"`edit_file`, {height}p video", f"{FRAMES / seconds:.0f} frames/s")
