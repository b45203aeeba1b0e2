"""What a baseline is: an encoder, an edit of its latent, a decoder, and a critic."""

from typing import Any

import jax.numpy as jnp
from flax import nnx
from ml_collections import ConfigDict

from xunet.baselines.densenet import Encoder
from xunet.baselines.patchgan import SMALLEST_IMAGE, PatchGan
from xunet.errors import InputError
from xunet.request import Request
from xunet.types import Angles, Array, Images

Terms = dict[str, Array]
"""Losses, by the names of their weights in `config.loss`."""


class Baseline(nnx.Module):
    """It reads the source's angles itself, and ignores any that it is given."""

    def read(self, images: Images) -> Angles:
        """Its own estimate, [B, 2 (gaze, head), 2]."""
        raise NotImplementedError

    def redirect(self, request: Request) -> Images:
        """The sources, with the directions in `request.turned` moved to the target's."""
        raise NotImplementedError

    def attempt(
        self, request: Request, target: Images, keys: Array, frozen: dict[str, Any]
    ) -> tuple[Images, Array, Terms]:
        """In training: its picture of the target, what the critic is shown, and its own losses."""
        raise NotImplementedError

    def suspicion(self, shown: Array) -> Array:
        """The critic's logits that `shown` was generated."""
        raise NotImplementedError

    def critic_loss(self, shown: Array, target: Images, keys: Array) -> Array:
        """What the critic minimises."""
        raise NotImplementedError


class DenseBaseline(Baseline):
    """One that trains ST-ED's encoder and decoder against a PatchGAN."""

    def __init__(self, config: ConfigDict, rngs: nnx.Rngs) -> None:
        if config.data.image_size < SMALLEST_IMAGE:
            raise InputError(f"config.data.image_size must be {SMALLEST_IMAGE} or more.")
        self.encoder, self.critic = Encoder(config, rngs), PatchGan(config.model.critic, rngs)

    def suspicion(self, shown: Images) -> Array:
        return self.critic(shown)

    def critic_loss(self, shown: Images, target: Images, keys: Array) -> Array:
        return jnp.mean(nnx.softplus(self.critic(target)) + nnx.softplus(-self.critic(shown))) / 2
