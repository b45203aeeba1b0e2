"""What an evaluation is asked to measure."""

import dataclasses
from typing import NamedTuple

from xunet.errors import InputError


@dataclasses.dataclass(frozen=True)
class Protocol:
    """The choice of pairs. `pairs` is at most how many, or None for all."""

    split: str
    pairs: int | None
    leakage_pairs: int
    seed: int
    correct: bool = False
    """Whether each image is its own target, as in ReDirTrans's correction of an inversion."""

    def __post_init__(self) -> None:
        for name in ("leakage_pairs", "seed"):
            if (value := getattr(self, name)) < 0:
                raise InputError(f"--{name.replace('_', '-')}={value} is negative. Give 0 or more.")


class Names(NamedTuple):
    """The user's paths, for messages. Results record only their last parts."""

    model: str
    estimator: str
    data: str
