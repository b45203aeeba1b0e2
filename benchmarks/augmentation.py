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
from xunet.data.sources import folder
from xunet.data.sources.steady import steadied
from xunet.geometry import degrees_between
from xunet.types import GAZE, Example

NARROW = (0, 5)  # degrees of pitch and yaw, either way
SEEDS = range(3)
TEACHER = ["--config=estimator_small", "--config.model.width=12", "--config.train.steps=1500"]
TEACHER += ["--config.train.halve_every=500"]
REDIRECTOR = ["--config=eyes", "--config.loss.gaze=0", "--estimator=teacher"]
FIRST = ["--config.train.steps=9000", "--config.train.halve_every=2000"]
SHARPER = ["--start-from=turner", "--config.loss.late_erasure=1.5", "--config.train.steps=2000"]
SHARPER += ["--config.train.halve_every=700", "--config.train.learning_rate=8e-4"]
ESTIMATOR = ["--config=estimator_resnet18", "--config.train.steps=800"]
ESTIMATOR += ["--config.train.warmup_steps=50", "--config.train.halve_every=200"]
ROWS = {
    "the narrow range alone": ["--data=narrow", "--config.train.augment=False"],
    "with ordinary augmentation": ["--data=narrow"],
    "with that and ours": ["--data=narrow", "--data=new", "--mix=1,7"],
}


def narrow(eyes: Path) -> Iterator[Example]:
    """The training people's images within the narrow range."""
    for example in folder.read(eyes, note=print).examples:
        gaze = np.degrees(np.abs(example.frame.angles[GAZE])).round()
        if example.split == "train" and (gaze <= NARROW).all():
            yield example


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

    real = sorted(narrow(args.eyes), key=lambda e: (e.subject, *e.frame.angles[1]))
    for name, examples in (("narrow", real), ("steady", steadied(real, print))):
        if not (args.out / name).exists():
            shards.write(examples, args.out / name, kind="folder", crop="eye")
    run("prepare", "folder", args.eyes.resolve(), "--crop=eye", makes="whole")
    rendering = "--crop=eye", "--settings=24", "--frames=4"
    run("prepare", "portraits", args.portraits.resolve(), *rendering, makes="rendered")
    allowed = "--data=rendered", "--data=steady", "--mix=1,1"
    run("train", *TEACHER, *allowed, "--workdir=teacher")
    run("train", *REDIRECTOR, *FIRST, *allowed, "--workdir=turner")
    run("train", *REDIRECTOR, *SHARPER, *allowed, "--workdir=sharper")
    run(
        "augment",
        "--checkpoint=./sharper",
        "--data=narrow",
        "--count=32000",
        "--gaze-range=14,20",
        "--overshoot=-0.35,0",
        makes="new",
    )

    split = shards.Dataset(args.out / "whole").split(args.split)
    frames = split.read(range(len(split)))
    print("| Trained on | Gaze error | Each seed |\n|---|---|---|")
    for number, (name, flags) in enumerate(ROWS.items()):
        errors = []
        for seed in SEEDS:
            workdir = f"estimator-{number}-{seed}"
            run("train", *ESTIMATOR, *flags, f"--config.seed={seed}", f"--workdir={workdir}")
            read = xunet.load_estimator(args.out / workdir).read(frames.pixels)
            errors.append(degrees_between(read, np.degrees(frames.angles))[:, GAZE].mean())
        each = ", ".join(f"{error:.1f}" for error in errors)
        print(f"| {name} | {np.mean(errors):.1f}° | {each} |", flush=True)


if __name__ == "__main__":
    main()
