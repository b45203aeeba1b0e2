"""DECA's encoder (Feng et al., 2021): a face's shape, texture, expression, pose and light."""

from pathlib import Path

import jax
from flax import nnx

from xunet.perception.convert import Arrays, Layers, fill, resnet_layers
from xunet.perception.resnet import LAYOUTS, ResNetTrunk
from xunet.types import EXTRAS, Array, Images

SIZE = 224
[CODE_SIZE] = EXTRAS["code"]
SHAPE = slice(100)
ENTRY = "E_flame."


class Deca(nnx.Module):
    """A ResNet-50 and two dense layers."""

    def __init__(self, *, rngs: nnx.Rngs) -> None:
        self.trunk = ResNetTrunk(LAYOUTS["resnet50"]._replace(pool_stride=2), rngs=rngs)
        self.hidden = nnx.Linear(self.trunk.outputs, 1024, rngs=rngs)
        self.out = nnx.Linear(1024, CODE_SIZE, rngs=rngs)

    def __call__(self, images: Images) -> Array:
        """The code [B, 236] of whole crops of any size."""
        scaled = jax.image.resize(images, (len(images), SIZE, SIZE, 3), "linear")
        return self.out(nnx.relu(self.hidden(self.trunk((scaled + 1) / 2, None))))


def deca_from_arrays(arrays: Arrays, source: Path) -> Deca:
    """The encoder in `deca_model.tar`, which holds other networks too."""
    model = nnx.eval_shape(lambda: Deca(rngs=nnx.Rngs(0)))
    head: Layers = {f"{ENTRY}layers.0": model.hidden, f"{ENTRY}layers.2": model.out}
    fill(resnet_layers(model.trunk, f"{ENTRY}encoder.") | head, arrays, source)
    return model
