"""The renderer and the drawn faces, judged by their pixels."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xunet import geometry
from xunet.data.render.avatar import Lids
from xunet.data.render.canvas import grid
from xunet.data.render.drawing import random_avatar
from xunet.data.render.renderer import render
from xunet.data.sources import drawn

AHEAD = (0, 0)
RED, GREEN, BLUE = range(3)
HALVES = (np.s_[:64], np.s_[64:])
seeds = st.integers(0, 2**32 - 1)
seeded = settings(max_examples=25, deadline=None, derandomize=True, database=None)


ARM = np.array([10.5, 8.5, 10.5])


def marked(seed=0):
    """A person in black, with green irises, red scleras and a blue dot on the tip of the nose."""
    avatar = random_avatar(np.random.default_rng(seed))
    x, y = grid(len(avatar.texture))
    texture = np.zeros_like(avatar.texture)
    texture[np.hypot(x, y - 5) < 2, BLUE] = 255
    for eye in avatar.eyes:
        upper, lower = eye.lids.at(x)
        texture[(upper < y) & (y < lower), RED] = 255
    green = np.full((2, 2, 3), (0, 0.6, 0), np.float32)
    eyes = tuple(replace(eye, iris=green) for eye in avatar.eyes)
    return replace(avatar, texture=texture, eyes=eyes, background=0 * avatar.background)


def mark(avatar, channel, gaze=AHEAD, head=AHEAD):
    """How purely each pixel shows one colour. The angles are degrees."""
    pixels = render(avatar, np.radians(gaze), np.radians(head)).astype(float)
    return (pixels[..., channel] - np.delete(pixels, channel, -1).max(-1) - 10).clip(0)


def centroid(weights):
    """(column, row)."""
    return (np.indices(weights.shape)[::-1] * weights).sum((1, 2)) / weights.sum()


TURNS = pytest.mark.parametrize(
    ("turn", "way"),
    [((15, 0), (0, -1)), ((-15, 0), (0, 1)), ((0, 20), (-1, 0)), ((0, -20), (1, 0))],
    ids=["up", "down", "image-left", "image-right"],
)


@TURNS
@pytest.mark.parametrize("half", HALVES)
def test_each_iris_moves_the_way_of_the_gaze(turn, way, half):
    before, after = (centroid(mark(marked(), GREEN, gaze)[:, half]) for gaze in (AHEAD, turn))
    assert (after - before) @ way > 1.5
    assert abs((after - before) @ way[::-1]) < 0.5


@TURNS
def test_the_nose_moves_the_way_of_the_head(turn, way):
    before, after = (centroid(mark(marked(), BLUE, head=head)) for head in (AHEAD, turn))
    assert (after - before) @ way > 6
    assert abs((after - before) @ way[::-1]) < 1


@seeded
@given(seeds)
def test_a_frontal_face_has_the_framing_of_st_ed(seed):
    avatar = marked(seed)
    assert centroid(mark(avatar, BLUE)) == pytest.approx((63.7, 68.5), abs=1)
    sclera = mark(avatar, RED)
    corners = [((25.6, 37.8), (48.1, 40.2)), ((80.0, 40.1), (102.2, 38.0))]
    for half, (left, right) in zip(HALVES, corners, strict=True):
        columns = np.arange(128)[half][sclera[:, half].any(0)]
        for column, corner in ((columns[0], left), (columns[-1], right)):
            assert (column, sclera[:, column].argmax()) == pytest.approx(corner, abs=2.5)


def pupil_errors(seed, gaze, head):
    """Pixels between each iris and where its eyeball puts it, with the lids out of the way."""
    avatar = marked(seed)
    wide = [Lids(eye.lids.x, eye.lids.upper - 9, eye.lids.lower + 9) for eye in avatar.eyes]
    eyes = [replace(e, iris_radius=2.5, lids=w) for e, w in zip(avatar.eyes, wide, strict=True)]
    avatar = replace(avatar, eyes=eyes, lamps=(), texture=0 * avatar.texture)
    irises = mark(avatar, GREEN, np.degrees(gaze), np.degrees(head))
    target = geometry.head_rotation(head).T @ geometry.direction(gaze) * 600
    pupils = []
    for eye in avatar.eyes:
        x, y = np.array(eye.pupil)
        ray = np.array([x, y, geometry.mean_depth(x, y) + 600])
        centre = ray * (1 + (ARM + 1) / np.linalg.norm(ray)) - (0, 0, 600)
        pupil = centre + ARM * (target - centre) / np.linalg.norm(target - centre)
        pupils.append(geometry.project(*pupil, head, 128))
    left_side = np.arange(128) < np.mean(pupils, 0)[0]
    found = [centroid(irises * side) for side in (left_side, ~left_side)]
    return np.linalg.norm(np.subtract(found, pupils), axis=-1)


@seeded
@given(seeds)
def test_the_irises_are_where_the_labels_say(seed):
    assert pupil_errors(seed, *drawn.random_pose(np.random.default_rng(seed))).max() < 0.5


@seeded
@given(seeds, st.integers(-15, 15), st.integers(-25, 25))
def test_a_gaze_at_the_camera_stays_there_as_the_head_turns(seed, pitch, yaw):
    assert pupil_errors(seed, np.zeros(2), np.radians([pitch, yaw])).max() < 0.5


def test_the_upper_lid_follows_the_pitch():
    def top(pitch):
        eyes = mark(marked(), RED, (pitch, 0)) + mark(marked(), GREEN, (pitch, 0))
        return eyes.any(1).argmax()

    assert top(20) < top(0) < top(-20)


@seeded
@given(seeds)
def test_the_gaze_changes_only_the_eyes(seed):
    avatar = random_avatar(np.random.default_rng(seed))
    changed = render(avatar, (0.3, -0.5), AHEAD) != render(avatar, (-0.3, 0.5), AHEAD)
    assert changed.any()
    changed[19:58, 16:58] = changed[19:58, 71:113] = False
    assert not changed.any()


def test_poses_fill_their_ranges_and_are_possible():
    rng = np.random.default_rng(0)
    gaze, head = np.stack([drawn.random_pose(rng) for _ in range(1000)], 1)
    for angles, limit in ((gaze, (20, 30)), (head, (15, 25))):
        assert np.degrees(abs(angles)).max(0) == pytest.approx(np.subtract(limit, 0.5), abs=0.5)
    turn = np.degrees(geometry.angular_error(gaze, head))
    assert turn.max() <= 45
    assert np.mean(turn < 8) > 0.2
    assert np.mean(~gaze.any(1)) > 0.1


def test_a_subject_depends_only_on_the_seed_and_its_number():
    def pixels(**options):
        return np.stack([example.frame.pixels for example in drawn.examples(**options)])

    few = pixels(subjects=2, frames=1)
    assert np.array_equal(few, pixels(subjects=3, frames=2)[[0, 2]])
    assert not np.array_equal(few[0], few[1])
    assert not np.array_equal(few, pixels(subjects=2, frames=1, seed=1))


def test_subjects_are_split_with_training_first():
    examples = list(drawn.examples(subjects=20, frames=2))
    splits = Counter(split for _, split in {(e.subject, e.split) for e in examples})
    assert splits == {"train": 18, "val": 1, "test": 1}
    assert examples[0].split == "train"
