"""VGG-16: the trunk, and the estimator that supervises training (thesis table 5.1)."""

from collections.abc import Sequence
from itertools import pairwise

import jax
import jax.numpy as jnp
from flax import nnx

from xunet.convolution import Conv
from xunet.errors import InputError
from xunet.resampling import pooled
from xunet.types import Angles, Images

WIDTHS = (64, 64, 128, 128, 256, 256, 256, 512, 512, 512, 512, 512, 512)
STAGE_ENDS = (1, 3, 6, 9, 12)
EARLY = range(5)  # the convolutions that ST-ED's feature loss compares


def _halve(features: jax.Array) -> jax.Array:
    return nnx.max_pool(features, (2, 2), strides=(2, 2))


class VggTrunk(nnx.Module):
    """torchvision's VGG-16 `features`, up to the last pool."""

    channels = (64, 128, 256, 512, 512)
    smallest_image = 16

    def __init__(self, *, rngs: nnx.Rngs) -> None:
        init = nnx.initializers.variance_scaling(2, "fan_out", "normal")
        self.convs = nnx.List(
            Conv(inputs, outputs, (3, 3), padding=1, kernel_init=init, rngs=rngs)
            for inputs, outputs in pairwise((3, *WIDTHS))
        )

    def __call__(self, images: Images, taps: Sequence[int] = STAGE_ENDS) -> list[jax.Array]:
        """The activations of the convolutions in `taps`. By default, those before each pool."""
        maps, h = [], images
        for index, conv in enumerate(self.convs):
            h = nnx.relu(conv(_halve(h) if index - 1 in STAGE_ENDS else h))
            maps.append(h)
        return [maps[index] for index in taps]


class VggEstimator(nnx.Module):
    """ST-ED's VGG-16 estimator. With a `grid` of 2 it is ReDirTrans-GAN's (its table 3)."""

    def __init__(self, grid: int = 1, *, rngs: nnx.Rngs) -> None:
        init = nnx.initializers.variance_scaling(2, "fan_in", "normal")
        self.grid, self.trunk = grid, VggTrunk(rngs=rngs)
        self.fc1 = nnx.Linear(512 * grid**2, 64 * grid, kernel_init=init, rngs=rngs)
        self.fc2 = nnx.Linear(64 * grid, 64, kernel_init=init, rngs=rngs)
        self.fc3 = nnx.Linear(64, 4, kernel_init=init, rngs=rngs)

    def __call__(self, images: Images, axis_name: str | None = None) -> Angles:
        """[B, 2 (gaze, head), 2]. There is no batch norm, so `axis_name` changes nothing."""
        return self.with_features(images)[0]

    def with_features(self, images: Images, early: bool = False) -> tuple[Angles, list[jax.Array]]:
        """The angles, and the activations that end the five stages, or the `early` ones."""
        if (size := min(images.shape[1:3])) < (least := 32 * self.grid):
            raise InputError(f"VGG-16 cannot read {size} px images. Use {least} px or more.")
        *features, last = self.trunk(images, [*(EARLY if early else STAGE_ENDS), -1])
        h = pooled(_halve(last), self.grid).reshape(len(images), -1)
        h = nnx.leaky_relu(self.fc1(h), 0.2)
        h = nnx.leaky_relu(self.fc2(h), 0.2)
        return (jnp.pi / 2 * jnp.tanh(self.fc3(h))).reshape(-1, 2, 2), features
