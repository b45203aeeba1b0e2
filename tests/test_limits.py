"""Hostile files, given to the real commands under a cap on memory."""

import os
import pickle
import resource
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import h5py
import pytest

from xunet.data.sources import archive, hdf5, labels

pytestmark = pytest.mark.cluster
CAP = 2**30  # bytes of writable memory
HEADER = "file,subject\n"


def huge_image(root):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    size = chunk(b"IHDR", struct.pack(">IIBBBBB", 40_000, 40_000, 8, 2, 0, 0, 0))
    (root / "a.png").write_bytes(
        b"\x89PNG\r\n\x1a\n" + size + chunk(b"IDAT", zlib.compress(bytes(99)))
    )
    (root / "labels.csv").write_text(f"{HEADER}a.png,a\n")
    return ["folder", root], "pixels"


def zip_bomb(root):
    with zipfile.ZipFile(root / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr("labels.csv", bytes(archive.MAX_FILE_BYTES + 1))
    return ["folder", root / "bomb.zip"], "larger than"


def long_table(root):
    (root / "labels.csv").write_text(HEADER + "a.png,a\n" * labels.MAX_ROWS)
    return ["folder", root], "lines"


def endless_person(root):
    with h5py.File(root / "a.h5", "w") as file:
        rows = 1000 * hdf5.MAX_ROWS
        file.create_dataset("00002/pixels", (rows, 128, 128, 3), "u1", chunks=(1, 128, 128, 3))
        file.create_dataset("00002/labels", (rows, 8), "f4", chunks=(1, 8))
    return ["gazecapture", root / "a.h5"], "more than"


@pytest.mark.parametrize("make", [huge_image, zip_bomb, long_table, endless_person])
def test_input_past_a_limit_is_refused(make, tmp_path):
    (source := tmp_path / "source").mkdir()
    words, cause = make(source)
    limit = f"import resource; resource.setrlimit({resource.RLIMIT_DATA}, ({CAP}, {CAP}))"
    program = f"{limit}; from xunet.cli.main import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", program, "prepare", *words, f"--out={tmp_path / 'out'}"],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    [line] = done.stderr.splitlines()
    assert line.startswith("error: ")
    assert cause in line
    assert list(tmp_path.iterdir()) == [source]


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def test_a_checkpoint_cannot_run_code(command):
    with zipfile.ZipFile("trap.pt", "w") as file:
        file.writestr("trap/data.pkl", pickle.dumps({"vgg16.0.bias": Trap()}, 2))
    assert "not a plain" in command("import", "trap.pt", "--out=out", fails=True)
    assert not Path("ran").exists()
