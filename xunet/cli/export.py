"""Write a run's averaged weights as a self-describing checkpoint for inference."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags."""
    parser.add_argument("workdir", type=Path, help="the work directory of xunet train")
    parser.add_argument("--out", required=True, type=Path, help="a new folder")


def run(args: argparse.Namespace) -> None:
    """Exports the newest checkpoint."""
    import xunet

    # As a string, a bundled name would win over the user's own folder of that name.
    card = xunet.export(args.workdir if args.workdir.exists() else str(args.workdir), args.out)
    print(f"Exported step {card.step} of {args.workdir} to {args.out}")
