"""Flags and checks that several commands share."""

import argparse
from collections.abc import Callable
from typing import Any


def numbers(text: str) -> list[float]:
    """Parses numbers that are separated by commas."""
    try:
        return [float(part) for part in text.strip("[]() ").split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not numbers separated by commas") from None


def at_least(least: int) -> Callable[[str], int]:
    """A parser of whole numbers from `least` up."""

    def count(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"{text} is too small. Give at least {least}")
        return int(text)

    return count


def pitch_yaw(text: str) -> tuple[float, float]:
    """Parses PITCH,YAW."""
    angles = numbers(text)
    if len(angles) != 2:
        raise argparse.ArgumentTypeError(f"{text!r} is not PITCH,YAW in degrees, such as 10,-20")
    return angles[0], angles[1]


def add_sampling_arguments(parser: argparse.ArgumentParser) -> None:
    """How to sample."""
    group = parser.add_argument_group("sampling (the defaults are the checkpoint's)")
    group.add_argument(
        "--w", type=numbers, default=[None], help="guidance weight; sheets and scores take 0,2,4"
    )
    group.add_argument("--steps", type=int, help="denoising steps")
    group.add_argument("--sampler", help="ancestral, ddim or dpmpp_2m")
    group.add_argument("--guidance", help="plain (the thesis's Eq. 4.13) or detail")
    group.add_argument(
        "--overshoot",
        type=numbers,
        metavar="EYE,HEAD",
        help="within ±1: 0.3,0 turns the eye 30%% further, and --overshoot=-0.3,0 less",
    )
    group.add_argument("--seed", type=int, default=0, help="of the noise and the choice of images")


def sampling_options(args: argparse.Namespace) -> dict[str, Any]:
    """Those of the above that `Redirector.sampling` takes, apart from the list of `w`."""
    return {name: getattr(args, name) for name in ("steps", "sampler", "guidance", "overshoot")}
