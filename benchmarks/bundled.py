"""Scores the bundled checkpoints on real people whom they were not trained on (docs/models.md).

DATA and JUDGE are the Columbia eyes and their judge, as benchmarks/columbia.sh leaves them.
POINTING is a zip of Pointing'04 photos with a labels.csv, and PHOTOS a folder of frontal JPEGs.
"""

import argparse
import csv
import io
import warnings
import zipfile
from pathlib import Path

import cv2
import numpy as np

import xunet
from xunet import geometry, images
from xunet.cli import runtime
from xunet.data.shards import Dataset, Split
from xunet.estimator import Estimator
from xunet.faces import align
from xunet.faces.landmarks import Finder
from xunet.photo import Editor
from xunet.redirector import Redirector
from xunet.types import GAZE, HEAD, Angles, Pixels

AROUND_EYE = np.s_[:, 16:48, 6:58]
AHEAD = np.zeros(2)
COMPASS = {"up": (10, 0), "down": (-10, 0), "left": (0, 15), "right": (0, -15)}
EYE_IN_FACE = 37  # pixels of a face crop that an eye crop covers


def error(a: Angles, b: Angles) -> str:
    """The mean angle between two lists of directions, all in degrees."""
    return f"{geometry.degrees_between(a, b).mean():.1f}°"


def gain(turn: Angles, real_turn: Angles, asked: Angles) -> str:
    """How far the results turn along what was asked, over how far the real targets do."""
    pitch, yaw = (turn * asked).sum(0) / (real_turn * asked).sum(0)
    return f"turns {pitch:.2f} of real pitch and {yaw:.2f} of real yaw"


class Pairs:
    """Columbia's eyes with the head facing forward, each with another gaze of that eye."""

    def __init__(self, split: Split) -> None:
        rows, rng = np.flatnonzero(~split.angles[:, HEAD].any(1)), np.random.default_rng(0)
        self.pixels, subjects = split.read(rows).pixels, split.subjects[rows]
        self.own = np.degrees(split.angles[rows, GAZE])
        self.sides = [int(split.subject_names[number].endswith("R")) for number in subjects]
        others = (subjects[:, None] == subjects) & ~np.eye(len(rows), dtype=bool)
        self.target = np.array([rng.choice(np.flatnonzero(row)) for row in others])
        self.wanted = self.own[self.target]

    def score(self, read: Angles, real: Angles) -> str:
        """Of the results, given the judge's readings of them and of the sources."""
        turns = gain(read - real, real[self.target] - real, self.wanted - self.own)
        return f"{error(real, real[self.target])} to {error(read, real[self.target])}; {turns}"


def score_eyes(model: Redirector, pairs: Pairs, judge: Estimator) -> None:
    """Turns each eye to the other gaze, and then asks for the one that it has."""
    pixels, real = pairs.pixels, judge.read(pairs.pixels)[:, GAZE]
    print(f"eyes, {len(pixels)} pairs:")
    for name, given in (("read by the model", None), ("given", pairs.own)):
        read = judge.read(model.redirect(pixels, pairs.wanted, source_gaze=given))[:, GAZE]
        same = np.float32(model.redirect(pixels, pairs.own, source_gaze=given)) - pixels
        psnr = np.mean(10 * np.log10(255**2 / (same[AROUND_EYE] ** 2).mean((1, 2, 3))))
        print(f"  Source gaze {name}: {pairs.score(read, real)}; kept at {psnr:.1f} dB")


def score_grafts(model: Redirector, pairs: Pairs, judge: Judge, photo: Pixels) -> None:
    """We have no whole faces of known gaze, so each real eye is set into one frontal face."""
    [face] = judge.finder.find(photo)
    size, crop = model.image_size, align.face_frame(face, model.image_size)
    host = align.cut(photo, crop, size)
    frames = [
        m @ np.vstack([align.inverse(crop), (0, 0, 1)]) for m in align.frames(face, "eye", 64)
    ]
    border = np.pad(np.ones((60, 60), np.float32), 2)

    def grafted(eye: Pixels) -> Pixels:
        whole = host * np.median(eye, (0, 1)) / np.median(align.cut(host, frames[0], 64), (0, 1))
        for back in map(align.inverse, frames):
            mask = align.cut(border, back, size)[..., None]
            whole += mask * (align.cut(eye, back, size) - whole)
        return whole.clip(0, 255)

    def read(faces: Pixels) -> Angles:
        eyes = [align.cut(x, frames[side], 64) for x, side in zip(faces, pairs.sides, strict=True)]
        return judge.eyes.read(np.array(eyes))[:, GAZE]

    faces = np.uint8(list(map(grafted, pairs.pixels)))
    turned = model.redirect(faces, pairs.wanted, source_gaze=pairs.own, source_head=AHEAD)
    print(f"face, on the same eyes set into a face: {pairs.score(read(turned), read(faces))}")


