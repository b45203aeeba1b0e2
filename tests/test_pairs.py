import itertools
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xunet import images
from xunet.data import pairs, shards
from xunet.errors import InputError
from xunet.types import Example, Frames

SUBJECTS = np.array(list("abacbabcadaa"))  # d has a single row
ROWS = np.arange(len(SUBJECTS))
HAS_HEAD = ~np.isin(ROWS, [0, 3, 4])  # which leaves c a single row too
seeded = settings(max_examples=15, deadline=None, derandomize=True)
seeds = st.integers(-5, 2**40)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    """Each row's gaze pitch is its number."""
    pixels = np.random.default_rng(0).integers(50, 150, (len(ROWS), 8, 8, 3), np.uint8)
    examples = [
        Example(Frames(pixels[row], np.full((2, 2), row), [True, HAS_HEAD[row]]), subject, "train")
        for row, subject in enumerate(SUBJECTS)
    ]
    examples.append(Example(Frames(pixels[0], np.zeros((2, 2)), [True, False]), "e", "test"))
    path = tmp_path_factory.mktemp("pairs") / "data"
    shards.write(examples, path, kind="folder", crop="eye")
    return shards.Dataset(path)


@pytest.fixture(scope="module")
def split(dataset):
    return dataset.split("train")


def take(split, steps, stream=pairs.stream_pairs, **options):
    options = {"batch_size": 5, "image_size": 8, "equalise": False, "seed": 0} | options
    return list(itertools.islice(stream(split, **options), steps))


def rows_of(batches):
    return np.concatenate([frames.angles[:, 0, 0] for frames in batches]).astype(int)


@seeded
@given(seeds, st.integers(1, 30), st.sampled_from([(), ("gaze", "head")]))
def test_each_row_is_the_source_once_an_epoch(split, seed, batch_size, needs):
    usable = ROWS[HAS_HEAD] if needs else ROWS
    batches = take(split, len(usable), seed=seed, batch_size=batch_size, needs=needs)
    sources, targets = map(rows_of, zip(*batches, strict=True))
    assert (np.sort(sources.reshape(batch_size, -1)) == usable).all()
    assert np.isin(targets, usable).all()
    np.testing.assert_array_equal(SUBJECTS[sources], SUBJECTS[targets])
    alone = np.isin(SUBJECTS[sources], ["c", "d"] if needs else ["d"])
    np.testing.assert_array_equal(sources == targets, alone)


def test_targets_are_uniform_and_drawn_afresh(split):
    sources, targets = map(rows_of, zip(*take(split, 1, batch_size=12 * 250), strict=True))
    others, counts = np.unique(targets[sources == 0], return_counts=True)
    np.testing.assert_array_equal(others, [2, 5, 8, 10, 11])
    np.testing.assert_allclose(counts, 50, atol=20)


@seeded
@given(seeds, st.integers(0, 6), st.sampled_from([pairs.stream_pairs, pairs.stream_frames]))
def test_a_resumed_stream_continues_the_unbroken_one(split, seed, start, stream):
    unbroken = take(split, start + 3, stream, seed=seed)
    np.testing.assert_equal(take(split, 3, stream, seed=seed, start_step=start), unbroken[start:])


def test_the_order_changes_with_seed_and_epoch(split):
    first, second = (take(split, 2, pairs.stream_frames, batch_size=12, seed=s) for s in (0, 1))
    orders = rows_of(first + second).reshape(4, 12)
    assert len(np.unique(orders, axis=0)) == 4
    assert (np.sort(orders) == ROWS).all()


def test_frames_are_resized_and_then_equalised(split):
    (batch,) = take(split, 1, image_size=4, equalise=True)
    for frames in batch:
        stored = split.read(rows_of([frames])).pixels
        np.testing.assert_array_equal(frames.pixels, images.equalise(images.resize(stored, 4)))


@seeded
@given(seeds, st.integers(1, 20))
def test_fixed_pairs(split, seed, count):
    sources, targets = pairs.fixed_pairs(split, None, seed)
    np.testing.assert_array_equal(np.sort(sources), ROWS[SUBJECTS != "d"])
    np.testing.assert_array_equal(SUBJECTS[sources], SUBJECTS[targets])
    assert (sources != targets).all()
    assert set(SUBJECTS[sources[:3]]) == set(SUBJECTS[sources[3:6]]) == set("abc")
    np.testing.assert_equal(
        pairs.fixed_pairs(split, count, seed), (sources[:count], targets[:count])
    )
    assert HAS_HEAD[np.concatenate(pairs.fixed_pairs(split, count, seed, ["head"]))].all()


def test_unfit_data_is_refused_before_the_first_batch(dataset, split):
    with pytest.raises(InputError, match="8 px, but 16 px"):
        take(split, 0, image_size=16)
    with pytest.raises(InputError, match=r"No image in the test split .* has head angles"):
        take(dataset.split("test"), 0, pairs.stream_frames, needs=["head"])
    with pytest.raises(InputError, match="no pairs"):
        take(dataset.split("test"), 0)
    with pytest.raises(InputError, match="at least 1"):
        pairs.fixed_pairs(split, 0, seed=0)


def test_a_damaged_shard_is_one_line_through_grain(dataset, tmp_path):
    copy = shutil.copytree(dataset.path, tmp_path / "copy")
    shard = next(copy.glob("*train*"))
    shard.write_bytes(bytes(shard.stat().st_size))
    with pytest.raises(InputError, match=f"{shard.name} is damaged") as caught:
        take(shards.Dataset(copy).split("train"), 1)
    assert "\n" not in str(caught.value)
