"""Gives an avatar another setting: its irises, lids, glasses, lamps and wall."""

import dataclasses

import cv2
import numpy as np

from xunet.data.render.avatar import Avatar, Eye, Lamp
from xunet.data.render.canvas import Canvas, bell, blend, edge, editing, grid, noise, planes
from xunet.data.render.iris import draw_iris
from xunet.data.render.looks import random_colour, random_iris_colour
from xunet.types import Array, Pixels

OWN_IRIS = 0.3  # shares of the settings
GLASSES = 0.5
GLASSES_SIZE = 312
SOCKET_SHADOW = (0.5, 0.45, 0.45)


def vary(
    avatar: Avatar, rng: np.random.Generator, room: np.random.Generator | None = None
) -> Avatar:
    """The same person on another day. `room`, if given, chooses the wall in place of `rng`.

    The wall turns with the head, as if the camera circled.
    """
    between = rng.uniform
    iris = None
    if rng.random() > OWN_IRIS:
        colour = random_iris_colour(rng, rng.random() ** 0.6)
        iris = draw_iris(blend(colour, (0, 0, 0), between(0.1, 0.6)), rng)
    scale, widening = between(0.96, 1.17), rng.triangular(-1.3, 0, 0.6)
    shade = rng.random() ** 2
    eyes = tuple(
        dataclasses.replace(
            eye,
            iris=eye.iris if iris is None else iris,
            iris_radius=eye.iris_radius * scale,
            widening=widening,
            shade=shade,
        )
        for eye in avatar.eyes
    )
    lamps = tuple(
        Lamp((between(-0.3, 0.9), between(-1.2, 1.2)), 0.2 + 1.2 * rng.random() ** 2, rng.random())
        for _ in range(rng.integers(4))
    )
    size = avatar.texture.shape[:2]
    cover = cv2.resize(avatar.coverage, size) / np.float32(255)
    wall = cv2.resize(_wall(room or rng), size)
    texture: Pixels = np.asarray(cv2.blendLinear(avatar.texture, wall, cover, 1 - cover))
    _shade_sockets(texture, eyes, rng)
    return dataclasses.replace(
        avatar,
        texture=texture,
        coverage=np.full_like(avatar.coverage, 255),
        eyes=eyes,
        lamps=lamps,
        glasses=_glasses(eyes[-1], rng) if rng.random() < GLASSES else None,
    )


def _shade_sockets(texture: Pixels, eyes: tuple[Eye, ...], rng: np.random.Generator) -> None:
    """Light from above leaves the eyes in the brows' shadow."""
    strength, lift = rng.random() ** 3, rng.uniform(-1, 6)
    for eye in eyes:
        with editing(texture, eye.pupil, (45, 35)) as canvas:
            x, y = canvas.x - eye.pupil[0], canvas.y - eye.pupil[1] + lift
            canvas.tint(SOCKET_SHADOW, strength * bell(x, 20) * bell(y, 12))


def _wall(rng: np.random.Generator) -> Pixels:
    """Patches of muted colour, with edges from sharp to soft."""
    wall = Canvas(np.zeros((3, 128, 128), np.float32), *grid(128))
    for share in (9, *rng.normal(-0.3, 0.5, 3)):
        rows, columns = rng.integers(2, 10, 2).tolist()
        colour = blend(random_colour(rng), (rng.random(),) * 3, rng.uniform(0.3, 1))
        wall.paint(
            colour, edge(noise(rng, (rows, columns), (128, 128)) + share, rng.uniform(0.1, 2))
        )
    return wall.pixels()


def _glasses(eye: Eye, rng: np.random.Generator) -> Array:
    """Rims, a bridge, and lenses that mirror some of the room."""
    between = rng.uniform
    x, y = grid(GLASSES_SIZE)
    shape = (GLASSES_SIZE, GLASSES_SIZE)
    wide, high, squareness = between(22, 29), between(11, 20), between(2.2, 4.5)
    across = abs(x) - abs(eye.pupil[0]) - between(-1, 6)
    down = y - eye.pupil[1] + rng.triangular(2, 6, 20) - high + between(-0.1, 0.1) * across
    power = abs(across / wide) ** squareness + abs(down / high) ** squareness
    outside = high * (power ** (1 / squareness) - 1)
    half_rim = 0.3 + 1.9 * rng.random() ** 2
    bar = edge(half_rim - abs(down + 0.4 * high)) * edge(outside) * edge(72 - abs(x))
    rim = np.maximum(edge(half_rim - abs(outside)), bar) * min(between(0.7, 1.5), 1)
    cells = int(rng.integers(8, 40))
    patches = edge(noise(rng, (cells, cells), shape) - between(0, 1.5), between(0.3, 3))
    haze = edge(-outside) * (0.25 * rng.random() ** 2 + 0.35 * rng.random() ** 2 * patches)
    glasses = Canvas(planes(blend(random_colour(rng), (0.8, 0.8, 0.8), 0.7)) * haze, x, y)
    glasses.paint(blend(random_colour(rng), (rng.random() ** 3,) * 3, between(0.6, 1)), rim)
    shine = edge(0.3 - abs(outside - half_rim * between(-1, 1))) * rng.random()
    shine *= edge(noise(rng, (16, 16), shape) + 0.5, 2)
    glasses.paint((0.9, 0.85, 0.8), shine)
    passed = (1 - shine) * (1 - haze - between(0, 0.2) * edge(-outside)) * (1 - rim)
    return cv2.merge([*glasses.rgb, passed])
