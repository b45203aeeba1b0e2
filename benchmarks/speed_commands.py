"""Preparing, the input pipeline, and each command from its start to its end."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
from speed_rows import Row, command, twice, warm

from xunet.data import pairs
from xunet.data.render.camera import Camera
from xunet.data.shards import Dataset, write
from xunet.data.sources import drawn

COUNTS = (10_000, 100_000)
PERSON = 1_000  # images


def preparing(scratch: Path) -> Iterator[Row]:
    """ST-ED's file, in which every person is a link to one set of noisy drawn faces."""
    rng, faces = np.random.default_rng(0), [example.frame for example in drawn.examples(10, 2)]
    noisy = [Camera(rng, 128)(face.pixels) for face in faces * (PERSON // len(faces))]
    for count in COUNTS:
        with h5py.File(scratch / f"{count}.h5", "w") as file:
            first = file.create_group("10000")
            first.create_dataset("pixels", data=noisy, chunks=(1, 128, 128, 3), compression="lzf")
            first["labels"] = rng.uniform(-0.3, 0.3, (PERSON, 8))
            file.update({str(10_000 + number): first for number in range(1, count // PERSON)})
        seconds, memory = command(
            ["prepare", "gazecapture", f"{count}.h5", f"--out={count}"], scratch
        )
        yield Row(
            f"`prepare gazecapture`, {count:,} images", f"{count / seconds:,.0f} images/s", memory
        )


def pipeline(scratch: Path) -> Iterator[Row]:
    """Equalised pairs of 128 px, from what `preparing` wrote."""
    for count in COUNTS:
        split = Dataset(scratch / str(count)).split("train")
        batches = pairs.stream_pairs(split, image_size=128, equalise=True, batch_size=64, seed=0)
        seconds = warm(lambda batches=batches: sum(1 for _ in itertools.islice(batches, 100)))
        yield Row(f"the input pipeline, on {count:,} images", f"{6400 / seconds:,.0f} pairs/s")


def starts(scratch: Path) -> Iterator[Row]:
    """Small jobs, which show the cost of starting, and a large one."""
    command(["prepare", "drawn", "--subjects=100", "--out=faces"], scratch)
    data, quiet = "--data=faces", "--config.train.sheet_every=0"
    train = ["train", data, "--config=demo", "--config.train.steps=10", quiet, "--workdir=run{}"]
    yield twice("`train`, 10 steps of `demo`", train, scratch)
    yield twice("`sample --w=4`", ["sample", "--w=4"], scratch)
    judge = ["--config=estimator_small", "--config.model.width=8", "--config.train.steps=600"]
    command(["train", data, *judge, "--workdir=judge"], scratch)
    evaluate = ["evaluate", data, "--checkpoint=face", "--estimator=judge", "--split=train"]
    evaluate += ["--pairs=64", "--leakage-pairs=0", "--out=results{}"]
    yield twice("`evaluate`, 64 pairs with `face`", evaluate, scratch)

    eyes = (
        example._replace(frame=example.frame._replace(pixels=example.frame.pixels[8:72, :64]))
        for example in drawn.examples(20)
    )
    write(eyes, scratch / "eyes", kind="drawn", crop="eye")
    for count in (500, 5_000):
        words = [
            "augment",
            "--checkpoint=eyes",
            "--data=eyes",
            f"--count={count}",
            f"--out=new{count}",
        ]
        seconds, memory = command([*words, "--targets=range"], scratch)
        yield Row(
            f"`augment`, {count:,} images with `eyes`", f"{count / seconds:.0f} images/s", memory
        )
