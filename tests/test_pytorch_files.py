"""Reading both of PyTorch's layouts."""

import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xunet.errors import InputError
from xunet.perception.pytorch_files import read_pytorch

FOLDER = Path(__file__).with_name("pytorch_files")
FILES = [FOLDER / "zipped.pt", FOLDER / "unzipped.pt"]


@pytest.mark.parametrize("path", FILES)
def test_tensors_words_and_flags_are_read(path):
    grid = np.arange(24, dtype=np.float32).reshape(4, 6)
    expected = dict.fromkeys(["state.whole", "half", "bfloat", "parameter", "buffer"], grid)
    expected |= {"state.view": grid[1:, ::2].T, "count": np.float32(7), "empty": grid[:0, :3]}
    expected |= {"options.word": np.array("é"), "options.flag": np.array(True)}
    expected["expanded"] = np.full(3, 7, np.float32)
    found = read_pytorch(path)
    assert found.keys() == expected.keys()
    for key, values in expected.items():
        np.testing.assert_array_equal(found[key], values, strict=True)


@given(st.sampled_from(FILES), st.floats(0, 1, exclude_max=True))
def test_a_file_cut_short_is_refused(tmp_path_factory, path, share):
    whole, short = path.read_bytes(), tmp_path_factory.mktemp("cut") / "short.pt"
    short.write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(InputError, match=r"short\.pt is damaged"):
        read_pytorch(short)


@pytest.mark.parametrize("strides", [(6, 2), (-6, 1), (2**62, 1)])
def test_a_tensor_cannot_reach_outside_its_storage(tmp_path, strides):
    def pickled(pair):
        return pickle.dumps(pair, 2)[2:].partition(pickle.BINPUT)[0]

    with zipfile.ZipFile(FILES[0]) as old, zipfile.ZipFile(tmp_path / "a.pt", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(pickled((6, 1)), pickled(strides)))
    with pytest.raises(InputError, match="outside its storage"):
        read_pytorch(tmp_path / "a.pt")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"a\.pt is not a file"):
        read_pytorch(tmp_path / "a.pt")
