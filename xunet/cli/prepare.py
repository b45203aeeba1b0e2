"""Convert a data set into the shards that training reads."""

import argparse
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from xunet.errors import InputError
from xunet.types import CROPS

if TYPE_CHECKING:
    from xunet.data.sources.source import Source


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
    folder.set_defaults(read_source=_folder)

    drawn = kinds.add_parser("drawn", help="faces that xunet draws itself, with exact labels")
    drawn.add_argument("--subjects", type=int, metavar="N", help="how many people")
    drawn.add_argument("--frames", type=int, metavar="N", help="how many images of each")
    drawn.add_argument("--seed", type=int, default=0, help="chooses the people (default: 0)")
    drawn.set_defaults(read_source=_drawn, crop="face")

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

    return folder.read(args.source, size=args.size, units=args.units, note=notes.append)


def _drawn(args: argparse.Namespace, notes: list[str]) -> "Source":
    from xunet.data.sources import drawn
    from xunet.data.sources.source import Source

    subjects = drawn.SUBJECTS if args.subjects is None else args.subjects
    frames = drawn.FRAMES if args.frames is None else args.frames
    for flag, value, least in (
        ("subjects", subjects, 1),
        ("frames", frames, 1),
        ("seed", args.seed, 0),
    ):
        if value < least:
            raise InputError(f"--{flag}={value} is too small. Give at least {least}.")
    return Source(drawn.examples(subjects, frames, args.seed), subjects * frames)
