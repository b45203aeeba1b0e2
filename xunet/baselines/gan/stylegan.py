"""StyleGAN2's generator (Karras et al., 2020). Weights keep PyTorch's layouts."""

import math

import jax.numpy as jnp
from flax import nnx

from xunet.baselines.layers import convolve, convolve_up
from xunet.types import Array, Images

MAPPING_LAYERS, MAPPING_RATE = 8, 0.01
BLUR = (0.25, 0.75, 0.75, 0.25)


def rows_for(size: int) -> int:
    """The rows of W+ that a generator of this size takes."""
    return 2 * int(math.log2(size)) - 2


def _activate(h: Array) -> Array:
    return nnx.leaky_relu(h, 0.2) * math.sqrt(2)


def _blur(h: Array, padding: tuple[int, int]) -> Array:
    for _ in range(2):
        padded = jnp.pad(h, ((0, 0), padding, (0, 0), (0, 0)))
        size = padded.shape[1] - len(BLUR) + 1
        h = sum(tap * padded[:, i : i + size] for i, tap in enumerate(BLUR))
        h = jnp.swapaxes(h, 1, 2)
    return h


def _double(image: Array) -> Array:
    count, size = image.shape[:2]
    return _blur(jnp.zeros((count, 2 * size, 2 * size, 3)).at[:, ::2, ::2].set(image), (2, 1))


class Table(nnx.Module):
    """Named arrays, for those that upstream keeps in a module of their own."""

    def __init__(self, kind: type[nnx.Variable] = nnx.Param, **arrays: Array) -> None:
        for name, array in arrays.items():
            setattr(self, name, kind(array))

    def __getitem__(self, name: str) -> Array:
        return getattr(self, name)[...]


class EqualLinear(nnx.Module):
    """A dense layer whose weights are scaled at run time."""

    def __init__(
        self, inputs: int, outputs: int, rngs: nnx.Rngs, bias: float = 0, rate: float = 1
    ) -> None:
        self.rate = rate
        self.kernel = nnx.Param(rngs.params.normal((inputs, outputs)) / rate)
        self.bias = nnx.Param(jnp.full(outputs, bias, jnp.float32))

    def __call__(self, h: Array) -> Array:
        return (h @ self.kernel[...] / math.sqrt(h.shape[-1]) + self.bias[...]) * self.rate


class Modulated(nnx.Module):
    """A convolution whose input channels are scaled by a style. A 3×3 one is demodulated."""

    def __init__(self, inputs: int, outputs: int, size: int, style: int, rngs: nnx.Rngs) -> None:
        self.weight = nnx.Param(rngs.params.normal((1, outputs, inputs, size, size)))
        self.modulation = EqualLinear(style, inputs, rngs, bias=1)

    def __call__(self, h: Array, w: Array, up: bool = False) -> Array:
        kernel, style = self.weight[0].transpose(2, 3, 1, 0), self.modulation(w)
        kernel, h = kernel / math.sqrt(kernel[..., 0].size), h * style[:, None, None]
        if up:  # unpadded, which is one more pixel before and the first of the result dropped
            h = convolve_up(jnp.pad(h, ((0, 0), (1, 0), (1, 0), (0, 0))), kernel)
            h = _blur(h[:, 1:, 1:], (1, 1))
        else:
            h = convolve(h, kernel, (len(kernel) // 2,) * 2)
        if len(kernel) == 1:
            return h
        return h / jnp.sqrt(style**2 @ (kernel**2).sum((0, 1)) + 1e-8)[:, None, None]


class Styled(nnx.Module):
    """A modulated convolution, noise and the activation."""

    def __init__(self, inputs: int, outputs: int, style: int, rngs: nnx.Rngs) -> None:
        self.conv = Modulated(inputs, outputs, 3, style, rngs)
        self.noise, self.activate = Table(weight=jnp.zeros(1)), Table(bias=jnp.zeros(outputs))

    def __call__(self, h: Array, w: Array, noise: Array, up: bool = False) -> Array:
        noise = self.noise["weight"] * noise[:, 0, :, :, None]
        return _activate(self.conv(h, w, up) + noise + self.activate["bias"])


class ToRgb(nnx.Module):
    """One size's share of the image."""

    def __init__(self, inputs: int, style: int, rngs: nnx.Rngs) -> None:
        self.conv = Modulated(inputs, 3, 1, style, rngs)
        self.bias = nnx.Param(jnp.zeros((1, 3, 1, 1)))

    def __call__(self, h: Array, w: Array) -> Array:
        return self.conv(h, w) + self.bias[...].ravel()


class Generator(nnx.Module):
    """Images of `size` from W+. At r px it has `capacity / r` channels, up to the style's width."""

    def __init__(self, size: int, style: int, capacity: int, rngs: nnx.Rngs) -> None:
        sizes = [4 << level for level in range(rows_for(size) // 2)]
        widths = [min(style, capacity // r) for r in sizes]
        self.mapping = nnx.List(
            EqualLinear(style, style, rngs, rate=MAPPING_RATE) for _ in range(MAPPING_LAYERS)
        )
        self.input = Table(input=rngs.params.normal((1, widths[0], 4, 4)))
        self.conv1 = Styled(widths[0], widths[0], style, rngs)
        self.to_rgb1 = ToRgb(widths[0], style, rngs)
        self.convs = nnx.List(
            Styled(widths[(i + 1) // 2], widths[i // 2 + 1], style, rngs)
            for i in range(2 * len(sizes) - 2)
        )
        self.to_rgbs = nnx.List(ToRgb(width, style, rngs) for width in widths[1:])
        maps = [rngs.params.normal((1, 1, r, r)) for r in sorted(2 * sizes)[1:]]
        self.noises = Table(nnx.Variable, **{f"noise_{i}": noise for i, noise in enumerate(maps)})

    def map(self, z: Array) -> Array:
        """A row of W+ from Gaussian noise, both [B, style]."""
        w = z / jnp.sqrt(jnp.mean(z**2, -1, keepdims=True) + 1e-8)
        for layer in self.mapping:
            w = _activate(layer(w))
        return w

    def __call__(self, w: Array) -> Images:
        """From [B, rows, style], with the stored noise."""
        h = self.conv1(self.input["input"].transpose(0, 2, 3, 1), w[:, 0], self.noises["noise_0"])
        image = self.to_rgb1(h, w[:, 1])
        for stage, to_rgb in enumerate(self.to_rgbs):
            for i in (2 * stage, 2 * stage + 1):
                h = self.convs[i](h, w[:, i + 1], self.noises[f"noise_{i + 1}"], up=i % 2 == 0)
            image = _double(image) + to_rgb(h, w[:, 2 * stage + 3])
        return image
