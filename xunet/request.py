"""What a method's pure function is asked for."""

import dataclasses
from typing import Any, NamedTuple

import jax

from xunet.types import Angles, Array, Images


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Sampling:
    """How to sample. `steps` and `w` can change without compiling again."""

    sampler: str = dataclasses.field(metadata={"static": True})
    guidance: str = dataclasses.field(metadata={"static": True})
    steps: int
    w: float
    overshoot: tuple[float, ...] = dataclasses.field(default=(0.0, 0.0), metadata={"static": True})
    """The shares by which to exaggerate the turn of the eye in the head, and that of the head."""

    @classmethod
    def of(cls, record: dict[str, Any]) -> Sampling:
        """The inverse of `record`."""
        read = cls(**record)
        return dataclasses.replace(read, overshoot=tuple(read.overshoot))

    @property
    def record(self) -> dict[str, Any]:
        """The fields that are in use, for JSON."""
        return {k: v for k, v in vars(self).items() if k != "overshoot" or any(v)}

    @property
    def overshooting(self) -> str:
        """Words to add to a description, if there is an overshoot."""
        return ", overshoot {:g},{:g}".format(*self.overshoot) * any(self.overshoot)

    @property
    def passes(self) -> int:
        """Network passes per picture."""
        return self.steps * (2 if self.w else 1)

    def __str__(self) -> str:
        if self == ONE_PASS:
            return "one pass"
        guidance = f" ({self.guidance} guidance)" if self.w else ""
        steps = "1 step" if self.steps == 1 else f"{self.steps} steps"
        return f"sampler {self.sampler}, {steps}, w={self.w:g}{guidance}{self.overshooting}"


ONE_PASS = Sampling("none", "none", 1, 0.0)
"""Of a method that does not sample."""


class Request(NamedTuple):
    """Sources, with their angles and the wanted ones: radians, [B, 2 (gaze, head), 2]."""

    source: Images
    source_angles: Angles
    target_angles: Angles
    turned: Array = None
    """[B, 2]: whether each direction was asked for, rather than left as it is."""
    code: Array = None
    """DECA's code of the source, for a model that takes it."""
    cameras: Array = None
    """[B, 2 (source, target), 3, 7], for a model that learnt from its data's own cameras."""
    views: Any = None
    """A `Request` whose sources all show the same person, to draw from in place of these."""
