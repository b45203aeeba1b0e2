"""The values that each config field may take."""

import math
from collections.abc import Callable
from typing import Any

from ml_collections import ConfigDict

from xunet.configs._base import base
from xunet.configs._loading import fields
from xunet.errors import InputError
from xunet.types import DIRECTIONS

Rule = tuple[str, Callable[[Any], bool]]


def _one_of(*names: str) -> Rule:
    return " or ".join(names), lambda value: value in names


def _whole_numbers(least: int) -> Rule:
    return (
        f"a list of whole numbers, each {least} or more",
        lambda values: bool(values) and all(isinstance(v, int) and v >= least for v in values),
    )


POSITIVE: Rule = ("above 0", lambda value: value is None or 0 < value < math.inf)
SHARE: Rule = ("at least 0 and below 1", lambda value: 0 <= value < 1)
INT32: Rule = ("from 0 to 2147483647", lambda value: 0 <= value < 2**31)
NOT_NEGATIVE: Rule = (
    "0 or more",
    lambda value: not isinstance(value, int | float) or 0 <= value < math.inf,
)
RULES: dict[str, Rule] = {
    **dict.fromkeys(("seed", "loss.late_from"), INT32),
    "data.image_size": ("8 or more", lambda value: value >= 8),
    "model.controls": (
        "gaze, head or both",
        lambda names: bool(names) and sorted(set(names) & set(DIRECTIONS)) == sorted(names),
    ),
    "model.multipliers": _whole_numbers(1),
    "model.attention_levels": _whole_numbers(0),
    "model.dtype": _one_of("auto", "float32", "bfloat16"),
    "model.pose": _one_of("map", "relative", "rays", "vector"),
    "model.latent": _one_of("none", "channel", "stacked"),
    "model.dropout": SHARE,
    "diffusion.prediction": _one_of("noise", "image"),
    "diffusion.unconditional": SHARE,
    "diffusion.shift": ("within ±10", lambda value: abs(value) <= 10),
    "loss.norm": _one_of("l1", "l2"),
    "loss.slack": ("an even number from 0 to 32", lambda value: value in range(0, 33, 2)),
    "loss.eye_weight": POSITIVE,
    "train.glasses": ("from 0 to 1", lambda value: 0 <= value <= 1),
    "train.betas": (
        "two numbers below 1",
        lambda betas: len(betas) == 2 and all(not isinstance(b, str) and 0 <= b < 1 for b in betas),
    ),
    **{f"model.{n}": POSITIVE for n in ("patch", "channels", "blocks", "heads", "groups", "width")},
    **{
        f"model.{n}": POSITIVE
        for n in ("growth", "layers", "appearance", "critic", "rows", "output_size")
    },
    "model.compression": ("above 0 and at most 1", lambda value: 0 < value <= 1),
    "model.norm": _one_of("instance", "layer"),
    "model.widths": _whole_numbers(1),
    "model.depths": _whole_numbers(1),
    **{f"optimiser.{n}": POSITIVE for n in ("decay", "decay_every", "critic_rate")},
    **{f"train.{n}": POSITIVE for n in ("steps", "epochs", "batch_size", "learning_rate", "keep")},
    **{
        f"train.{n}": POSITIVE
        for n in ("checkpoint_every", "log_every", "sheet_steps", "accumulate")
    },
}


def check(config: ConfigDict) -> None:
    """Refuses a value that makes no sense. A number without a rule may not be negative."""
    given = dict(fields(config))
    if missing := [field for field, _ in fields(base("")) if field not in given]:
        raise InputError(f"config.{missing[0]} is missing. Start from one of xunet's configs.")
    for field, value in given.items():
        wanted, holds = RULES.get(field, NOT_NEGATIVE)
        if not holds(value):
            raise InputError(f"config.{field} must be {wanted}, not {value!r}.")
