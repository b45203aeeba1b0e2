"""What light and a real camera do to a picture."""

import cv2
import numpy as np

from xunet.data.render.canvas import noise
from xunet.types import Pixels

WARMTH = np.array([1, 0, -1.3], np.float32)


class Camera:
    """Random light, blur, noise and compression. Equal pixels get equal noise in every picture."""

    def __init__(self, rng: np.random.Generator, size: int) -> None:
        between, shape = rng.uniform, (size, size)
        shading = between(0, 0.3) * noise(rng, (2, 2), shape)
        shading += 0.12 * rng.random() ** 2 * noise(rng, (6, 6), shape)
        cast = rng.triangular(-0.15, 0.03, 0.4) * WARMTH + rng.normal(0, 0.03, 3)
        exposure = rng.triangular(-0.8, 0, 0.4)
        self._gain = np.exp(shading[..., None] + cast + exposure).astype(np.float32)
        self._gamma, self._black = np.exp(between(-0.3, 0.35)).item(), 0.08 * rng.random() ** 3
        self._saturation = 0.0 if rng.random() < 0.03 else between(0.7, 1.4)
        self._blur = between(0.5, 1.6) if rng.random() < 0.3 else 0
        self._sharpening = 0 if self._blur else between(0, 1.2)
        grain = cv2.GaussianBlur(
            rng.standard_normal((*shape, 4), np.float32), (0, 0), between(0.3, 1)
        )
        self._grain = 0.04 * rng.random() ** 2 * (grain[..., 3:] + 0.4 * grain[..., :3])
        self._quality = int(rng.integers(45, 96)) if rng.random() < 0.4 else None

    def __call__(self, pixels: Pixels) -> Pixels:
        image = pixels / np.float32(255)
        image = self._black + (image * self._gain) ** self._gamma
        grey = image @ np.array([[0.3], [0.59], [0.11]], np.float32)
        image = grey + self._saturation * (image - grey)
        soft = cv2.GaussianBlur(image, (0, 0), self._blur or 1)
        image = soft if self._blur else image + self._sharpening * (image - soft)
        taken = cv2.convertScaleAbs((image + self._grain).clip(0, 1), alpha=255)
        if self._quality:
            stored = cv2.imencode(".jpg", taken, (cv2.IMWRITE_JPEG_QUALITY, self._quality))[1]
            return np.asarray(cv2.imdecode(stored, cv2.IMREAD_COLOR))
        return np.asarray(taken)
