"""Splits for data that names none."""

import hashlib
from collections.abc import Iterable


def split_by_subject(subjects: Iterable[str]) -> dict[str, str]:
    """A tenth of the subjects each for val and test, chosen by the hash of their names.

    From two subjects on, test has at least one.
    """
    order = sorted(set(subjects), key=lambda subject: hashlib.sha256(subject.encode()).digest())
    val = len(order) // 10
    test = max(val, 1) if len(order) > 1 else 0
    names = ["test"] * test + ["val"] * val + ["train"] * (len(order) - test - val)
    return dict(zip(order, names, strict=True))
