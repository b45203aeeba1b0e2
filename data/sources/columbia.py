"""The Columbia Gaze Data Set's photographs, whose names are their labels."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from xunet import images
from xunet.data.sources.aligner import Aligner
from xunet.data.sources.archive import open_archive
from xunet.data.sources.source import Note, Source
from xunet.data.sources.splitting import split_by_subject
from xunet.errors import InputError
from xunet.types import Example, Frames

NAME = re.compile(r"(?:^|[/\\])(\d+)_2m_(-?\d\d?)P_(-?\d\d?)V_(-?\d\d?)H\.\w+$", re.IGNORECASE)
EXAMPLE = "0003_2m_-30P_10V_-10H.jpg"


def read(path: Path, aligner: Aligner, *, note: Note) -> Source:
    """P is the head's yaw and H the gaze's, both positive to the image's right; V is up."""
    archive = open_archive(path)
    members = archive.ending_in(images.READ_SUFFIXES)
    named = {member: found.groups() for member in members if (found := NAME.search(member))}
    if not named:
        raise InputError(
            f"{path} holds no photo named like {EXAMPLE}. Name Columbia's folder or zip."
        )
    if others := len(members) - len(named):
        note(f"Left out the pictures that are not named like {EXAMPLE} ({others:,}).")
    splits = split_by_subject(person for person, *_ in named.values())

    def photos() -> Iterator[tuple[str, Example]]:
        for member, (person, *numbers) in named.items():
            p, v, h = map(int, numbers)
            angles = np.radians([(v, -h), (0, -p)])
            frame = Frames(archive.picture(member), angles, np.ones(2, bool))
            yield archive.name(member), Example(frame, person, splits[person])

    return aligner.source(photos(), len(named), note)
