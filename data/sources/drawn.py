"""Faces that the project draws itself, in ST-ED's framing, with exact labels."""

from collections.abc import Iterator

import numpy as np

from xunet import geometry
from xunet.data.render.avatar import Avatar
from xunet.data.render.drawing import random_avatar
from xunet.data.render.renderer import render
from xunet.types import Angles, Example, Frames

SUBJECTS = 600
FRAMES = 8

HEAD_RANGE = np.radians([15, 25])  # (pitch, yaw), either way
GAZE_RANGE = np.radians([20, 30])
GLANCE = np.radians(4)  # the spread of a gaze that stays near the head's direction
AT_CAMERA = 0.15  # shares of the frames; the other gazes are uniform
NEAR_HEAD = 0.2
FRONTAL = 0.1  # the share of heads that face the camera

SPLIT_CYCLE = ("train",) * 8 + ("val", "test") + ("train",) * 10


def people(count: int, seed: int) -> Iterator[tuple[Avatar, str, str, np.random.Generator]]:
    """Avatars, each with a name, a split and random numbers. None depends on `count`."""
    for number in range(count):
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[number]))
        yield random_avatar(rng), f"{number:05d}", SPLIT_CYCLE[number % len(SPLIT_CYCLE)], rng


def examples(subjects: int = SUBJECTS, frames: int = FRAMES, seed: int = 0) -> Iterator[Example]:
    """`frames` pictures of each subject."""
    for avatar, name, split, rng in people(subjects, seed):
        for _ in range(frames):
            yield Example(_frame(avatar, *random_pose(rng)), name, split)


def random_pose(rng: np.random.Generator) -> tuple[Angles, Angles]:
    """A gaze and a head direction that a person can hold together."""
    head = np.zeros(2) if rng.random() < FRONTAL else rng.uniform(-HEAD_RANGE, HEAD_RANGE)
    return random_gaze(rng, head), head


def random_gaze(rng: np.random.Generator, head: Angles) -> Angles:
    """A gaze that goes with this head direction."""
    kind = rng.random()
    if kind < AT_CAMERA:
        return np.zeros(2)
    while True:
        near_head = kind < AT_CAMERA + NEAR_HEAD
        gaze = rng.normal(head, GLANCE) if near_head else rng.uniform(-GAZE_RANGE, GAZE_RANGE)
        if np.all(np.abs(gaze) <= GAZE_RANGE) and geometry.within_reach(gaze, head):
            return gaze


def _frame(avatar: Avatar, gaze: Angles, head: Angles) -> Frames:
    angles = np.array([gaze, head], np.float32)
    return Frames(render(avatar, *angles), angles, np.ones(2, bool))
