"""The X-UNet with its conditions: ε_θ(z, x, c, λ) of Eq. 4.6."""

from typing import NamedTuple

import jax.numpy as jnp
from flax import nnx
from ml_collections import ConfigDict

from xunet import devices, geometry, randomness
from xunet.diffusion.predictions import PREDICTIONS
from xunet.diffusion.schedule import LOGSNR_MAX, LOGSNR_MIN, alpha_sigma
from xunet.methods.xunet import layers, warps
from xunet.model.embeddings import POSE_EMBEDDINGS, SOURCE, TARGET, RayMap
from xunet.model.sizes import Sizes
from xunet.model.trunk import Stream, XUNet
from xunet.perception.deca import CODE_SIZE, Deca
from xunet.perception.small import SmallEstimator
from xunet.request import Request
from xunet.resampling import smooth
from xunet.types import DIRECTIONS, HEAD, Angles, Array, Images

LATENT_PLANES = {"none": 0, "channel": 1, "stacked": 3}
"""Section 4.2.3's two forms of DECA's code, which both join the source at the stem."""


class Condition(NamedTuple):
    """All that the network is told besides z and λ."""

    source: Images
    aligned: Images
    source_angles: Angles
    target_angles: Angles
    present: Array
    code: Array
    cameras: Array
    width: Array


def drop(condition: Condition, dropped: Array, keys: Array) -> Condition:
    """Makes the `dropped` [B] examples unconditional: noise for a source, and no pose."""
    noise = randomness.normal(keys, condition.source.shape[1:])
    mask = dropped[:, None, None, None]
    return condition._replace(
        source=jnp.where(mask, noise, condition.source),
        aligned=jnp.where(mask, 0, condition.aligned),
        present=~dropped,
    )


class Output(NamedTuple):
    """With a flow, `offset` is the `moved` source, less the share `fade`; without, both are zero.

    `blend` is how far that mixes its layers. `raw` is the network's prediction for x - `offset`,
    and `x` is the x̂ that follows.
    """

    raw: Images
    fade: Array
    blend: Array
    moved: Images
    offset: Images
    x: Images


class Denoiser(nnx.Module):
    """Every recipe is this one module.

    `reader`, if there is one, reads the source's angles, and the frozen `deca` gives its code.
    """

    def __init__(self, config: ConfigDict, rngs: nnx.Rngs) -> None:
        model, size = config.model, config.data.image_size
        self.directions = tuple(DIRECTIONS.index(name) for name in model.controls)
        self.prediction = config.diffusion.prediction
        self.source_channels, self.flow = model.source_channels, model.flow
        self.rigid = layers.Rigid() if model.flow and model.rigid else None
        copies = layers.COUNT if self.rigid else 0
        planes = LATENT_PLANES[model.latent]
        sizes = Sizes(
            image=size,
            patch=model.patch,
            channels=model.channels,
            multipliers=tuple(model.multipliers),
            blocks=model.blocks,
            embedding=model.embedding,
            attention_levels=tuple(model.attention_levels),
            heads=model.heads,
            groups=model.groups,
            dropout=model.dropout,
            inputs=(6 if self.source_channels else 3) + copies + planes,
            outputs=(6 if self.flow else 3) + copies,
            dtype=devices.activation_dtype(model.dtype),
            remat=model.remat,
        )
        self.trunk = XUNet(sizes, rngs)
        self.pose = POSE_EMBEDDINGS[model.pose](len(self.directions), sizes, rngs)
        self.reader = SmallEstimator(size, model.reader, rngs=rngs) if model.reader else None
        self.latent = nnx.Linear(CODE_SIZE, size**2 * planes, rngs=rngs) if planes else None
        self.deca = Deca(rngs=rngs) if planes else None

    def _layers(self, condition: Condition) -> layers.Layers | None:
        if self.rigid is None:
            return None
        told = jnp.isin(jnp.arange(2), jnp.array(self.directions)) & condition.present[:, None]
        angles = told[..., None] * jnp.stack([condition.source_angles, condition.target_angles])
        return self.rigid(condition.aligned, angles[SOURCE], angles[TARGET], condition.width)

    def _begin(
        self,
        role: int,
        image: Images,
        logsnr: Array,
        condition: Condition,
        keys: Array | None,
        copies: layers.Layers | None = None,
    ) -> Stream:
        if isinstance(self.pose, RayMap):
            frames = jnp.unstack(condition.cameras, axis=1)
        else:
            angles = condition.source_angles, condition.target_angles
            frames = tuple(frame[:, self.directions] for frame in angles)
        if self.source_channels:
            image = jnp.concatenate([image, condition.aligned], axis=-1)
        if self.rigid:
            greys = copies.greys() if copies else jnp.zeros((*image.shape[:3], layers.COUNT))
            image = jnp.concatenate([image, greys], axis=-1)
        if self.latent is not None:
            planes = self.latent(jnp.clip(condition.code, -1, 1)).reshape(*image.shape[:3], -1)
            shown = condition.present[:, None, None, None] & (role == SOURCE)
            image = jnp.concatenate([image, planes * shown], axis=-1)
        poses = self.pose(frames[role], frames[1 - role], role, condition.present)
        keys = None if keys is None else randomness.fold(keys, role)
        return self.trunk.begin(image, logsnr, poses, keys)

    def begin(self, condition: Condition, keys: Array | None = None) -> Stream:
        """The part of the source frame that does not depend on z. `keys` turn dropout on."""
        logsnr = jnp.where(condition.present, LOGSNR_MAX, LOGSNR_MIN)
        return self._begin(SOURCE, condition.source, logsnr, condition, keys)

    def __call__(
        self,
        z: Images,
        logsnr: Array,
        condition: Condition,
        source: Stream,
        keys: Array | None = None,
    ) -> Output:
        """Denoises z at `logsnr` [B], given `source = begin(condition)`."""
        copies = self._layers(condition)
        output = self.trunk.finish(source, self._begin(TARGET, z, logsnr, condition, keys, copies))
        raw, motion, choice = output[..., :3], output[..., 3:6], output[..., 6:]
        fade, blend, moved = jnp.zeros(()), jnp.zeros(()), jnp.zeros_like(z)
        if self.flow:
            flow, fade = jnp.split(smooth(motion, warps.FLOW_CELL), [2], axis=-1)
            moved = warps.move(condition.aligned, flow)
            if copies:
                moved, blend = copies.composed(moved, choice)
        offset = (1 - fade) * moved
        alpha, sigma = alpha_sigma(logsnr)
        rest = PREDICTIONS[self.prediction].recover(z - alpha * offset, raw, alpha, sigma)
        return Output(raw, fade, blend, moved, offset, offset + rest)


def condition_of(request: Request, config: ConfigDict, crop: str) -> Condition:
    """What a request tells the network. Only a face crop has the geometry to be turned."""
    source, angles = request.source, (request.source_angles, request.target_angles)
    heads, aligned = [frame[:, HEAD] for frame in angles], source
    if crop == "face" and "head" in config.model.controls:
        aligned = warps.turn_head(source, *heads, mirror=config.model.mirror)
    cameras = geometry.camera(jnp.stack(heads, 1)) if request.cameras is None else request.cameras
    present, width = jnp.ones(len(source), bool), jnp.array(layers.crop_width(crop))
    return Condition(source, aligned, *angles, present, request.code, cameras, width)
