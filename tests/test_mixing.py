"""Training on several folders, and from another run's weights."""

import dataclasses
import itertools

import numpy as np
import pytest
from helpers import tiny
from hypothesis import given
from hypothesis import strategies as st

import xunet
from xunet.card import Card
from xunet.data import pairs, shards
from xunet.data.mixture import Mixture
from xunet.types import Example, Frames

STREAM = {"image_size": 16, "equalise": False, "seed": 0}


def flat(path, level, crop="face"):
    """Four plain images of one level, which is also the yaw of the last in degrees."""
    pixels, known = np.full((16, 16, 3), level, np.uint8), np.ones(2, bool)
    angles = [np.radians([[0, level * i / 3], [0, 0]]) for i in range(4)]
    examples = [Example(Frames(pixels, a, known), "one", "train") for a in angles]
    shards.write(examples, path, kind="folder", crop=crop)
    return shards.Dataset(path)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("folders")
    return [flat(root / str(level), level) for level in (10, 20, 30)]


@given(st.lists(st.floats(1e-3, 1e3), min_size=3, max_size=3), st.integers(3, 64))
def test_a_batch_is_full_and_near_the_shares(folders, weights, size):
    mixture = Mixture(folders, weights)
    counts = np.array(mixture.counts(size))
    assert counts.sum() == size
    assert counts.min() >= 1
    assert np.abs(counts - mixture.shares * size).max() < 2


def test_batches_hold_each_share_and_depend_on_the_step_alone(folders):
    mixture = Mixture(folders[:2], [3, 1])
    third = next(itertools.islice(mixture.stream(pairs.stream_pairs, 8, **STREAM), 2, None))
    resumed = next(mixture.stream(pairs.stream_pairs, 8, start_step=2, **STREAM))
    for frames, again in zip(third, resumed, strict=True):
        assert frames.pixels[:, 0, 0, 0].tolist() == [10] * 6 + [20] * 2
        np.testing.assert_array_equal(frames.angles, again.angles)
    assert mixture.ranges()["gaze"] == [[0, 0], [0, 20]]
    assert mixture.describe() != Mixture(folders[:2], [1, 3]).describe()


def test_a_mix_that_does_not_fit_is_refused(folders, tmp_path):
    for weights in ([1, 2], [1, 0, 1], [1, np.nan, 1]):
        with pytest.raises(xunet.InputError, match="each of the 3"):
            Mixture(folders, weights)
    with pytest.raises(xunet.InputError, match="batch_size"):
        Mixture(folders).counts(2)
    with pytest.raises(xunet.InputError, match="holds eye crops"):
        Mixture([folders[0], flat(tmp_path / "eyes", 5, "eye")])


def test_fine_tuning_starts_from_the_weights_and_records_them(trained, drawn, folders, tmp_path):
    config = tiny("face", seed=1, train__steps=1, train__learning_rate=1e-9)
    xunet.train_and_evaluate(config, tmp_path, [drawn, folders[0].path], start_from=trained)
    start, tuned = xunet.load(trained), xunet.load(tmp_path)
    for name, value in start.weights.items():
        np.testing.assert_allclose(tuned.weights[name], value, atol=1e-6)
    assert tuned.card.trained_on["started_from"]["checksum"] == start.card.checksum
    assert tuned.card.kin > {start.card.checksum, start.card.lineage}
    dataclasses.replace(Card.read(tmp_path), related=[]).write(tmp_path)
    xunet.train_and_evaluate(config, tmp_path, [drawn, folders[0].path], start_from=trained)
    with pytest.raises(xunet.InputError, match="started_from"):
        xunet.train_and_evaluate(config, tmp_path, [drawn, folders[0].path])


def test_a_start_with_another_network_is_refused(trained, drawn, tmp_path):
    with pytest.raises(xunet.InputError, match=r"model\.channels = 4, but this config has 8"):
        xunet.train_and_evaluate(
            tiny("face", model__channels=8), tmp_path, drawn, start_from=trained
        )
    assert not list(tmp_path.iterdir())
