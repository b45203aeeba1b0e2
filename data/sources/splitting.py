"""Splits, and the people behind its subjects, for data that names neither."""

import collections
import hashlib
import re
from collections.abc import Iterable, Mapping

_SIDE = re.compile(
    r"(?<=.)(?:(?:[ _./(-]+|(?<=\d))[lrLR]|(?<=..)[LR]|(?<=[^\W_A-Z])[LR]|[ _./(-]*(?i:left|right))"
    r"(?i:[ _-]?eye)?\)?$"
)


def people_of(subjects: Iterable[str], named: Mapping[str, str]) -> dict[str, str]:
    """Subjects that differ only in a last L or R, or left or right, are one person's eyes.

    `named` has the person of some subjects, and so of their other eye.
    """
    stems = {subject: _SIDE.sub("", subject) for subject in subjects}
    counts = collections.Counter(stem for subject, stem in stems.items() if stem != subject)
    people = {subject: stem if counts[stem] > 1 else subject for subject, stem in stems.items()}
    names = {people[subject]: person for subject, person in named.items()}
    return {s: named.get(s) or names.get(person, person) for s, person in people.items()}


def split_by_subject(subjects: Iterable[str]) -> dict[str, str]:
    """A tenth of the subjects each for val and test, chosen by the hash of their names.

    From two subjects on, test has at least one.
    """
    order = sorted(set(subjects), key=lambda subject: hashlib.sha256(subject.encode()).digest())
    val = len(order) // 10
    test = max(val, 1) if len(order) > 1 else 0
    names = ["test"] * test + ["val"] * val + ["train"] * (len(order) - test - val)
    return dict(zip(order, names, strict=True))
