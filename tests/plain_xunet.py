"""The X-UNet as 3DiM describes it, in float64 NumPy: both frames, [B, 2, H, W, C], all the way.

It shares no code with the package and skips no work. It takes the package's weights by name.
"""

import itertools

import numpy as np


def swish(x):
    return x / (1 + np.exp(-x))


class PlainXUNet:
    def __init__(self, weights, model):
        self.w = {name: np.float64(value) for name, value in weights.items()}
        self.model = model

    def dense(self, name, x):
        return x @ self.w[f"{name}.kernel"] + self.w[f"{name}.bias"]

    def conv(self, name, x, stride=1):
        size = x.shape[2]
        padding = max(3 - stride, 0)
        edge = (padding // 2, padding - padding // 2)
        x = np.pad(x, [(0, 0), (0, 0), edge, edge, (0, 0)])
        span = size - stride + 1
        return self.w[f"{name}.bias"] + sum(
            x[:, :, i : i + span : stride, j : j + span : stride] @ self.w[f"{name}.kernel"][i, j]
            for i in range(3)
            for j in range(3)
        )

    def norm(self, name, x):
        groups = x.reshape(*x.shape[:4], self.model.groups, -1)
        axes = (2, 3, 5)
        groups = groups - groups.mean(axes, keepdims=True)
        groups = groups / np.sqrt(groups.var(axes, keepdims=True) + 1e-6)
        return groups.reshape(x.shape) * self.w[f"{name}.scale"] + self.w[f"{name}.bias"]

    def embeddings(self, logsnr, gaze, present, size):
        half = self.model.embedding // 2
        u = 2 / np.pi * np.arctan(np.exp(-np.clip(logsnr, -20, 20) / 2))
        phase = 1000 * u[..., None] * 10000 ** (-np.arange(half) / (half - 1))
        noise = self.dense("trunk.noise.first", np.concatenate([np.sin(phase), np.cos(phase)], -1))
        noise = self.dense("trunk.noise.second", swish(noise))[:, :, None, None]

        def matrix(pitch, yaw):
            cp, sp, cy, sy = np.cos(pitch), np.sin(pitch), np.cos(yaw), np.sin(yaw)
            about_y = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
            return (about_y @ np.array([[1, 0, 0], [0, cp, -sp], [0, sp, cp]])).ravel()

        matrices = np.array([[matrix(*angles) for angles in pair] for pair in gaze])
        plane = self.dense("pose.dense", matrices).reshape(-1, 2, size, size, 3)
        waves = itertools.product(range(3), range(4), (np.sin, np.cos))
        pose = np.stack([wave(2**j * np.pi * plane[..., c]) for c, j, wave in waves], -1)
        pose[~present] = 0
        pose = pose + self.w["pose.positions"] + self.w["pose.roles"][:, None, None]
        levels = range(len(self.model.multipliers))
        return [self.conv(f"pose.levels.{i}", pose, 2**i) + noise for i in levels]

    def residual(self, h, e, resample=lambda x: x):
        name = next(self.names)
        a, h = resample(swish(self.norm(f"{name}.norm1", h))), resample(h)
        scale, shift = np.split(self.dense(f"{name}.film", swish(e)), 2, -1)
        a = self.norm(f"{name}.norm2", self.conv(f"{name}.conv1", a)) * (1 + scale) + shift
        a = self.conv(f"{name}.conv2", swish(a))
        return (a + (h if h.shape == a.shape else self.dense(f"{name}.shortcut", h))) / np.sqrt(2)

    def attention(self, h, cross):
        name, heads = next(self.names), self.model.heads
        a = self.norm(f"{name}.norm", h)
        q, k, v = (
            self.dense(f"{name}.{part}", x).reshape(len(h), 2, -1, heads, h.shape[-1] // heads)
            for part, x in zip(
                ("query", "key", "value"), [a, *[a[:, ::-1] if cross else a] * 2], strict=True
            )
        )
        scores = np.exp(np.einsum("bfqhd,bfkhd->bfhqk", q, k) / np.sqrt(q.shape[-1]))
        mixed = np.einsum("bfhqk,bfkhd->bfqhd", scores / scores.sum(-1, keepdims=True), v)
        return (self.dense(f"{name}.out", mixed.reshape(h.shape)) + h) / np.sqrt(2)

    def __call__(self, frames, logsnr, gaze, present):
        self.names = (f"trunk.blocks.{i}" for i in itertools.count())
        e, top = (
            self.embeddings(logsnr, gaze, present, frames.shape[2]),
            len(self.model.multipliers) - 1,
        )

        def x_block(h, level):
            h = self.residual(h, e[level])
            if level in self.model.attention_levels:
                h = self.attention(self.attention(h, cross=False), cross=True)
            return h

        def down(x):
            return x.reshape(len(x), 2, x.shape[2] // 2, 2, x.shape[3] // 2, 2, -1).mean((3, 5))

        skips = [self.conv("trunk.stem", frames)]
        for level in range(top + 1):
            for _ in range(self.model.blocks):
                skips.append(x_block(skips[-1], level))
            if level < top:
                skips.append(self.residual(skips[-1], e[level + 1], down))
        h = x_block(skips[-1], top)
        for level in reversed(range(top + 1)):
            for _ in range(self.model.blocks + 1):
                h = x_block(np.concatenate([h, skips.pop()], -1), level)
            if level:
                h = self.residual(h, e[level - 1], lambda x: x.repeat(2, 2).repeat(2, 3))
        return self.conv("trunk.head", swish(self.norm("trunk.norm", h)))[:, 1]
