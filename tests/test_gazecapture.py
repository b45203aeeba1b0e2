import collections

import h5py
import numpy as np
import pytest

from xunet.data.sources import gazecapture, hdf5
from xunet.data.sources.gazecapture_split import official_split
from xunet.errors import InputError


def person(rows=2, shape=(128, 128, 3), dtype=np.uint8, width=8):
    rng = np.random.default_rng(rows)
    return {
        "pixels": rng.integers(0, 256, (rows, *shape)).astype(dtype),
        "labels": rng.uniform(-0.5, 0.5, (rows, width)).astype(np.float32),
    }


@pytest.fixture
def save(tmp_path):
    def save(people):
        with h5py.File(tmp_path / "GazeCapture.h5", "w") as file:
            for name, arrays in people.items():
                for key, array in arrays.items():
                    file.create_dataset(f"{name}/{key}", data=array, compression="lzf")
        return tmp_path / "GazeCapture.h5"

    return save


def test_pixels_labels_and_splits_are_kept(save, monkeypatch):
    monkeypatch.setattr(hdf5, "BLOCK_BYTES", 2 * 128 * 128 * 3)
    people = {"00002": person(5), "00003": person(0), "00010": person(1), "00135": person(width=4)}
    source = gazecapture.read(save(people), note=pytest.fail)
    frames, subjects, splits, *_ = zip(*source.examples, strict=True)
    assert source.total == 8
    assert subjects == ("00002",) * 5 + ("00010",) + ("00135",) * 2
    assert splits == ("train",) * 5 + ("test",) + ("val",) * 2
    pixels, angles, known = map(np.stack, zip(*(f[:3] for f in frames), strict=True))
    labels = np.concatenate([arrays["labels"][:, :4] for arrays in people.values()])
    np.testing.assert_array_equal(pixels, np.concatenate([a["pixels"] for a in people.values()]))
    np.testing.assert_array_equal(angles[:, 0], labels[:, :2])
    np.testing.assert_array_equal(angles[:, 1], labels[:, 2:])
    assert known.all()


def test_the_official_split_holds_out_200_people():
    counts = collections.Counter(official_split(f"{number:05}") for number in range(4000))
    assert (counts["val"], counts["test"]) == (50, 150)


def test_mpii_is_all_test_and_says_so(save):
    notes = []
    source = gazecapture.read(save({"p00": person(), "p14": person()}), note=notes.append)
    assert {example.split for example in source.examples} == {"test"}
    assert "MPIIFaceGaze" in notes[0]


@pytest.mark.parametrize(
    ("people", "message"),
    [
        ({}, "holds no images"),
        ({"00002": person(shape=(64, 256, 3), width=4)}, "FAZE's format"),
        ({"00002": person(shape=(3, 128, 128))}, r"00002/pixels is uint8 \(2, 3, 128, 128\)"),
        ({"00002": person(dtype=np.float32)}, "00002/pixels is float32"),
        ({"00002": person(width=2)}, r"00002/labels is float32 \(2, 2\)"),
        ({"00002": person() | {"labels": np.zeros((3, 8))}}, r"not floating point \(2, 4"),
        (
            {"00002": person() | {"labels": [[0.0] * 4, [0, 0, np.nan, 0]]}},
            "nan in row 1, column 2",
        ),
        ({"00002": person() | {"labels": np.full((2, 4), 15.0)}}, "not an angle in radians"),
        ({"00002": {"head_pose": np.zeros((2, 6))}}, "no 00002/pixels"),
        ({"00002": person(), "p00": person()}, "person 'p00'"),
        ({"10": person()}, "five-digit"),
    ],
)
def test_other_files_are_refused_before_any_image_is_read(save, people, message):
    with pytest.raises(InputError, match=message):
        gazecapture.read(save(people), note=pytest.fail)


def test_a_truncated_or_missing_file_is_named(save):
    path = save({"00002": person()})
    path.write_bytes(path.read_bytes()[:50_000])
    with pytest.raises(InputError, match=r"GazeCapture\.h5 cannot be read .*truncated"):
        gazecapture.read(path, note=pytest.fail)
    path.unlink()
    with pytest.raises(InputError, match=r"GazeCapture\.h5 does not exist"):
        gazecapture.read(path, note=pytest.fail)
