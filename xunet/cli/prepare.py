"""Convert a data set into the shards that training reads."""

import argparse
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from xunet.cli.flags import at_least
from xunet.errors import InputError
from xunet.types import CROP_SIZES, CROPS

if TYPE_CHECKING:
    from xunet.data.sources.source import Source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares a subcommand for each kind of data, with its own flags."""
    kinds = parser.add_subparsers(dest="kind", metavar="KIND", required=True)

    for name, meaning, file in (
        ("gazecapture", "GazeCapture, with the official split", "GazeCapture.h5"),
        ("mpii", "MPIIFaceGaze, all as test data", "MPIIGaze.h5"),
    ):
        kind = kinds.add_parser(name, help=meaning)
        add = kind.add_argument
        add("source", type=Path, metavar="SOURCE", help=f"ST-ED's {file}, or the raw folder")
        add("--supplementary", type=Path, metavar="FILE", help="FAZE's poses for the raw folder")
        add("--crop", choices=("face", "ffhq"), default="face", help="ffhq needs the raw folder")
        kind.set_defaults(read_source=_gazecapture)

    xgaze = kinds.add_parser("xgaze", help="ETH-XGaze's or GazeNeRF's HDF5 files")
    xgaze.add_argument("source", type=Path, metavar="SOURCE", help="one file, or their folder")
    xgaze.set_defaults(read_source=_xgaze, crop="face")

    columbia = kinds.add_parser("columbia", help="Columbia's photographs, labelled by their names")
    columbia.add_argument("source", type=Path, metavar="SOURCE", help="a folder or a zip")
    columbia.add_argument("--crop", choices=CROP_SIZES, default="face", help="default: face")
    columbia.set_defaults(read_source=_columbia)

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
    drawn.add_argument("--subjects", type=at_least(1), metavar="N", help="how many people")
    drawn.add_argument("--frames", type=at_least(1), metavar="N", help="how many images of each")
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
        portraits.add_argument(flag, type=at_least(least), default=default, metavar="N", help=text)
    portraits.add_argument(
        "--relight", action="store_true", help="give each face its own light and background"
    )
    portraits.set_defaults(read_source=_portraits)

    for kind in (drawn, portraits):
        kind.add_argument("--seed", type=at_least(0), default=0, help="default: 0")
    for kind in kinds.choices.values():
        kind.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder")
        kind.add_argument(
            "--deca",
            nargs="?",
            const="",
            metavar="DIR",
            help="store this encoder's code of each face",
        )


def run(args: argparse.Namespace) -> None:
    """Writes the shards, and says what they hold."""
    from xunet import files
    from xunet.data import shards, summary

    files.require_unused(args.out)  # before the source is checked, which can take a while
    notes: list[str] = []
    examples, total = args.read_source(args, notes)
    coder = ""
    if args.deca is not None:
        from xunet.methods import outside

        if args.crop == "eye":
            raise InputError("DECA reads faces, not eyes. Leave --deca out.")
        stored = outside.require(outside.DECA, args.deca)
        examples, coder = outside.with_codes(examples, stored), stored.card.checksum
    shards.write(examples, args.out, kind=args.kind, crop=args.crop, total=total, coder=coder)
    for note in notes:
        print(f"note: {note}")
    print(summary.describe(shards.Dataset(args.out)))
    print(f"Wrote {args.out}. To see the labels: xunet inspect {shlex.quote(str(args.out))}")


def _gazecapture(args: argparse.Namespace, notes: list[str]) -> Source:
    from xunet.data.sources import faze, gazecapture

    if args.source.is_dir():
        return faze.read(args.source, args.supplementary, args.kind, args.crop, note=notes.append)
    if args.supplementary or args.crop != "face":
        raise InputError(
            f"--supplementary and --crop need the raw folder, which {args.source} is not."
        )
    return gazecapture.read(args.source, args.kind, note=notes.append)


def _xgaze(args: argparse.Namespace, notes: list[str]) -> Source:
    from xunet.data.sources import xgaze

    return xgaze.read(args.source, note=notes.append)


def _columbia(args: argparse.Namespace, notes: list[str]) -> Source:
    from xunet.data.sources import columbia
    from xunet.data.sources.aligner import Aligner

    return columbia.read(args.source, Aligner(args.crop, None, False), note=notes.append)


def _folder(args: argparse.Namespace, notes: list[str]) -> Source:
    from xunet.data.sources import folder
    from xunet.data.sources.aligner import Aligner

    if args.align and (args.crop == "custom" or args.steady):
        raise InputError("--align needs --crop=face, eye or ffhq, and no --steady.")
    if args.read_head and not args.align:
        raise InputError("--read-head works on whole photos. Add --align, or leave it out.")
    if args.steady and args.crop != "eye":
        raise InputError("--steady works on eye crops. Add --crop=eye, or leave it out.")
    aligner = Aligner(args.crop, args.size, args.read_head) if args.align else None
    options = {name: getattr(args, name) for name in ("size", "units", "steady")}
    return folder.read(args.source, aligner=aligner, note=notes.append, **options)


def _portraits(args: argparse.Namespace, notes: list[str]) -> Source:
    from xunet.data.sources import portraits

    names = ("crop", "settings", "frames", "seed", "relight")
    options = {name: getattr(args, name) for name in names}
    return portraits.read(args.source, drawn_people=args.drawn, note=notes.append, **options)


def _drawn(args: argparse.Namespace, notes: list[str]) -> Source:
    from xunet.data.sources import drawn
    from xunet.data.sources.source import Source

    subjects = drawn.SUBJECTS if args.subjects is None else args.subjects
    frames = drawn.FRAMES if args.frames is None else args.frames
    return Source(drawn.examples(subjects, frames, args.seed), subjects * frames)
