"""An e4e with its StyleGAN2: imported, or small and trained here as an autoencoder."""

import functools
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import optax
from flax import nnx
from ml_collections import ConfigDict

from xunet import randomness
from xunet.baselines.baseline import Terms
from xunet.baselines.gan.e4e import Encoder
from xunet.baselines.gan.stylegan import Generator, rows_for
from xunet.baselines.objective import picture_terms, weighted
from xunet.card import Card
from xunet.data.mixture import Mixture
from xunet.devices import AXIS
from xunet.errors import InputError
from xunet.images import to_unit
from xunet.methods import jitter
from xunet.methods.method import Importer, Method, Stored, describe, frame_task, imported
from xunet.methods.supervisors import Supervisors
from xunet.perception import irse
from xunet.perception.convert import COUNTERS, Arrays, Rules, fill, renamed_layers
from xunet.resampling import pooled
from xunet.training.optimisers import adam
from xunet.training.task import Phase, Task
from xunet.types import CROP_SIZES, Array, Frames, Images, Tree

FFHQ = {"output_size": 1024, "widths": irse.WIDTHS, "depths": irse.DEPTHS, "capacity": 32768}
NAMES: Rules = (
    *irse.NAMES,
    (r"(styles\.\d+\.convs\.)(\d+)", lambda found: f"{found[1]}{2 * int(found[2])}"),
    (r"mapping\.(\d+)", lambda found: f"style.{int(found[1]) + 1}"),
    (r"^encoder", "state_dict.encoder"),
    (r"^generator", "state_dict.decoder"),
)
SPARE = rf"{COUNTERS}|\.(blur|upsample)\.kernel$|^(?!state_dict\.)"
OPTIONS = {"encoder_type": "Encoder4Editing", "start_from_latent_avg": True}
"""Other values give the same keys another meaning."""
GENERATOR_RATE = 10.0  # times the encoder's, since its weights are of unit size


class Inversion(nnx.Module):
    """Images of `size` to W+ and back. `sizes` has the fields of `FFHQ`."""

    def __init__(self, size: int, sizes: ConfigDict, rngs: nnx.Rngs) -> None:
        if (
            math.log2(size) % 1
            or math.log2(sizes.output_size) % 1
            or not 32 <= size <= sizes.output_size
        ):
            raise InputError(
                "config.data.image_size and config.model.output_size must be powers of two, "
                "32 or more, and the second no smaller."
            )
        if len(sizes.widths) != 4 or len(sizes.depths) != 4 or sizes.capacity < sizes.output_size:
            raise InputError(
                "config.model needs four widths, four depths and a capacity of output_size or more."
            )
        self.size, self.rows, self.width = size, rows_for(sizes.output_size), sizes.widths[-1]
        self.encoder = Encoder(size, self.rows, sizes.widths, sizes.depths, rngs)
        self.generator = Generator(sizes.output_size, self.width, sizes.capacity, rngs)
        self.latent_avg = nnx.Variable(jnp.zeros((self.rows, self.width)))

    def encode(self, images: Images, axis_name: str | None = None) -> Array:
        return self.encoder(images, axis_name) + self.latent_avg[...]

    def decode(self, code: Array) -> Images:
        image = self.generator(code)
        return image if image.shape[1] == self.size else pooled(image, self.size)

    def sample(self, keys: Array) -> Array:
        """A row from the mapping network for each key."""
        return self.generator.map(randomness.normal(keys, (self.width,)))


def delta_norm(code: Array) -> Array:
    """e4e's L_d-reg: the summed distances of the rows from the first."""
    return jnp.sqrt(jnp.sum((code[:, 1:] - code[:, :1]) ** 2, -1) + 1e-12).sum(1).mean()


def _moments(rows: Array) -> Array:
    mean, square = jax.lax.pmean((rows.mean(0), (rows**2).mean(0)), AXIS)
    return jnp.stack([mean, jnp.sqrt(jnp.maximum(square - mean**2, 1e-8))])


def _loss(
    model: Inversion,
    frozen: Tree,
    frames: Frames,
    keys: Array,
    *,
    config: ConfigDict,
    supervisors: Callable[[Tree], dict[str, Any]],
) -> tuple[Array, Terms]:
    """Reconstruction. The mapping network only learns the mean and the spread of the codes."""
    flip, colour, noise = randomness.split(keys, 3)
    images = to_unit(frames.pixels)
    if config.train.augment:
        images, _ = jitter.mirror(jitter.recolour(images, colour), frames.angles, flip)
    code = model.encode(images, AXIS)
    terms = picture_terms(model.decode(code), images, supervisors(frozen), config.loss.norm)
    wanted = _moments(jax.lax.stop_gradient(code).reshape(-1, model.width))
    terms["mapping"] = jnp.mean((_moments(model.sample(noise)) - wanted) ** 2)
    return weighted(terms | {"delta": delta_norm(code)}, config.loss)


def build(config: ConfigDict, rngs: nnx.Rngs) -> Inversion:
    """The pair, with random weights."""
    return Inversion(config.data.image_size, config.model, rngs)


def task(config: ConfigDict, data: Mixture) -> Task:
    """Training on single images, which need no labels."""
    supervisors = Supervisors(config, data.first)
    faster = optax.masked(
        optax.scale(GENERATOR_RATE), lambda tree: {name: "generator." in name for name in tree}
    )
    loss = functools.partial(_loss, config=config, supervisors=supervisors)
    phase = Phase("inversion", nnx.Param, optax.chain(adam(config.train), faster), loss)
    card = describe(config, data, (), supervisors.cards)
    model = build(config, nnx.Rngs(config.seed))
    return frame_task(config, data, card, model, phase, supervisors.weights)


def convert(arrays: Arrays, source: Path) -> tuple[Card, Inversion]:
    """`e4e_ffhq_encode.pt`, which holds the generator too."""
    for name, wanted in OPTIONS.items():
        if (found := arrays.get(f"opts.{name}")) != wanted:
            raise InputError(f"In {source}, opts.{name} is {found}, not {wanted}. Name e4e's file.")
    config = {"method": METHOD.name, "data": {"image_size": CROP_SIZES["ffhq"]}, "model": FFHQ}
    model = nnx.eval_shape(lambda: build(ConfigDict(config), nnx.Rngs(0)))
    fill(renamed_layers(model, NAMES), arrays, source, spare=SPARE)
    return imported(config, "e4e", "ffhq"), model


METHOD = Method("inversion", build, task, Stored, Importer(("state_dict.encoder.",), convert))