class Judge:
    """Reads whole photos: the gaze by the estimator of eyes, and the head by the face's mesh."""

    def __init__(self, path: Path) -> None:
        self.eyes, self.finder = xunet.load_estimator(path), Finder()

    def __call__(self, pixels: Pixels) -> Angles:
        if not (faces := self.finder.find(pixels)):
            raise SystemExit("The judge finds no face in a picture.")
        crops = align.crops(pixels, faces[0], "eye", self.eyes.card.image_size)
        gaze = self.eyes.read(np.array(crops))[:, GAZE].mean(0)
        return np.array([gaze, np.degrees(align.head_angles(faces[0]))])


def score_pointing(args: argparse.Namespace, judge: Judge) -> None:
    """Turns between the frontal photo of each sitting and those at 15° and 30° on one axis."""
    face, eyes = args.face, args.eyes
    archive, photos = zipfile.ZipFile(args.pointing), {}
    for row in csv.DictReader(archive.read("labels.csv").decode().splitlines()):
        marker = float(row["head_pitch"]), float(row["head_yaw"])
        if row["split"] == "test" and not all(marker):
            photos[row["subject"], marker] = images.read(io.BytesIO(archive.read(row["file"])))

    def edited(model: Redirector, photo: Pixels, **request: Angles) -> Angles:
        return judge(Editor(model, face=1, finder=judge.finder, **request).edit(photo))

    for size in (15, 30):
        rows = []
        for (subject, marker), away in photos.items():
            if np.hypot(*marker) == size:
                frontal = photos[subject, (0, 0)]
                start, end = judge(away), judge(frontal)
                back = edited(face, away, head=AHEAD, gaze=AHEAD)
                out = edited(face, frontal, head=start[HEAD])
                rows.append([start, end, back, out, edited(eyes, away), np.tile(marker, (2, 1))])
        start, end, back, out, glance, asked = np.stack(rows, 1).transpose(0, 2, 1, 3)
        ahead = np.zeros_like(start[HEAD])
        print(f"{len(rows)} photos at {size}°, turned to the camera. Before, after, a real one:")
        for name, index, results in (
            ("face, head", HEAD, back),
            ("face, gaze", GAZE, back),
            ("eyes, gaze", GAZE, glance),
        ):
            print(f"  {name}:", *(error(x[index], ahead) for x in (start, results, end)))
        print(
            f"  Turned away, the head {gain((out - end)[HEAD], (start - end)[HEAD], asked[HEAD])}"
        )


def score_face_gaze(args: argparse.Namespace, pairs: Pairs, judge: Judge) -> None:
    """Frontal photos are turned across Columbia's range, and compared with its real turns."""
    small = images.resize(pairs.pixels, EYE_IN_FACE)
    real = judge.eyes.read(
        np.array([cv2.resize(x, (64, 64), None, 0, 0, cv2.INTER_CUBIC) for x in small])
    )
    slope = (real[:, GAZE] * pairs.own).sum(0) / (pairs.own**2).sum(0)
    photos = [images.read(path) for path in sorted(args.photos.glob("*.jpg"))]
    print(f"{len(photos)} photos, turned 10° in pitch and 15° in yaw. The share of a real turn:")
    for name, model, head in (("face", args.face, AHEAD), ("eyes", args.eyes, None)):
        read = np.array(
            [
                [
                    judge(Editor(model, head=head, gaze=gaze, finder=judge.finder).edit(photo))[
                        GAZE
                    ]
                    for photo in photos
                ]
                for gaze in (AHEAD, *COMPASS.values())
            ]
        ).mean(1)
        shares = (
            f"{way} {(end - read[0]) @ gaze / (slope * gaze @ gaze):.2f}"
            for (way, gaze), end in zip(COMPASS.items(), read[1:], strict=True)
        )
        print(f"  {name}: {', '.join(shares)}. A level gaze reads {read[0, 0]:.1f}° of pitch.")


def main() -> None:
    """Prints the scores."""
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "judge", "pointing", "photos"):
        parser.add_argument(name, type=Path, metavar=name.upper())
    parser.add_argument("--split", default="test", help="of DATA")
    parser.add_argument("--eyes", default="eyes", help="another checkpoint in its place")
    parser.add_argument("--face", default="face", help="another checkpoint in its place")
    args = parser.parse_args()
    runtime.configure()
    warnings.simplefilter("ignore")
    args.face, args.eyes = xunet.load(args.face), xunet.load(args.eyes)
    judge, pairs = Judge(args.judge), Pairs(Dataset(args.data).split(args.split))
    score_eyes(args.eyes, pairs, judge.eyes)
    score_grafts(args.face, pairs, judge, images.read(min(args.photos.glob("*.jpg"))))
    score_face_gaze(args, pairs, judge)
    score_pointing(args, judge)


if __name__ == "__main__":
    main()
