"""Turn a PyTorch checkpoint of ST-ED, its estimators, DECA, e4e or ArcFace into an export."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags."""
    parser.add_argument("file", type=Path, help="the checkpoint")
    parser.add_argument("--out", required=True, type=Path, help="a new folder")


def run(args: argparse.Namespace) -> None:
    """Recognises the network by its keys."""
    from xunet import registry

    card = registry.import_checkpoint(args.file, args.out)
    network = card.config.get("model", {}).get("network")
    print(f"Imported the {f'{network} estimator' if network else card.method} to {args.out}")
