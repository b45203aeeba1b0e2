"""Convert a data set into the shards that training reads."""

import argparse
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from xunet.errors import InputError
from xunet.types import CROPS

if TYPE_CHECKING:
    from xunet.data.sources.source import Source


def _at_least(least: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"{text} is too small. Give at least {least}")
        return int(text)

    return count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares a subcommand for each kind of data, with its own flags."""
    kinds = parser.add_subparsers(dest="kind", metavar="KIND", required=True)

    gazecapture = kinds.add_parser("gazecapture", help="ST-ED's HDF5 file, with the official split")
    gazecapture.add_argument("source", type=Path, metavar="SOURCE", help="GazeCapture.h5")
    gazecapture.set_defaults(read_source=_gazecapture, crop="face")

    folder = kinds.add_parser("folder", help="your own images, with a labels.csv")
    folder.add_argument("source", type=Path, metavar="SOURCE", help="a folder, a zip or the table")
    folder.add_argument(
        "--crop",
        choices=CROPS,
        default="custom",
        help="how the images are framed (default: custom)",
    )
    folder.add_argument("--size", type=int, metavar="N", help="scale every image to N x N pixels")
    folder.add_argument(
        "--units", choices=("degrees", "radians"), help="of all the angles (default: degrees)"
    )
    folder.add_argument(
        "--steady", action="store_true", help="register the eye crops of each head pose"
    )
    folder.add_argument(
        "--align", action="store_true", help="find the face in whole photos, and cut --crop from it"
    )
    folder.add_argument(
        "--read-head",
        action="store_true",
        help="with --align, fill blank head angles from the face",
    )
    folder.set_defaults(read_source=_folder)

    drawn = kinds.add_parser("drawn", help="faces that xunet draws itself, with exact labels")
    drawn.add_argument("--subjects", type=_at_least(1), metavar="N", help="how many people")
    drawn.add_argument("--frames", type=_at_least(1), metavar="N", help="how many images of each")
    drawn.set_defaults(read_source=_drawn, crop="face")

    portraits = kinds.add_parser("portraits", help="labelled crops rendered from frontal portraits")
    portraits.add_argument("source", type=Path, metavar="SOURCE", help="a folder or a zip")
    portraits.add_argument("--crop", choices=("face", "eye"), default="face", help="default: face")
    for flag, least, default, meaning in (
        ("--settings", 1, 16, "variations of each portrait"),
        ("--frames", 2, 6, "images of each variation"),
        ("--drawn", 0, 0, "drawn people to add"),
    ):
        text = f"{meaning} (default: {default})"
        portraits.add_argument(flag, type=_at_least(least), default=default, metavar="N", help=text)
    portraits.add_argument(
        "--relight", action="store_true", help="give each face its own light and background"
    )
    portraits.set_defaults(read_source=_portraits)

    for kind in (drawn, portraits):
        kind.add_argument("--seed", type=_at_least(0), default=0, help="default: 0")
    for kind in kinds.choices.values():
        kind.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder")


def run(args: argparse.Namespace) -> None:
    """Writes the shards, and says what they hold."""
    from xunet import files
    from xunet.data import shards, summary

    files.require_unused(args.out)  # before the source is checked, which can take a while
    notes: list[str] = []
    examples, total = args.read_source(args, notes)
    shards.write(examples, args.out, kind=args.kind, crop=args.crop, total=total)
    for note in notes:
        print(f"note: {note}")
    print(summary.describe(shards.Dataset(args.out)))
    print(f"Wrote {args.out}. To see the labels: xunet inspect {shlex.quote(str(args.out))}")


def _gazecapture(args: argparse.Namespace, notes: list[str]) -> "Source":
    from xunet.data.sources import gazecapture

    return gazecapture.read(args.source, note=notes.append)


def _folder(args: argparse.Namespace, notes: list[str]) -> "Source":
    from xunet.data.sources import folder
    from xunet.data.sources.aligner import Aligner

    if args.align and (args.crop == "custom" or args.steady):
        raise InputError("--align needs --crop=face or --crop=eye, and no --steady.")
    if args.read_head and not args.align:
        raise InputError("--read-head works on whole photos. Add --align, or leave it out.")
    if args.steady and args.crop != "eye":
        raise InputError("--steady works on eye crops. Add --crop=eye, or leave it out.")
    aligner = Aligner(args.crop, args.size, args.read_head) if args.align else None
    options = {name: getattr(args, name) for name in ("size", "units", "steady")}
    return folder.read(args.source, aligner=aligner, note=notes.append, **options)


def _portraits(args: argparse.Namespace, notes: list[str]) -> "Source":
    from xunet.data.sources import portraits

    names = ("crop", "settings", "frames", "seed", "relight")
    options = {name: getattr(args, name) for name in names}
    return portraits.read(args.source, drawn_people=args.drawn, note=notes.append, **options)


def _drawn(args: argparse.Namespace, notes: list[str]) -> "Source":
    from xunet.data.sources import drawn
    from xunet.data.sources.source import Source

    subjects = drawn.SUBJECTS if args.subjects is None else args.subjects
    frames = drawn.FRAMES if args.frames is None else args.frames
    return Source(drawn.examples(subjects, frames, args.seed), subjects * frames)
