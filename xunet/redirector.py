"""The interface of every method: degrees and uint8 in, uint8 out."""

import dataclasses
import math
import numbers
import warnings
from collections.abc import Callable, Collection
from typing import Any

import jax
import numpy as np
from numpy.typing import ArrayLike

from xunet import devices, randomness
from xunet.card import Card
from xunet.errors import InputError
from xunet.estimator import Estimator
from xunet.images import equalise, to_pixels, to_unit
from xunet.request import ONE_PASS, Request, Sampling
from xunet.types import DIRECTIONS, Angles, Array, Frames, Images, Pixels, Tree

BATCH = 8
MOST_STEPS = 10_000
MARGIN = 1.0  # degrees past the trained range that pass without a warning
DOUBT = 5.0  # degrees, about a reader's usual error


class RangeWarning(UserWarning):
    """A requested angle lies outside those that the model was trained on."""


def _whole(name: str, value: Any, low: int, high: int) -> int:
    if not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high}, not {value}.")
    return int(value)


def _shares(name: str, value: Any) -> tuple[float, ...]:
    pair = np.array(value, object)
    if pair.shape != (2,) or not all(
        isinstance(x, numbers.Real) and abs(float(x)) <= 1 for x in pair
    ):
        raise InputError(f"{name} must be two numbers within ±1, (eye, head), not {value}.")
    return tuple(map(float, pair))


