"""Reading gaze and head angles from images."""

from collections.abc import Callable

import jax
import numpy as np

from xunet import devices, images
from xunet.card import Card
from xunet.errors import InputError
from xunet.types import Angles, Images, Pixels, Tree

BATCH = 32


class Estimator:
    """A trained estimator, which gives each image the preprocessing that it was trained with."""

    def __init__(self, card: Card, weights: Tree, apply: Callable[[Tree, Images], Angles]) -> None:
        self.card, self.weights = card, devices.on_every_device(weights)
        self._read = jax.jit(lambda weights, pixels: apply(weights, images.to_unit(pixels)))

    def require_same_crop(self, model: Card) -> None:
        """Refuses to read the crops of a `model` that is made for another framing."""
        if self.card.crop != model.crop:
            raise InputError(
                f"The estimator reads {self.card.crop} crops, but the model takes {model.crop} "
                "crops. Name an estimator that was trained on those."
            )

    def read(self, pixels: Pixels, equalised: bool = False) -> Angles:
        """Degrees, [N, 2 (gaze, head), 2 (pitch, yaw)], for crops [N, H, W, 3].

        Only the directions in `card.ranges` mean anything. `equalised` describes the input.
        """
        pixels = np.asarray(pixels)
        if pixels.dtype != np.uint8 or pixels.shape[3:] != (3,):
            raise InputError(
                f"images must be uint8 [N, H, W, 3], not {pixels.dtype} {list(pixels.shape)}."
            )
        if not len(pixels):
            return np.zeros((0, 2, 2), np.float32)
        if equalised and not self.card.equalised:
            raise InputError(
                "The estimator learnt from raw pixels and cannot read equalised ones. "
                "Train one with --config.data.equalise=True."
            )
        pixels = images.resize(pixels, self.card.image_size)
        if self.card.equalised and not equalised:
            pixels = images.equalise(pixels)
        angles = devices.in_batches(lambda batch: self._read(self.weights, batch), pixels, BATCH)
        return np.degrees(angles)
