"""The JSON description that every work directory and export carries."""

import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from xunet.configs import completed
from xunet.errors import InputError
from xunet.files import write_text
from xunet.types import Angles, Array

FORMAT_VERSION = 1
FILE_NAME = "card.json"


@dataclasses.dataclass(frozen=True)
class Card:
    """All that is needed to rebuild a model and to use it rightly."""

    method: str
    config: dict[str, Any]
    crop: str
    image_size: int
    equalised: bool
    """Whether the model works on luma-equalised pixels."""
    ranges: dict[str, list[list[float]]]
    """For each direction that it controls or reads, [[low, high] pitch, the same yaw], degrees."""
    sampling: dict[str, Any]
    """The defaults for sampling; empty for an estimator."""
    trained_on: dict[str, Any]
    supervised_by: list[str]
    """The `checksum` and the `lineage` of each estimator that took part in its training."""
    related: list[str] = dataclasses.field(default_factory=list)
    """The `kin` of those estimators, and of what it was fine-tuned from."""
    step: int = 0
    checksum: str = ""
    """Of the weights. This and `step` are set in an export and in a loaded model."""
    format_version: int = FORMAT_VERSION

    @property
    def lineage(self) -> str:
        """The same at every step of a run: a hash of its network, its seed and its data."""
        origin = [self.config.get("model"), self.config.get("seed"), self.trained_on]
        return hashlib.sha256(json.dumps(origin, sort_keys=True).encode()).hexdigest()

    @property
    def kin(self) -> set[str]:
        """The checksums and lineages of this, of what it was fine-tuned from, and so on."""
        marks, history = {self.checksum, self.lineage, *self.related}, self.trained_on
        while start := history.get("started_from"):
            marks.add(start["checksum"])
            history = start["trained_on"]
        return marks

    @property
    def kind_made(self) -> str:
        """The kind of the data that this model makes, which the cards of its learners repeat."""
        return f"augmented by {self.checksum[:16]}"

    def varies(self, direction: str) -> bool:
        """Whether it learnt from more than one angle in that direction."""
        return any(low != high for low, high in self.ranges.get(direction, []))

    def excess(self, direction: str, angles: Angles) -> Array:
        """By how many degrees `angles` [..., 2] lie outside the trained range; negative inside."""
        low, high = np.transpose(self.ranges[direction])
        return np.maximum(low - angles, angles - high).max(-1)

    def write(self, directory: Path) -> None:
        """Stores the card in `directory`."""
        write_text(directory / FILE_NAME, json.dumps(dataclasses.asdict(self), indent=2))

    @classmethod
    def read(cls, directory: Path) -> Card:
        """The card of a work directory or an export."""
        path = directory / FILE_NAME
        if not path.is_file():
            reason = f"has no {FILE_NAME}" if directory.exists() else "does not exist"
            raise InputError(f"{directory} {reason}. Name a work directory or an export.")
        try:
            fields = json.loads(path.read_bytes())
            version = fields["format_version"]
            if version == FORMAT_VERSION:
                return cls(**fields | {"config": completed(fields["config"])})
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path} is damaged ({error}). Restore it from a copy.") from error
        raise InputError(
            f"{path} has format version {version}; this xunet reads {FORMAT_VERSION}. Upgrade it."
        )
