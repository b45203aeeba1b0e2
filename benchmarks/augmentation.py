"""Whether augmentation pays, when only a narrow range of gaze is real (docs/augment.md).

EYES is the zip of Columbia's eye crops, and PORTRAITS a folder or zip of frontal portraits.
Running it again resumes.
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import xunet
from xunet.cli import runtime
from xunet.data import shards
from xunet.data.sources import folder, portraits
from xunet.data.sources.source import Source
from xunet.data.sources.steady import steadied
from xunet.estimator import Estimator
from xunet.geometry import degrees_between
from xunet.types import GAZE, HEAD, Example, Frames

NARROW = (0, 5)  # degrees of pitch and yaw, either way
WIDE = (15, 22)  # of the rendered eyes, and of the new images
SEEDS = range(3)
TEACHER = ["--config=estimator_small", "--config.model.width=12", "--config.train.steps=1500"]
TEACHER += ["--config.train.halve_every=500"]
REDIRECTOR = ["--config=eyes_layered", "--estimator=teacher"]
ESTIMATOR = ["--config=estimator_resnet18", "--config.train.steps=800"]
ESTIMATOR += ["--config.train.warmup_steps=50", "--config.train.halve_every=200"]
ESTIMATOR += ["--config.train.muon=True", "--config.train.learning_rate=2e-3"]
VARIETY = ["--config.train.glasses=0.3", "--config.train.distort=True"]
ROWS = {
    "the narrow range alone": ["--data=narrow", "--config.train.augment=False"],
    "with ordinary augmentation": ["--data=narrow"],
    "with that, drawn glasses and distortion": ["--data=narrow", *VARIETY],
    "with those and ours": ["--data=narrow", "--data=new", "--mix=1,7", *VARIETY],
}
YARDSTICKS = {  # one seed each
    "with rendered eyes in place of ours": [
        "--data=narrow",
        "--data=rendered",
        "--mix=1,7",
        *VARIETY,
    ],
    "the whole real range": ["--data=whole", *VARIETY],
}


def within(source: Source, reach: tuple[int, int]) -> Iterator[Example]:
    """The training people's images whose gaze lies within `reach`."""
    for example in source.examples:
        gaze = np.degrees(np.abs(example.frame.angles[GAZE])).round()
        if example.split == "train" and (gaze <= reach).all():
            yield example


def errors(estimator: Estimator, frames: Frames) -> tuple[float, float]:
    """The gaze error of the mean reading of each image and its mirror image, and of one alone."""
    read = estimator.read(frames.pixels)
    mirrored = estimator.read(frames.pixels[:, :, ::-1]) * (1, -1)
    both, one = (
        degrees_between(angles, np.degrees(frames.angles))[:, GAZE].mean()
        for angles in ((read + mirrored) / 2, read)
    )
    return both, one


def main() -> None:
    """Prints the gaze errors on the whole range."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("eyes", type=Path, metavar="EYES")
    parser.add_argument("portraits", type=Path, metavar="PORTRAITS")
    parser.add_argument("--out", type=Path, default=Path("runs/augmentation"))
    parser.add_argument("--split", default="test")
    args = parser.parse_args()
    runtime.configure()

    def run(*words: object, makes: str = "") -> None:
        if not (makes and (args.out / makes).exists()):
            program = [
                sys.executable,
                "-m",
                "xunet",
                *map(str, words),
                *[f"--out={makes}"] * bool(makes),
            ]
            subprocess.run(program, cwd=args.out, check=True, stdout=sys.stderr)

    narrow = within(folder.read(args.eyes, note=print), NARROW)
    real = sorted(narrow, key=lambda e: (e.subject, *e.frame.angles[HEAD]))
    for name, examples in (("narrow", real), ("steady", steadied(real, print))):
        if not (args.out / name).exists():
            shards.write(examples, args.out / name, kind="folder", crop="eye")
    if not (rendered := args.out / "rendered").exists():
        source = portraits.read(
            args.portraits, crop="eye", settings=24, frames=7, drawn_people=0, seed=0, note=print
        )
        shards.write(within(source, WIDE), rendered, kind="portraits", crop="eye")
    run("prepare", "folder", args.eyes.resolve(), "--crop=eye", makes="whole")
    allowed = "--data=rendered", "--data=steady", "--mix=2,1"
    run("train", *TEACHER, *allowed, "--workdir=teacher")
    run("train", *REDIRECTOR, *allowed, "--workdir=turner")
    run(
        "augment",
        "--checkpoint=./turner",
        "--data=narrow",
        "--count=32000",
        "--gaze-range={},{}".format(*WIDE),
        "--shorten=0.48,0.25,0.18",
        "--reframe=1.3,2.0",
        makes="new",
    )

    split = shards.Dataset(args.out / "whole").split(args.split)
    frames = split.read(range(len(split)))
    print("| Trained on | Gaze error | Each seed | One reading |\n|---|---|---|---|")
    for number, (name, flags) in enumerate((ROWS | YARDSTICKS).items()):
        found = []
        for seed in SEEDS if name in ROWS else SEEDS[:1]:
            workdir = f"estimator-{number}-{seed}"
            run("train", *ESTIMATOR, *flags, f"--config.seed={seed}", f"--workdir={workdir}")
            found.append(errors(xunet.load_estimator(args.out / workdir), frames))
        both, one = np.transpose(found)
        each = ", ".join(f"{error:.1f}" for error in both)
        print(f"| {name} | {both.mean():.2f}° | {each} | {one.mean():.2f}° |", flush=True)


if __name__ == "__main__":
    main()
