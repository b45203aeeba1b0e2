import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xunet.data import index, shards, writer
from xunet.errors import InputError
from xunet.types import Example, Frames

SIZE = 8
seeded = settings(max_examples=60, deadline=None, derandomize=True)


def make_examples(seed=0):
    """Thirty rows, with subjects and splits interleaved. Only train has head angles."""
    rng = np.random.default_rng(seed)
    return [
        Example(
            Frames(
                rng.integers(0, 256, (SIZE, SIZE, 3), np.uint8),
                rng.uniform(-0.5, 0.5, (2, 2)).astype(np.float32),
                np.array([True, split == "train"]),
            ),
            subject,
            split,
        )
        for subject, split in [("zoë", "train"), ("b", "test"), ("a", "train")] * 10
    ]


def write(examples, out):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(writer, "SHARD_BYTES", 7 * 3 * SIZE**2)
        patch.setattr(writer, "BUFFER_BYTES", 16 * 3 * SIZE**2)
        shards.write(examples, out, kind="folder", crop="eye")
    return shards.Dataset(out)


EXAMPLES = make_examples()
TRAIN = [example for example in EXAMPLES if example.split == "train"]
SHARD = "xunet-train.array_record-00001"


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return write(EXAMPLES, tmp_path_factory.mktemp("shards") / "my {data} [é]@2")


@pytest.fixture
def copy(dataset, tmp_path):
    return shutil.copytree(dataset.path, tmp_path / "copy")


@seeded
@given(st.lists(st.integers(0, len(TRAIN) - 1)))
def test_any_rows_come_back_as_written(dataset, rows):
    split = dataset.split("train")
    frames = split.read(rows)
    assert frames.pixels.shape == (len(rows), SIZE, SIZE, 3)
    for i, row in enumerate(rows):
        for read, written in zip(frames[:3], TRAIN[row].frame[:3], strict=True):
            np.testing.assert_array_equal(read[i], written)
        assert split.subject_names[split.subjects[row]] == TRAIN[row].subject


def test_description(dataset):
    assert (dataset.kind, dataset.crop, dataset.image_size) == ("folder", "eye", SIZE)
    assert {name: len(split) for name, split in dataset.splits.items()} == {"train": 20, "test": 10}
    test = dataset.split("test")
    assert not test.angles[:, 1].any()
    gaze = np.degrees(test.angles[:, 0])
    assert list(test.ranges()) == ["gaze"]
    np.testing.assert_allclose(test.ranges()["gaze"], np.c_[gaze.min(0), gaze.max(0)], atol=1e-3)
    with pytest.raises(InputError, match="no val split"):
        dataset.split("val")


def test_tfds_opens_a_moved_copy(dataset, copy):
    import tensorflow_datasets as tfds

    source = tfds.builder_from_directory(copy).as_data_source(split="train")
    assert len(source) == len(TRAIN)
    np.testing.assert_array_equal(source[18]["image"], TRAIN[18].frame.pixels)
    assert source[18]["subject"].decode() == "zoë"
    assert not any(bytes(dataset.path.parent) in file.read_bytes() for file in copy.iterdir())


def test_the_fingerprint_follows_the_content_alone(dataset, tmp_path):
    regrouped = sorted(EXAMPLES, key=lambda example: example.split)
    assert write(regrouped, tmp_path / "same").fingerprint == dataset.fingerprint
    first, frame = EXAMPLES[0], EXAMPLES[0].frame
    changes = [
        [first._replace(frame=frame._replace(pixels=frame.pixels ^ 1)), *EXAMPLES[1:]],
        [first._replace(frame=frame._replace(angles=-frame.angles)), *EXAMPLES[1:]],
        [first._replace(subject="a"), *EXAMPLES[1:]],
        [e._replace(split=e.split.replace("test", "val")) for e in EXAMPLES],
    ]
    for i, examples in enumerate(changes):
        assert write(examples, tmp_path / str(i)).fingerprint != dataset.fingerprint


def test_a_missing_short_or_foreign_shard_is_named(copy, tmp_path):
    shutil.copy(write(make_examples(seed=1), tmp_path / "other").path / SHARD, copy)
    with pytest.raises(InputError, match=f"{SHARD} belongs to other data"):
        shards.Dataset(copy).split("train").read([8])
    (copy / SHARD).write_bytes((copy / SHARD).read_bytes()[:-1])
    with pytest.raises(InputError, match=f"{SHARD} has .* bytes instead"):
        shards.Dataset(copy)
    (copy / SHARD).unlink()
    with pytest.raises(InputError, match=f"{SHARD} is missing"):
        shards.Dataset(copy)


@pytest.mark.parametrize("name", [SHARD, index.FILE_NAME])
def test_a_flipped_bit_is_named_or_harmless(dataset, copy, name):
    whole, expected = (copy / name).read_bytes(), dataset.split("train").read(range(20))
    caught = 0
    for position in np.flatnonzero(np.frombuffer(whole, np.uint8))[::17]:
        damaged = bytearray(whole)
        damaged[position] ^= 1 << position % 8
        (copy / name).write_bytes(damaged)
        try:
            np.testing.assert_equal(shards.Dataset(copy).split("train").read(range(20)), expected)
        except InputError as error:
            assert f"{name} is damaged" in str(error)
            caught += 1
    assert caught


def test_other_folders_and_versions_are_refused(copy, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="does not exist"):
        shards.Dataset(tmp_path / "absent")
    with pytest.raises(InputError, match="made by `xunet prepare`"):
        shards.Dataset(tmp_path)
    monkeypatch.setattr(index, "FORMAT_VERSION", 2)
    with pytest.raises(InputError, match="format version 1"):
        shards.Dataset(copy)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"split": "test"}, "both train and test"),
        ({"split": "dev"}, "Unknown split"),
        ({"frame": TRAIN[0].frame._replace(angles=np.full((2, 2), np.nan))}, "NaN"),
        ({"frame": TRAIN[0].frame._replace(pixels=np.zeros((4, 4, 3), np.uint8))}, r"\(4, 4, 3\)"),
    ],
)
def test_a_bad_example_leaves_nothing(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        write([*EXAMPLES, TRAIN[0]._replace(**change)], tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_an_interrupted_or_empty_source_leaves_nothing(tmp_path):
    def interrupted():
        yield from EXAMPLES
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write(interrupted(), tmp_path / "out")
    with pytest.raises(InputError, match="no images"):
        write([], tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_a_full_disk_is_an_os_error(tmp_path):
    script = """
import pathlib, resource, sys
import numpy as np
from xunet.data import shards
from xunet.types import Example, Frames
frame = Frames(np.zeros((8, 8, 3), np.uint8), np.zeros((2, 2)), np.ones(2, bool))
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
try:
    shards.write([Example(frame, "a", "train")], pathlib.Path("out"), kind="folder", crop="eye")
except OSError as error:
    print(error, {"jax", "tensorflow"} & set(sys.modules))
"""
    result = subprocess.run(
        [sys.executable, "-B", "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.stdout.endswith("Check the free space. set()\n"), result.stderr
    assert not list(tmp_path.iterdir())


def test_tfds_is_loaded_before_any_row_is_read(tmp_path):
    """TFDS replaces `__import__` while it loads, which breaks the threads that read beside it."""
    write(make_examples(), tmp_path / "out")
    script = """
import sys
from xunet.data import shards
split = shards.Dataset("out").split("train")
before = set(sys.modules)
split.read([0])
print([name for name in set(sys.modules) - before if name.startswith("tensorflow_datasets")])
"""
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.stdout == "[]\n", result.stderr
