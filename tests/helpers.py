"""Tiny configs and models, shared by the tests."""

import numpy as np
from flax import nnx
from ml_collections import ConfigDict

from xunet import checkpoints, configs, registry
from xunet.modules import weights_of

TINY = {
    "data.image_size": "16",
    "model.patch": "4",
    "model.channels": "4",
    "model.multipliers": "1",
    "model.blocks": "1",
    "model.attention_levels": "0",
    "model.embedding": "8",
    "model.groups": "2",
    "model.heads": "1",
    "train.allow_cpu": "True",
    "train.batch_size": "4",
    "train.warmup_steps": "2",
}


def tiny(name, **changes):
    """A bundled config at a tiny size. `train__steps=2` sets train.steps."""
    return changed(name, **{k.replace(".", "__"): v for k, v in TINY.items()} | changes)


def changed(name, **changes):
    config = configs.load(name)
    for field, value in changes.items():
        configs.override(config, field.replace("__", "."), str(value))
    return config


def random_weights(make, seed=0):
    """An abstract model, and weights for it of which none is zero."""
    model, rng = nnx.eval_shape(lambda: make(nnx.Rngs(0))), np.random.default_rng(seed)
    weights = {}
    for name, like in weights_of(model).items():
        spread = np.prod(like.shape[:-1]) ** -0.5 if name.endswith("kernel") else 0.3
        values = np.float32(rng.normal(name.endswith(("scale", ".var")), spread, like.shape))
        weights[name] = np.abs(values) if name.endswith(".var") else values
    return model, weights


def random_export(out, card):
    """Exports the model of `card` with random weights, and returns those."""
    build = registry.METHODS[card.method].build
    _, weights = random_weights(lambda rngs: build(ConfigDict(card.config), rngs))
    checkpoints.write_export(out, card, weights)
    return weights
