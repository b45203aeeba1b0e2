"""Write a run's averaged weights as a self-describing checkpoint for inference."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags."""
    parser.add_argument("workdir", help="the work directory of xunet train")
    parser.add_argument("--out", required=True, type=Path, help="a new folder")


def run(args: argparse.Namespace) -> None:
    """Exports the newest checkpoint."""
    import xunet
    from xunet.card import FILE_NAME

    # As a string, a bundled name would win over the user's own run of that name.
    own = Path(args.workdir)
    card = xunet.export(own if (own / FILE_NAME).exists() else args.workdir, args.out)
    print(f"Exported step {card.step} of {args.workdir} to {args.out}")
