"""AlexNet's convolutions, the trunk of the LPIPS that ST-ED reports."""

import jax
from flax import nnx

from xunet.convolution import Conv
from xunet.types import Images


class AlexTrunk(nnx.Module):
    """torchvision's AlexNet `features`, up to the last pool."""

    channels = (64, 192, 384, 256, 256)
    smallest_image = 31

    def __init__(self, *, rngs: nnx.Rngs) -> None:
        self.convs = nnx.List(
            [
                Conv(3, 64, (11, 11), strides=4, padding=2, rngs=rngs),
                Conv(64, 192, (5, 5), padding=2, rngs=rngs),
                Conv(192, 384, (3, 3), padding=1, rngs=rngs),
                Conv(384, 256, (3, 3), padding=1, rngs=rngs),
                Conv(256, 256, (3, 3), padding=1, rngs=rngs),
            ]
        )

    def __call__(self, images: Images) -> list[jax.Array]:
        """The activation of each convolution. A pool follows the first two."""
        h, maps = images, []
        for index, conv in enumerate(self.convs):
            h = nnx.relu(conv(h))
            maps.append(h)
            if index < 2:
                h = nnx.max_pool(h, (3, 3), strides=(2, 2))
        return maps
