"""Other people's networks, which users import from their own copies and nothing here trains."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np
from flax import nnx

from xunet import devices
from xunet.card import Card
from xunet.errors import InputError
from xunet.images import to_unit
from xunet.methods.method import Importer, Method, Stored, imported
from xunet.modules import builder
from xunet.perception import arcface, deca
from xunet.perception.convert import Arrays
from xunet.types import Example

BATCH = 32
WHERE = {
    "deca": "Get deca_model.tar through github.com/yfeng95/DECA (non-commercial research, "
    "education or art only; no redistribution)",
    "arcface": "Get model_ir_se50.pth through github.com/omertov/encoder4editing (it states no "
    "terms of its own; take it as for research only)",
    "inversion": "Train one with --config=inversion_demo, or get e4e_ffhq_encode.pt through "
    "github.com/omertov/encoder4editing (it holds NVIDIA's StyleGAN2, which is non-commercial)",
}


def require(method: Method, path: str | Path) -> Stored:
    """The imported network at `path`. Without one, the error says how to come by it."""
    name = method.name
    advice = f"{WHERE[name]}, run xunet import FILE --out=DIR, and give --{name}=DIR."
    if not path:
        raise InputError(f"This needs the {name} weights. {advice}")
    if not Path(path).is_dir():
        raise InputError(f"{path} is not a folder from xunet import. {advice}")
    return method.restore(Path(path))


def with_codes(examples: Iterable[Example], stored: Stored) -> Iterator[Example]:
    """Gives each example the code that DECA's encoder finds in its raw pixels."""
    make, weights = builder(stored.model), devices.on_every_device(stored.weights)
    encode = jax.jit(lambda weights, x: make(weights)(to_unit(x)))
    for chunk in itertools.batched(examples, BATCH * jax.local_device_count(), strict=False):
        pixels = np.stack([example.frame.pixels for example in chunk])
        codes = devices.in_batches(functools.partial(encode, weights), pixels, BATCH)
        for example, code in zip(chunk, codes, strict=True):
            yield example._replace(frame=example.frame._replace(code=code))


def _method(
    name: str, network: Any, mark: str, read: Callable[[Arrays, Path], nnx.Module]
) -> Method[Stored]:
    def convert(arrays: Arrays, source: Path) -> tuple[Card, nnx.Module]:
        return imported({"method": name}, network.__name__, "face"), read(arrays, source)

    return Method(
        name, lambda _, rngs: network(rngs=rngs), None, Stored, Importer((mark,), convert)
    )


DECA = _method("deca", deca.Deca, deca.ENTRY, deca.deca_from_arrays)
ARCFACE = _method("arcface", arcface.ArcFace, "output_layer.", arcface.arcface_from_arrays)
