"""Seeded images, and seeded weights under PyTorch's names and shapes."""

import json
import math
import zlib
from pathlib import Path

import numpy as np

REFERENCE = json.loads(Path(__file__).with_name("perception_reference.json").read_bytes())
VGG = {0: 64, 2: 64, 5: 128, 7: 128, 10: 256, 12: 256, 14: 256}
VGG |= dict.fromkeys((17, 19, 21, 24, 26, 28), 512)
ALEX = {0: (64, 3, 11, 11), 3: (192, 64, 5, 5), 6: (384, 192, 3, 3)}
ALEX |= {8: (256, 384, 3, 3), 10: (256, 256, 3, 3)}
TAPS = {"alex": (64, 192, 384, 256, 256), "vgg": (64, 128, 256, 512, 512)}


def images(count, size, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, (count, size, size, 3)).astype(np.float32)


def uniform(key, shape, low, high):
    rng = np.random.default_rng(zlib.crc32(key.encode()))
    return {key: low + (high - low) * rng.random(shape, np.float32)}


def kernel(name, shape, gain=1.0):
    bound = gain * math.sqrt(6 / math.prod(shape[1:]))
    return uniform(f"{name}.weight", shape, -bound, bound)


def layer(name, shape, gain=1.0):
    return kernel(name, shape, gain) | uniform(f"{name}.bias", shape[0], -0.1, 0.1)


def conv_norm(conv, norm, shape, gain=1.0):
    return (
        kernel(conv, shape)
        | uniform(f"{norm}.weight", shape[0], 0.5 * gain, 1.5 * gain)
        | uniform(f"{norm}.bias", shape[0], -0.1, 0.1)
        | uniform(f"{norm}.running_mean", shape[0], -0.1, 0.1)
        | uniform(f"{norm}.running_var", shape[0], 0.5, 1.5)
    )


def vgg_trunk(prefix="features"):
    state, inputs = {}, 3
    for index, outputs in VGG.items():
        state |= layer(f"{prefix}.{index}", (outputs, inputs, 3, 3))
        inputs = outputs
    return state


def alex_trunk():
    return {k: v for i, shape in ALEX.items() for k, v in layer(f"features.{i}", shape).items()}


def lpips_heads(trunk):
    state = {}
    for index, channels in enumerate(TAPS[trunk]):
        state |= uniform(f"lin{index}.model.1.weight", (1, channels, 1, 1), 0, 1)
    return state


def vgg_estimator():
    head = layer("FC1", (64, 512)) | layer("FC2", (64, 64)) | layer("FC3", (4, 64), gain=0.2)
    return vgg_trunk("vgg16") | head


def resnet_estimator():
    state, inputs = conv_norm("resnet50.conv1", "resnet50.bn1", (64, 3, 7, 7)), 64
    for number, (width, depth) in enumerate([(64, 3), (128, 4), (256, 6), (512, 3)], start=1):
        for index in range(depth):
            at, outputs = f"resnet50.layer{number}.{index}", 4 * width
            state |= conv_norm(f"{at}.conv1", f"{at}.bn1", (width, inputs, 1, 1))
            state |= conv_norm(f"{at}.conv2", f"{at}.bn2", (width, width, 3, 3))
            state |= conv_norm(f"{at}.conv3", f"{at}.bn3", (outputs, width, 1, 1), gain=0.1)
            if index == 0:
                names = f"{at}.downsample.0", f"{at}.downsample.1"
                state |= conv_norm(*names, (outputs, inputs, 1, 1))
            inputs = outputs
    return state | layer("resnet50.fc", (4, 2048), gain=0.1)