def degrees(name: str, value: ArrayLike, count: int) -> Angles:
    """A user's angles, checked, as [count, 2]."""
    try:
        angles = np.asarray(value, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be (pitch, yaw) in degrees, not {value!r}.") from error
    if angles.shape not in ((2,), (1, 2), (count, 2)):
        raise InputError(f"{name} must be (pitch, yaw) or [{count}, 2], not {list(angles.shape)}.")
    if not (np.abs(angles) <= (90, 180)).all():
        raise InputError(f"{name} must be finite: pitch within ±90 and yaw within ±180 degrees.")
    return np.broadcast_to(angles, (count, 2))


def settled(read: Angles, wanted: Angles) -> Angles:
    """A reading, moved towards the wanted angles as far as the gap may be the reader's error.

    Someone who already looks as asked is then left alone, and a clear turn is made in full.
    """
    gap = np.linalg.norm(wanted - read, axis=-1, keepdims=True)
    return read + (wanted - read) * np.exp(-((gap / DOUBT) ** 4))


class Redirector:
    """A trained model that turns gaze and head."""

    def __init__(
        self,
        card: Card,
        weights: Tree,
        generate: Callable[[Tree, Request, Array, Sampling], Images],
        choices: dict[str, Collection[str]],
        reader: Estimator | None = None,
        encode: Callable[[Tree, Images], Array] | None = None,
    ) -> None:
        """`generate` is pure. `choices` lists its samplers and guidances, if it samples.

        `encode` gives the code of raw pixels, if it takes one.
        """
        self.card, self.weights = card, devices.on_every_device(weights)
        self.choices, self.reader = choices, reader

        def run(weights: Tree, batch: Tree, views: Tree, seed: Array, sampling: Sampling) -> Array:
            request, numbers = batch
            keys = randomness.example_keys(jax.random.key(seed), numbers)
            views = views and views._replace(source=to_unit(views.source))
            request = request._replace(source=to_unit(request.source), views=views)
            return to_pixels(generate(weights, request, keys, sampling))

        self._run = jax.jit(run)
        self._encode = jax.jit(lambda weights, raw: encode and encode(weights, to_unit(raw)))
        self.takes_code = encode is not None

    @property
    def image_size(self) -> int:
        """The width and height of the crops that it takes and returns."""
        return self.card.image_size

    @property
    def equalised(self) -> bool:
        """Whether its results are luma-equalised. Its input is always raw."""
        return self.card.equalised

    @property
    def controls(self) -> tuple[str, ...]:
        """Which of "gaze" and "head" it can turn."""
        return tuple(name for name in DIRECTIONS if name in self.card.ranges)

    @property
    def takes_cameras(self) -> bool:
        """Whether it learnt from cameras that its data had."""
        return "camera" in self.card.trained_on.get("extras", ())

    def sampling(self, **asked: Any) -> Sampling:
        """The checkpoint's defaults, with each of `asked` that is not None in their place."""
        defaults = dataclasses.asdict(ONE_PASS) | self.card.sampling
        fields = defaults | {k: v for k, v in asked.items() if v is not None}
        fields["overshoot"] = _shares("overshoot", fields["overshoot"])
        if not self.card.sampling and (other := [k for k in fields if fields[k] != defaults[k]]):
            raise InputError(f"This model makes a picture in one pass. Leave {other[0]} out.")
        for name, known in self.choices.items():
            if fields[name] not in known:
                raise InputError(f"Unknown {name} {fields[name]!r}. Use {', '.join(known)}.")
        w = fields["w"]
        if not isinstance(w, numbers.Real) or not 0 <= float(w) < math.inf:
            raise InputError(f"w must be a number, 0 or more, not {w}.")
        steps = _whole("steps", fields["steps"], 1, MOST_STEPS)
        return Sampling(fields["sampler"], fields["guidance"], steps, float(w), fields["overshoot"])

    def _source_angles(
        self, pixels: Pixels, given: dict[str, ArrayLike | None], wanted: dict[int, Angles]
    ) -> Angles:
        angles = np.zeros((len(pixels), 2, 2), np.float32)
        if missing := [name for name in self.controls if given[name] is None]:
            if self.reader is None:
                raise InputError(
                    f"This model needs the source's {missing[0]} angles. "
                    f"Give source_{missing[0]} (--source-{missing[0]}, or --estimator)."
                )
            angles = self.reader.read(pixels)
        for index, (name, value) in enumerate(given.items()):
            if value is not None:
                angles[:, index] = degrees(f"source_{name}", value, len(pixels))
            elif index in wanted:
                angles[:, index] = settled(angles[:, index], wanted[index])
        return angles

    def require_control(self, name: str) -> None:
        """Refuses a direction that it cannot turn."""
        if name not in self.controls:
            raise InputError(f"This model cannot turn the {name}. Leave {name} out.")

    def _wanted(self, name: str, value: ArrayLike, count: int) -> Angles:
        self.require_control(name)
        angles = degrees(name, value, count)
        if (self.card.excess(name, angles) > MARGIN).any():
            low, high = np.transpose(self.card.ranges[name])
            message = (
                f"The {name} asked for lies outside the trained range, pitch {low[0]:.0f} to "
                f"{high[0]:.0f} and yaw {low[1]:.0f} to {high[1]:.0f} degrees."
            )
            warnings.warn(message, RangeWarning, stacklevel=3)
        return angles

    def redirect(
        self,
        images: Pixels,
        gaze: ArrayLike | None = None,
        head: ArrayLike | None = None,
        source_gaze: ArrayLike | None = None,
        source_head: ArrayLike | None = None,
        w: float | None = None,
        steps: int | None = None,
        seed: int = 0,
        sampler: str | None = None,
        guidance: str | None = None,
        same_noise: bool = False,
        together: bool = False,
        cameras: Array = None,
        overshoot: ArrayLike | None = None,
    ) -> Pixels:
        """The same people, looking along `gaze` and facing along `head`.

        Images are uint8 RGB, [N, image_size, image_size, 3]. Angles are (pitch, yaw) in degrees,
        one pair or [N, 2]; a direction left as None stays as it is. The sampling options default
        to the checkpoint's. `same_noise` gives all images one noise, as a video's frames need.
        With `together`, the images show one person, and each result draws on them all. `cameras`
        are as in `Request`.
        """
        pixels, size = np.asarray(images), self.image_size
        if pixels.dtype != np.uint8 or pixels.shape[1:] != (size, size, 3):
            raise InputError(
                f"images must be uint8 [N, {size}, {size}, 3], "
                f"not {pixels.dtype} {list(pixels.shape)}."
            )
        sampling = self.sampling(
            w=w, steps=steps, sampler=sampler, guidance=guidance, overshoot=overshoot
        )
        key = np.uint32(_whole("seed", seed, 0, 2**32 - 1))
        if not len(pixels):
            return pixels.copy()
        wanted = {}
        for index, (name, value) in enumerate(zip(DIRECTIONS, (gaze, head), strict=True)):
            if value is not None:
                wanted[index] = self._wanted(name, value, len(pixels))
        source = self._source_angles(pixels, {"gaze": source_gaze, "head": source_head}, wanted)
        target = np.stack([wanted.get(index, source[:, index]) for index in range(2)], axis=1)
        request = Request(
            equalise(pixels) if self.equalised else pixels,
            np.radians(source),
            np.radians(target),
            turned=np.tile([index in wanted for index in range(2)], (len(pixels), 1)),
            code=self._code(pixels),
            cameras=self._cameras(cameras, len(pixels)),
        )
        if together and sampling.steps == 1:
            more = "Give more steps, or leave" if self.card.sampling else "Leave"
            raise InputError(f"One step cannot draw on several images. {more} together out.")
        views = devices.on_every_device(request) if together else None
        examples = (request, np.arange(len(pixels)) * (not same_noise))
        return devices.in_batches(
            lambda batch: self._run(self.weights, batch, views, key, sampling), examples, BATCH
        )

    def _code(self, pixels: Pixels) -> Array:
        if not self.takes_code:
            return None
        return devices.in_batches(lambda batch: self._encode(self.weights, batch), pixels, BATCH)

    def _cameras(self, cameras: Array, count: int) -> Array:
        if cameras is None and not self.takes_cameras:
            return None
        if not self.takes_cameras:
            raise InputError("This model is told angles, not cameras. Leave cameras out.")
        if np.shape(cameras) != (count, 2, 3, 7):
            raise InputError(
                "This model learnt from its data's own cameras, and angles cannot replace them. "
                f"Use it on pairs of such data (--data), or give cameras [{count}, 2, 3, 7]."
            )
        return np.asarray(cameras, np.float32)

    def redirect_pairs(self, source: Frames, target: Frames, **options: Any) -> Pixels:
        """Turns raw, labelled sources to the targets' labels, in each direction it controls."""
        for name in self.controls:
            index = DIRECTIONS.index(name)
            options.setdefault(f"source_{name}", np.degrees(source.angles[:, index]))
            options[name] = np.degrees(target.angles[:, index])
        if self.takes_cameras and source.camera is not None:
            options["cameras"] = np.stack([source.camera, target.camera], axis=1)
        with warnings.catch_warnings(action="ignore", category=RangeWarning):
            return self.redirect(source.pixels, **options)
