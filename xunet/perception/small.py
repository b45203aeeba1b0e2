"""A gaze and head estimator that trains in minutes on a CPU."""

from flax import nnx

from xunet.convolution import Conv
from xunet.types import Angles, Array, Images

GRID = 4  # the size of the last feature map


class SmallEstimator(nnx.Module):
    """Pairs of convolutions that halve the image down to 4×4, then two dense layers."""

    def __init__(self, image_size: int, width: int, *, rngs: nnx.Rngs) -> None:
        start = nnx.initializers.he_normal()
        convs: list[nnx.Conv] = []
        channels, size = 3, image_size
        while size > GRID:
            wider = width * min(len(convs) // 2 + 1, 4)
            convs.append(Conv(channels, wider, (3, 3), 2, kernel_init=start, rngs=rngs))
            convs.append(Conv(wider, wider, (3, 3), kernel_init=start, rngs=rngs))
            channels, size = wider, -(-size // 2)
        self.convs = nnx.List(convs)
        self.hidden = nnx.Linear(size * size * channels, 4 * width, rngs=rngs)
        self.out = nnx.Linear(4 * width, 4, kernel_init=nnx.initializers.zeros, rngs=rngs)

    def __call__(self, images: Images, axis_name: str | None = None) -> Angles:
        """Radians, [B, 2 (gaze, head), 2 (pitch, yaw)], whatever the brightness and contrast."""
        return self.with_features(images)[0]

    def with_features(self, images: Images, early: bool = False) -> tuple[Angles, list[Array]]:
        """The angles, and the activations of every convolution, or of the `early` five."""
        h = images - images.mean((1, 2), keepdims=True)
        h = h / ((h * h).mean((1, 2, 3), keepdims=True) + 1e-3) ** 0.5
        features = []
        for conv in self.convs:
            h = nnx.swish(conv(h))
            features.append(h)
        angles = self.out(nnx.swish(self.hidden(h.reshape(len(h), -1))))
        return angles.reshape(-1, 2, 2), features[:5] if early else features
