"""The training splits of one or more prepared folders, each with its share of every batch."""

import hashlib
import json
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import numpy as np

from xunet import hosts
from xunet.data.shards import Dataset
from xunet.errors import InputError
from xunet.types import Tree


class Mixture:
    """What a model trains on. Without `weights`, each folder counts by its number of images."""

    def __init__(self, folders: Sequence[Dataset], weights: Sequence[float] | None = None) -> None:
        self.folders, self.first = folders, folders[0]
        self.crop = self.first.crop
        self.splits = [folder.split("train") for folder in folders]
        for other in folders:
            if other.crop != self.crop:
                raise InputError(
                    f"{self.first.path} holds {self.crop} crops, but {other.path} holds "
                    f"{other.crop} crops. Mix only folders of one crop."
                )
        if weights is None:
            weights = [len(split) for split in self.splits]
        if len(weights) != len(folders) or not all(0 < weight < math.inf for weight in weights):
            raise InputError(
                f"The mix must give each of the {len(folders)} data folders a weight above 0, "
                f"not {', '.join(map(str, weights))}."
            )
        self.shares = np.array(weights) / sum(weights)

    def ranges(self) -> dict[str, list[list[float]]]:
        """As `Split.ranges`, over all the folders."""
        spans: dict[str, list[Any]] = {}
        for split in self.splits:
            for name, span in split.ranges().items():
                spans.setdefault(name, []).append(span)
        return {
            name: np.stack([np.min(each, 0)[:, 0], np.max(each, 0)[:, 1]], -1).tolist()
            for name, each in spans.items()
        }

    def describe(self) -> dict[str, Any]:
        """What a card records of it."""
        fingerprint = self.first.fingerprint
        if len(self.folders) > 1:
            parts = [folder.fingerprint for folder in self.folders], self.shares.round(9).tolist()
            fingerprint = hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
        return {
            "kind": " + ".join(folder.kind for folder in self.folders),
            "images": sum(map(len, self.splits)),
            "fingerprint": fingerprint,
        }

    def counts(self, batch_size: int) -> list[int]:
        """Each folder's examples in a batch: its share, rounded, and at least one."""
        if batch_size < len(self.folders):
            raise InputError(
                f"A batch of {batch_size} cannot hold {len(self.folders)} data folders. "
                "Raise config.train.batch_size."
            )
        counts = np.ones(len(self.folders), int)
        while counts.sum() < batch_size:
            counts[np.argmax(self.shares * batch_size - counts)] += 1
        return counts.tolist()

    def stream(
        self, batches: Callable[..., Iterator[Tree]], batch_size: int, **options: Any
    ) -> Iterator[Tree]:
        """Joins what `batches`, such as `stream_pairs`, yields for each folder in this process."""
        places, streams, first = hosts.share(batch_size), [], 0
        for split, count in zip(self.splits, self.counts(batch_size), strict=True):
            if own := range(max(places.start - first, 0), min(places.stop - first, count)):
                streams.append(batches(split, batch_size=count, places=own, **options))
            first += count
        return (
            jax.tree.map(lambda *arrays: np.concatenate(arrays), *parts)
            for parts in zip(*streams, strict=True)
        )
