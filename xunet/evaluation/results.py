"""The contents of results.json: what was measured, and the means with their intervals."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from xunet.card import Card
from xunet.data.shards import Dataset, Rows
from xunet.evaluation.protocol import Names
from xunet.evaluation.scoring import Scorer, Scores
from xunet.request import ONE_PASS, Sampling
from xunet.types import Array

FORMAT_VERSION = 1
RESAMPLES = 2000
CONFIDENCE = 0.95
MEASURES = (
    "gaze_vs_reading",
    "head_vs_reading",
    "gaze_vs_label",
    "head_vs_label",
    "lpips_alex",
    "lpips_vgg",
    "psnr",
    "ssim",
    "identity",
    "identity_vs_inverted",
    "gaze_to_head",
    "head_to_gaze",
)

Record = dict[str, Any]
"""A JSON object."""


def _name(path: str) -> str:
    return "".join(c if c.isprintable() else "?" for c in Path(path).resolve().name)


def _network(path: str, card: Card) -> Record:
    fields = ("method", "checksum", "step", "image_size", "equalised", "trained_on")
    return {"name": _name(path)} | {field: getattr(card, field) for field in fields}


def describe(scorer: Scorer, data: Dataset, names: Names, not_measured: dict[str, str]) -> Record:
    """All that the scores depend on, except for each row's way of sampling."""
    model, pairs = scorer.model, np.array([scorer.sources, scorer.targets], "<i8")
    return {
        "format_version": FORMAT_VERSION,
        "model": _network(names.model, model.card) | {"controls": list(model.controls)},
        "estimator": _network(names.estimator, scorer.estimator.card),
        "data": {
            "name": _name(names.data),
            "kind": data.kind,
            "crop": data.crop,
            "fingerprint": data.fingerprint,
        },
        "protocol": {
            "split": scorer.split.name,
            "seed": scorer.seed,
            "pairs": len(scorer.sources),
            "leakage_pairs": scorer.leakage_pairs,
            "subjects": len(np.unique(scorer.split.subjects[scorer.sources])),
            "pairs_checksum": hashlib.sha256(pairs.tobytes()).hexdigest()[:16],
            "image_size": model.image_size,
            "pixels": "equalised" if model.equalised else "raw",
            "confidence": CONFIDENCE,
            "not_measured": sorted(not_measured),
            "correct": scorer.correct or None,
            "arcface": scorer.identity and scorer.identity.checksum,
        },
    }


def estimate(values: Array, people: Rows, seed: int) -> Record:
    """The mean over pairs, and its percentile interval from resampling whole people."""
    _, groups, counts = np.unique(people, return_inverse=True, return_counts=True)
    sums, low, high = np.bincount(groups, values), None, None
    if len(counts) > 1:
        draws = np.random.default_rng(seed).integers(len(counts), size=(RESAMPLES, len(counts)))
        means = sums[draws].sum(1) / counts[draws].sum(1)
        low, high = np.quantile(means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]).tolist()
    return {"mean": float(sums.sum() / len(values)), "low": low, "high": high, "pairs": len(values)}


def row(scorer: Scorer, kind: str, scores: Scores, sampling: Sampling | None = None) -> Record:
    """One row of the tables. Its `kind` is "real", "copy" or "model"."""
    people, measures = scorer.split.people(scorer.sources), {}
    for name in MEASURES:
        if name in scores and len(known := np.flatnonzero(np.isfinite(scores[name]))):
            measures[name] = estimate(scores[name][known], people[known], scorer.seed)
    if sampling is None:
        copy = "Inversion alone" if scorer.correct else "Copy the source"
        label = {"real": "Real target", "copy": copy}[kind]
        return {"kind": kind, "label": label, "sampling": None, "measures": measures}
    label = f"w={sampling.w:g}, {sampling.guidance}, {sampling.sampler} x{sampling.steps}"
    label += sampling.overshooting
    return {
        "kind": kind,
        "label": scorer.model.card.method if sampling == ONE_PASS else label,
        "sampling": sampling.record | {"passes": sampling.passes},
        "measures": measures,
    }
