"""LPIPS, version 0.1: the perceptual distance of Zhang et al. (2018)."""

from typing import Literal

import jax
import jax.numpy as jnp
from flax import nnx

from xunet.convolution import Conv
from xunet.errors import InputError
from xunet.perception import downloads
from xunet.perception.alexnet import AlexTrunk
from xunet.perception.convert import Layers, feature_layers, fill
from xunet.perception.downloads import read_safetensors
from xunet.perception.vgg import VggTrunk
from xunet.types import Images

SHIFT = (-0.030, -0.088, -0.188)
SCALE = (0.458, 0.448, 0.450)


class Lpips(nnx.Module):
    """Weighted squared differences between the unit features of two images."""

    def __init__(self, trunk: type[AlexTrunk | VggTrunk], *, rngs: nnx.Rngs) -> None:
        self.trunk = trunk(rngs=rngs)
        self.heads = nnx.List(
            Conv(channels, 1, (1, 1), use_bias=False, rngs=rngs) for channels in trunk.channels
        )

    def __call__(self, a: Images, b: Images) -> jax.Array:
        """The distance within each pair, [B]."""
        size, smallest = min(a.shape[1:3]), self.trunk.smallest_image
        if size < smallest:
            raise InputError(f"This LPIPS cannot read {size} px images. Use {smallest} px or more.")
        levels = zip(self.heads, self._unit_features(a), self._unit_features(b), strict=True)
        distances = [head(jnp.square(u - v)).mean(axis=(1, 2, 3)) for head, u, v in levels]
        return jnp.stack(distances).sum(axis=0)

    def _unit_features(self, images: Images) -> list[jax.Array]:
        maps = self.trunk((images - jnp.array(SHIFT)) / jnp.array(SCALE))
        # The original adds 1e-10 outside the root, where a zero vector's gradient is NaN.
        return [h * jax.lax.rsqrt(jnp.square(h).sum(axis=-1, keepdims=True) + 1e-20) for h in maps]


def load_lpips(trunk: Literal["alex", "vgg"]) -> Lpips:
    """LPIPS with its published weights, or an `InputError` that says how to get them."""
    kinds: dict[str, tuple] = {
        "alex": (AlexTrunk, downloads.LPIPS_ALEX, downloads.ALEXNET),
        "vgg": (VggTrunk, downloads.LPIPS_VGG, downloads.VGG16),
    }
    if trunk not in kinds:
        raise InputError(f"LPIPS has no trunk called {trunk!r}. Choose {' or '.join(kinds)}.")
    network, heads_file, trunk_file = kinds[trunk]
    heads_path, trunk_path = heads_file.get(), trunk_file.get()  # the small one fails sooner
    model = nnx.eval_shape(lambda: Lpips(network, rngs=nnx.Rngs(0)))
    heads: Layers = {f"lin{i}.model.1": head for i, head in enumerate(model.heads)}
    fill(heads, read_safetensors(heads_path), heads_path)
    fill(feature_layers(model.trunk), read_safetensors(trunk_path), trunk_path)
    return model
