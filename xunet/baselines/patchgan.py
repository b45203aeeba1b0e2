"""The discriminator of the three DenseNet baselines."""

from flax import nnx

from xunet.convolution import Conv
from xunet.devices import AXIS
from xunet.perception.batch_norm import BatchNorm
from xunet.types import Array, Images

STRIDES = (2, 2, 2, 1, 1)
SMALLEST_IMAGE = 32


class PatchGan(nnx.Module):
    """Five 4×4 convolutions. It runs only in training, so batch norm always uses the batch."""

    def __init__(self, width: int, rngs: nnx.Rngs) -> None:
        widths = (3, width, 2 * width, 4 * width, 8 * width, 1)
        self.convs = nnx.List(
            Conv(
                widths[i], widths[i + 1], (4, 4), stride, padding=1, use_bias=i in (0, 4), rngs=rngs
            )
            for i, stride in enumerate(STRIDES)
        )
        self.norms = nnx.List(BatchNorm(width) for width in widths[2:5])

    def __call__(self, images: Images) -> Array:
        """For each patch, the logit that it was generated."""
        first, *middle, last = self.convs
        h = nnx.leaky_relu(first(images), 0.2)
        for conv, norm in zip(middle, self.norms, strict=True):
            h = nnx.leaky_relu(norm(conv(h), AXIS), 0.2)
        return last(h)
