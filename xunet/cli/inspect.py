"""Show the counts and angles of prepared data, and draw its labels on a sheet."""

import argparse
import sys
from pathlib import Path

from xunet.files import require_apart


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the flags."""
    parser.add_argument("data", type=Path, metavar="DIR", help="a folder made by `xunet prepare`")
    parser.add_argument(
        "--out", type=Path, default=Path("inspect.png"), help="the sheet (default: %(default)s)"
    )


def run(args: argparse.Namespace) -> None:
    """Prints the summary. The sheet's path goes to stderr, so stdout depends on the data alone."""
    from xunet import images
    from xunet.data import shards, summary

    dataset = shards.Dataset(args.data)
    require_apart(args.out, args.data)
    images.write(args.out, summary.contact_sheet(dataset))
    print(summary.describe(dataset), flush=True)
    print(f"Wrote {args.out}, with gaze in red and head in blue.", file=sys.stderr)
