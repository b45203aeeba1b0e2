"""ArcFace (Deng et al., 2019), as e4e uses it: how far two pictures are from one identity."""

from pathlib import Path

import optax
from flax import nnx

from xunet.perception import irse
from xunet.perception.batch_norm import BatchNorm
from xunet.perception.convert import COUNTERS, Arrays, fill, renamed_layers
from xunet.resampling import pooled
from xunet.types import CROP_SIZES, Array, Images

SIZE, WIDTH = 112, 512
FFHQ_FACE = (slice(None), slice(35, 223), slice(32, 220))
NAMES = (
    *irse.NAMES,
    (r"^norm", "output_layer.0"),
    (r"^dense", "output_layer.3"),
    (r"^last_norm", "output_layer.4"),
)


class ArcFace(nnx.Module):
    """IR-SE50 and a dense layer."""

    def __init__(self, *, rngs: nnx.Rngs) -> None:
        self.backbone = irse.Backbone(rngs=rngs)
        self.norm, self.last_norm = BatchNorm(WIDTH), BatchNorm(WIDTH)
        self.dense = nnx.Linear(WIDTH * (SIZE // 16) ** 2, WIDTH, rngs=rngs)

    def __call__(self, images: Images, crop: str) -> Array:
        """[B, 512], of which only the direction counts. Only an FFHQ crop is cut to the face."""
        if crop == "ffhq":
            images = pooled(images, CROP_SIZES[crop])[FFHQ_FACE]
        h = self.norm(self.backbone(pooled(images, SIZE))[-1], None)
        return self.last_norm(self.dense(h.transpose(0, 3, 1, 2).reshape(len(h), -1)), None)

    def distance(self, a: Images, b: Images, crop: str) -> Array:
        """1 - cosine within each pair, [B]."""
        return optax.cosine_distance(self(a, crop), self(b, crop))


def arcface_from_arrays(arrays: Arrays, source: Path) -> ArcFace:
    """The network in `model_ir_se50.pth`."""
    model = nnx.eval_shape(lambda: ArcFace(rngs=nnx.Rngs(0)))
    fill(renamed_layers(model, NAMES), arrays, source, spare=COUNTERS)
    return model
