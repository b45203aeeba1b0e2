"""Scores the bundled checkpoints on real people whom they were not trained on (docs/models.md).

DATA and JUDGE are the Columbia eyes and their judge, as benchmarks/columbia.sh leaves them.
POINTING is a zip of Pointing'04 photos with a labels.csv.
"""

import argparse
import csv
import io
import warnings
import zipfile
from pathlib import Path

import numpy as np

import xunet
from xunet import geometry, images
from xunet.cli import runtime
from xunet.data.shards import Dataset
from xunet.faces import align
from xunet.faces.landmarks import Finder
from xunet.photo import Editor
from xunet.types import GAZE, HEAD, Angles, Pixels

AROUND_EYE = np.s_[:, 16:48, 6:58]


def error(a: Angles, b: Angles) -> str:
    """The mean angle between two lists of directions, all in degrees."""
    return f"{np.degrees(geometry.angular_error(np.radians(a), np.radians(b))).mean():.1f}°"


def gain(turn: Angles, real_turn: Angles, asked: Angles) -> str:
    """How far the results turn along what was asked, over how far the real targets do."""
    pitch, yaw = (turn * asked).sum(0) / (real_turn * asked).sum(0)
    return f"turns {pitch:.2f} of real pitch and {yaw:.2f} of real yaw"


def score_eyes(args: argparse.Namespace) -> None:
    """Every image with the head facing forward is turned to the gaze of another of that eye."""
    model, judge = xunet.load(args.eyes), xunet.load_estimator(args.judge)
    split, rng = Dataset(args.data).split(args.split), np.random.default_rng(0)
    rows = np.flatnonzero(~split.angles[:, HEAD].any(1))
    pixels, subjects = split.read(rows).pixels, split.subjects[rows]
    own = np.degrees(split.angles[rows, GAZE])
    others = (subjects[:, None] == subjects) & ~np.eye(len(rows), dtype=bool)
    target = np.array([rng.choice(np.flatnonzero(row)) for row in others])
    real = judge.read(pixels)[:, GAZE]
    print(f"eyes, {len(rows)} pairs. Doing nothing leaves {error(real, real[target])}.")
    for name, given in (("read by the model", None), ("given", own)):
        read = judge.read(model.redirect(pixels, own[target], source_gaze=given))[:, GAZE]
        turns = gain(read - real, real[target] - real, own[target] - own)
        same = np.float32(model.redirect(pixels, own, source_gaze=given)) - pixels
        psnr = np.mean(10 * np.log10(255**2 / (same[AROUND_EYE] ** 2).mean((1, 2, 3))))
        print(f"  Source gaze {name}: {error(read, real[target])}; {turns}; kept at {psnr:.1f} dB")


def score_face(args: argparse.Namespace) -> None:
    """Turns between a frontal photo and one at 15°, both ways, judged by the face's mesh."""
    model, finder, archive = xunet.load(args.face), Finder(), zipfile.ZipFile(args.pointing)

    def judged(pixels: Pixels) -> Angles:
        faces = finder.find(pixels)
        return np.degrees(align.head_angles(faces[0])) if faces else np.full(2, np.nan)

    photos = {}
    for row in csv.DictReader(archive.read("labels.csv").decode().splitlines()):
        head = float(row["head_pitch"]), float(row["head_yaw"])
        if np.hypot(*head) <= 15:
            photos[row["subject"], head] = images.read(io.BytesIO(archive.read(row["file"])))
    found = []
    for (subject, head), photo in photos.items():
        if any(head):
            ends = [(photo, head), (photos[subject, (0, 0)], (0, 0))]
            for (source, start), (target, end) in (ends, ends[::-1]):
                result = Editor(model, head=end, face=1, finder=finder).edit(source)
                found.append([*map(judged, (source, target, result)), np.subtract(end, start)])
    source, target, result, asked = np.stack([f for f in found if np.isfinite(f).all()], 1)
    print(
        f"face, {len(asked)} of {len(found)} pairs. Doing nothing leaves {error(source, target)}."
    )
    print(f"  Head: {error(result, target)}; {gain(result - source, target - source, asked)}")


def main() -> None:
    """Prints the scores."""
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "judge", "pointing"):
        parser.add_argument(name, type=Path, metavar=name.upper())
    parser.add_argument("--split", default="test", help="of DATA")
    parser.add_argument("--eyes", default="eyes", help="another checkpoint in its place")
    parser.add_argument("--face", default="face", help="another checkpoint in its place")
    args = parser.parse_args()
    runtime.configure()
    warnings.simplefilter("ignore")
    score_eyes(args)
    score_face(args)


if __name__ == "__main__":
    main()
