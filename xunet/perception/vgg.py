"""VGG-16: the trunk, and the estimator that supervises training (thesis table 5.1)."""

from itertools import pairwise

import jax
import jax.numpy as jnp
from flax import nnx

from xunet.errors import InputError
from xunet.types import Angles, Images

WIDTHS = (64, 64, 128, 128, 256, 256, 256, 512, 512, 512, 512, 512, 512)
STAGES = (slice(0, 2), slice(2, 4), slice(4, 7), slice(7, 10), slice(10, 13))


def _halve(features: jax.Array) -> jax.Array:
    return nnx.max_pool(features, (2, 2), strides=(2, 2))


class VggTrunk(nnx.Module):
    """torchvision's VGG-16 `features`, up to the last pool."""

    channels = (64, 128, 256, 512, 512)
    smallest_image = 16

    def __init__(self, *, rngs: nnx.Rngs) -> None:
        init = nnx.initializers.variance_scaling(2, "fan_out", "normal")
        self.convs = nnx.List(
            nnx.Conv(inputs, outputs, (3, 3), padding=1, kernel_init=init, rngs=rngs)
            for inputs, outputs in pairwise((3, *WIDTHS))
        )

    def __call__(self, images: Images) -> list[jax.Array]:
        """The last activation of each of the five stages, before its pool."""
        maps: list[jax.Array] = []
        for stage in STAGES:
            h = _halve(maps[-1]) if maps else images
            for conv in self.convs[stage]:
                h = nnx.relu(conv(h))
            maps.append(h)
        return maps


class VggEstimator(nnx.Module):
    """ST-ED's VGG-16 estimator of gaze and head."""

    def __init__(self, *, rngs: nnx.Rngs) -> None:
        init = nnx.initializers.variance_scaling(2, "fan_in", "normal")
        self.trunk = VggTrunk(rngs=rngs)
        self.fc1 = nnx.Linear(512, 64, kernel_init=init, rngs=rngs)
        self.fc2 = nnx.Linear(64, 64, kernel_init=init, rngs=rngs)
        self.fc3 = nnx.Linear(64, 4, kernel_init=init, rngs=rngs)

    def __call__(self, images: Images, axis_name: str | None = None) -> Angles:
        """[B, 2 (gaze, head), 2]. There is no batch norm, so `axis_name` changes nothing."""
        return self.with_features(images)[0]

    def with_features(self, images: Images) -> tuple[Angles, list[jax.Array]]:
        """The angles, and the activations that end the five stages."""
        if (size := min(images.shape[1:3])) < 32:
            raise InputError(f"VGG-16 cannot read {size} px images. Use 32 px or more.")
        features = self.trunk(images)
        h = _halve(features[-1]).mean(axis=(1, 2))
        h = nnx.leaky_relu(self.fc1(h), 0.2)
        h = nnx.leaky_relu(self.fc2(h), 0.2)
        return (jnp.pi / 2 * jnp.tanh(self.fc3(h))).reshape(-1, 2, 2), features
