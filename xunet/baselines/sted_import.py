"""Reading ST-ED's released model."""

import re
from pathlib import Path

from flax import nnx

from xunet import configs
from xunet.baselines.sted import StEd
from xunet.card import Card
from xunet.methods.method import Importer, imported
from xunet.perception.convert import COUNTERS, Arrays, Rules, fill, renamed_layers
from xunet.types import DIRECTIONS, Array


def _counted_from_one(name: str) -> str:
    return re.sub(r"\.(\d+)", lambda number: str(int(number[1]) + 1), name)


NAMES: Rules = (
    (r".+", lambda path: _counted_from_one(path[0])),
    (r"blocks(\d)\.convs(\d)", r"block\1.compo\2.conv"),
    (r"^encoder\.conv", "encoder.initial.conv"),
    (r"^encoder\.transitions(\d)", r"encoder.trans\1.composite.conv"),
    (r"^decoder\.conv", "decoder.last.conv"),
    (r"^decoder\.transitions(\d)", r"decoder.trans\1.conv"),
    (r"^(encoder|decoder)", r"\1.\1"),
    (r"^labels\.layers", "encoder.encoder_fc_pseudo_labels"),
    (r"^embeddings\.layers", "encoder.encoder_fc_embeddings"),
    (r"^critic\.(conv|norm)s", r"discriminator.\1"),
)


def _as_ours(key: str, array: Array) -> Array:
    """The decoder's convolutions are transposed. At stride 1, that is a flipped ordinary one."""
    if not key.startswith("decoder.") or "conv3" in key or array.ndim != 4:
        return array
    array = array.swapaxes(0, 1)
    return array[..., ::-1, ::-1] if ".compo" in key else array


def convert(arrays: Arrays, source: Path) -> tuple[Card, StEd]:
    """The encoder, the decoder and the discriminator, which learnt from GazeCapture."""
    config = configs.load("sted")
    model = nnx.eval_shape(lambda: StEd(config, nnx.Rngs(0)))
    ours = {key: _as_ours(key, array) for key, array in arrays.items()}
    fill(renamed_layers(model, NAMES), ours, source, spare=COUNTERS)
    return imported(config.to_dict(), "ST-ED", "face", equalised=True, directions=DIRECTIONS), model


IMPORTER = Importer(("encoder.encoder",), convert)
