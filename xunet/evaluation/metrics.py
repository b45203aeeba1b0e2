"""How pictures match their targets: LPIPS, PSNR and SSIM (Eq. 5.5 to 5.8), and identity."""

import warnings
from typing import Literal

import dm_pix
import jax
import jax.numpy as jnp
from flax import nnx

from xunet import devices
from xunet.card import Card
from xunet.errors import InputError
from xunet.images import to_unit
from xunet.modules import builder
from xunet.perception.lpips import load_lpips
from xunet.types import Array, Images, Pixels, Tree

BATCH = 16
SSIM_WINDOW = 11
HIGHEST_PSNR = 100.0
TRUNKS: tuple[Literal["alex", "vgg"], ...] = ("alex", "vgg")


def psnr(a: Images, b: Images) -> Array:
    """Eq. 5.7, in decibels. Capped, so that one exact copy does not make a mean infinite."""
    return jnp.minimum(dm_pix.psnr((a + 1) / 2, (b + 1) / 2), HIGHEST_PSNR)


def ssim(a: Images, b: Images) -> Array:
    """Eq. 5.6, averaged over Gaussian windows and over the channels."""
    return dm_pix.ssim((a + 1) / 2, (b + 1) / 2, filter_size=SSIM_WINDOW)


class ImageMetrics:
    """Every metric that can be had at one image size. `missing` says why the others cannot."""

    def __init__(self, size: int) -> None:
        self.missing: dict[str, str] = {}
        plain = {"psnr": psnr, "ssim": ssim}
        if size < SSIM_WINDOW:
            self._too_small("ssim", SSIM_WINDOW)
            del plain["ssim"]
        graph, weights = nnx.split(nnx.Dict(self._networks(size)))
        self._weights = devices.on_every_device(weights)

        def measure(weights: Tree, pictures: tuple[Array, Array]) -> dict[str, Array]:
            metrics = plain | dict(nnx.merge(graph, weights).items())
            return {name: metric(*map(to_unit, pictures)) for name, metric in metrics.items()}

        self._measure = jax.jit(measure)

    def __call__(self, a: Pixels, b: Pixels) -> dict[str, Array]:
        """Each metric for each pair of pictures."""
        return devices.in_batches(lambda batch: self._measure(self._weights, batch), (a, b), BATCH)

    def _networks(self, size: int) -> dict[str, nnx.Module]:
        networks: dict[str, nnx.Module] = {}
        for trunk in TRUNKS:
            name = f"lpips_{trunk}"
            try:
                network = load_lpips(trunk)
            except InputError as error:  # its message may hold a path, so it is not recorded
                self._leave_out(name, "its weights could not be obtained", f" {error}")
                continue
            if size < network.trunk.smallest_image:
                self._too_small(name, network.trunk.smallest_image)
            else:
                networks[name] = network
        return networks

    def _too_small(self, name: str, smallest: int) -> None:
        self._leave_out(name, f"it needs images of {smallest} px or more")

    def _leave_out(self, name: str, reason: str, advice: str = "") -> None:
        self.missing[name] = reason
        warnings.warn(f"{name} is not measured: {reason}.{advice}", stacklevel=1)


class Identity:
    """ArcFace's distance between pictures of one `crop`."""

    def __init__(self, card: Card, model: nnx.Module, weights: Tree, crop: str) -> None:
        if crop == "eye":
            raise InputError("An eye crop shows no identity. Leave --arcface out.")
        self.checksum, self._weights, make = (
            card.checksum,
            devices.on_every_device(weights),
            builder(model),
        )
        self._measure = jax.jit(
            lambda weights, both: make(weights).distance(*map(to_unit, both), crop)
        )

    def __call__(self, a: Pixels, b: Pixels) -> Array:
        return devices.in_batches(lambda batch: self._measure(self._weights, batch), (a, b), BATCH)
