"""Labelled face or eye crops, rendered from frontal portraits."""

import dataclasses
import itertools
import posixpath
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from xunet import geometry, images
from xunet.data.render.avatar import Avatar
from xunet.data.render.camera import Camera
from xunet.data.render.canvas import look_up
from xunet.data.render.portrait import avatar_of
from xunet.data.render.renderer import Shot
from xunet.data.render.variation import vary
from xunet.data.sources import drawn
from xunet.data.sources.archive import Archive, open_archive, plain
from xunet.data.sources.source import Note, Source
from xunet.data.sources.splitting import split_by_subject
from xunet.errors import InputError
from xunet.faces import align
from xunet.faces.face import Face
from xunet.faces.landmarks import Finder
from xunet.geometry import FACE_SIZE
from xunet.types import CROP_SIZES, Angles, Array, Example, Frames, Pixels

EYE_SIZE = CROP_SIZES["eye"]
MOST_TURN = 15.0  # degrees from frontal
LEAST_EYE_WIDTH = 20  # pixels
LEAST_OPENNESS = 0.17


def read(
    path: Path,
    *,
    crop: str,
    settings: int,
    frames: int,
    drawn_people: int,
    seed: int,
    note: Note,
    relight: bool = False,
) -> Source:
    """Shows each person in several `settings`. A setting is one subject, of `frames` images.

    Portraits in one subfolder are one person, and stay in one split. With `relight`, each image
    has its own light, camera and wall.
    """
    if relight and crop != "face":
        raise InputError("--relight works on face crops. Leave it or --crop=eye out.")
    archive = open_archive(path)
    members = archive.ending_in(images.READ_SUFFIXES)
    if not members and not archive.links:
        raise InputError(f"{path} holds no pictures. Name a folder or a zip of frontal portraits.")
    faces = _usable(archive, members, note)
    people = _people(members, faces, note)
    splits = split_by_subject(people.values())

    def examples() -> Iterator[Example]:
        real = (
            (avatar_of(archive.picture(m), face), m, people[m], splits[people[m]])
            for m, face in faces.items()
        )
        made = (
            (a, f"drawn {n}", f"drawn {n}", s) for a, n, s, _ in drawn.people(drawn_people, seed)
        )
        for number, (avatar, name, person, split) in enumerate(itertools.chain(real, made)):
            for setting in range(settings):
                taken = _setting(avatar, [seed, number, setting], crop, relight)
                for frame in itertools.islice(taken, frames):
                    yield Example(frame, f"{name} {setting}", split, person=person)

    return Source(examples(), (len(faces) + drawn_people) * settings * frames)


def _setting(avatar: Avatar, seed: list[int], crop: str, relight: bool) -> Iterator[Frames]:
    rng = np.random.default_rng(seed)
    if relight:
        while True:
            [room] = rng.spawn(1)
            yield next(_face_frames(vary(avatar, np.random.default_rng(seed), room), room))
    yield from (_face_frames if crop == "face" else _eye_frames)(vary(avatar, rng), rng)


def _people(members: list[str], usable: Collection[str], note: Note) -> dict[str, str]:
    """Who each portrait shows: its outermost folder that does not hold them all, or else itself."""
    paths = {member: Path(plain(member).lstrip("/")) for member in members}
    least = min(len(paths[member].parts) for member in usable)  # what lies above shows nobody
    root = len(Path(posixpath.commonpath(p for p in paths.values() if len(p.parts) >= least)).parts)
    people = {member: "/".join(paths[member].parts[: root + 1]) for member in usable}
    if deep := [member for member in usable if len(paths[member].parts) > root + 2]:
        note(f"All portraits under {people[deep[0]]} count as one person, whatever their folder.")
    return people


def _usable(archive: Archive, members: list[str], note: Note) -> dict[str, Face]:
    """The face in each member that can be used."""
    finder, faces = Finder(), {}
    left_out = [f"{link} is a link to a folder, which is not followed." for link in archive.links]
    for member in members:
        try:
            faces[member] = _face(finder, archive.picture(member), archive.name(member))
        except InputError as error:
            left_out.append(str(error))
    if not faces:
        raise InputError(f"No portrait in {archive.path} can be used. {left_out[0]}")
    for reason in left_out:
        note(f"Left out: {reason}")
    return faces


def _face(finder: Finder, pixels: Pixels, name: str) -> Face:
    faces = finder.find(pixels)
    if len(faces) != 1:
        raise InputError(f"{name} shows {len(faces)} faces, not one.")
    [face] = faces
    if (turn := np.degrees(abs(align.head_angles(face))).max()) > MOST_TURN:
        raise InputError(f"{name} shows a head turned by {turn:.0f}°, over {MOST_TURN:.0f}°.")
    if min(eye.width for eye in face.eyes) < LEAST_EYE_WIDTH:
        raise InputError(f"{name} shows eyes under {LEAST_EYE_WIDTH} px wide.")
    if min(eye.openness for eye in face.eyes) < LEAST_OPENNESS:
        raise InputError(f"{name} shows eyes that are nearly shut.")
    return face


def _misaligned(
    rng: np.random.Generator, centre: Array, width: float, size: int, error: float
) -> Array:
    """A frame that is off by about the share `error` in place, and more in tilt and scale."""
    tilt, scale = rng.normal(0, 2 * error, 2)
    return align.frame(rng.normal(centre, error * width), tilt, width * np.exp(scale), size)


def _frame(avatar: Avatar, shot: Shot, camera: Camera, gaze: Angles) -> Frames:
    """The shot turns a head that may be turned already. The eyes are drawn anew, as `gaze` says."""
    facing = geometry.head_rotation(np.array(shot.head)) @ geometry.direction(
        np.array(avatar.facing)
    )
    angles = np.array([gaze, geometry.angles_of(facing)], np.float32)
    return Frames(camera(shot(gaze)), angles, np.ones(2, bool))


def _face_frames(avatar: Avatar, rng: np.random.Generator) -> Iterator[Frames]:
    camera = Camera(rng, FACE_SIZE)
    frame = _misaligned(rng, np.full(2, (FACE_SIZE - 1) / 2), FACE_SIZE, FACE_SIZE, 0.012)
    while True:
        gaze, head = drawn.random_pose(rng)
        yield _frame(avatar, Shot(avatar, head, frame), camera, gaze)


def _eye_frames(avatar: Avatar, rng: np.random.Generator) -> Iterator[Frames]:
    """One eye. The head stays still, as it does when a photo's gaze is edited."""
    eye = avatar.eyes[rng.integers(2)]
    head = rng.uniform(-drawn.HEAD_RANGE, drawn.HEAD_RANGE) * rng.choice([0.3, 1])
    x, y = np.array(eye.lids, np.float32)[:2, None, [0, -1]]
    points = geometry.project(x, y, look_up(avatar.depth, x, y), head, FACE_SIZE)
    corners = np.concatenate(points).T
    width = float(np.linalg.norm(corners[1] - corners[0])) / align.EYE_SPAN
    frame = _misaligned(rng, corners.mean(0), width, EYE_SIZE, 0.03)
    shot = Shot(dataclasses.replace(avatar, eyes=(eye,)), head, frame, EYE_SIZE)
    camera = Camera(rng, EYE_SIZE)
    while True:
        yield _frame(avatar, shot, camera, drawn.random_gaze(rng, head))
