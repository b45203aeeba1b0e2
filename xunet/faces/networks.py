"""The three outside networks that find faces, run by OpenCV on this machine."""

import contextlib
from collections.abc import Iterator

import cv2
import numpy as np

from xunet.downloads import WebFile
from xunet.types import Array, Pixels

_MEDIAPIPE = "https://storage.googleapis.com/mediapipe-assets"

DETECTOR = WebFile(
    "https://huggingface.co/opencv/face_detection_yunet/resolve/main/"
    "face_detection_yunet_2023mar.onnx",
    sha256="8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    terms="MIT",
)
MESH = WebFile(
    f"{_MEDIAPIPE}/face_landmark.tflite",
    sha256="1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
    terms="Apache-2.0",
)
IRIS = WebFile(
    f"{_MEDIAPIPE}/iris_landmark.tflite",
    sha256="d1744d2a09c25f501d39eba4faff47e53ecca8852c5ce19bce8eeac39357521f",
    terms="Apache-2.0",
)
FILES = (DETECTOR, MESH, IRIS)

MESH_SIZE, IRIS_SIZE = 192, 64
LEAST_SCORE = 0.6


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Hides the notes on its own engines that OpenCV prints when it loads a network."""
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    try:
        yield
    finally:
        cv2.utils.logging.setLogLevel(level)


def _run(network: cv2.dnn.Net, crop: Pixels, *outputs: str) -> list[Array]:
    network.setInput(cv2.dnn.blobFromImage(crop, 1 / 255))
    return [np.array(output, np.float64).ravel() for output in network.forward(outputs)]


class Networks:
    """Each takes RGB, and answers in the pixels of its input, with their centres at integers."""

    def __init__(self) -> None:
        detector, mesh, iris = (str(file.get()) for file in FILES)
        with _quiet():
            self._detector = cv2.FaceDetectorYN.create(detector, "", (320, 320), LEAST_SCORE)
            self._mesh = cv2.dnn.readNetFromTFLite(mesh)
            self._iris = cv2.dnn.readNetFromTFLite(iris)

    def detect(self, pixels: Pixels) -> Array:
        """A row per face: x, y, width, height, five points (the eyes first), and a score."""
        self._detector.setInputSize(pixels.shape[1::-1])
        rows = self._detector.detect(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1]
        return np.zeros((0, 15)) if rows is None else rows

    def mesh(self, crop: Pixels) -> tuple[Array, float]:
        """The points [468, 3] of an upright face, and the logit that there is one."""
        points, presence = _run(self._mesh, crop, "conv2d_21", "conv2d_31")
        return points.reshape(-1, 3) - (0.5, 0.5, 0), float(presence[0])

    def eye(self, crop: Pixels) -> tuple[Array, Array]:
        """The contour [71, 2] and the iris [5, 2] of an image-left eye."""
        outputs = _run(self._iris, crop, "output_eyes_contours_and_brows", "output_iris")
        contour, iris = (points.reshape(-1, 3)[:, :2] - 0.5 for points in outputs)
        return contour, iris
