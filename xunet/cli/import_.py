"""Turn one of ST-ED's PyTorch estimators into an export."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags."""
    parser.add_argument("file", type=Path, help="the VGG-16 or ResNet-50 checkpoint")
    parser.add_argument("--out", required=True, type=Path, help="a new folder")


def run(args: argparse.Namespace) -> None:
    """Recognises the network by its keys."""
    from xunet import registry

    card = registry.import_checkpoint(args.file, args.out)
    print(f"Imported the {card.config['model']['network']} estimator to {args.out}")
