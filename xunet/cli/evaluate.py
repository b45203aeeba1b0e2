"""Measure a model's redirection error and image quality on pairs of real images.

Run the same command again to resume it, or with more values of --w to add rows.
"""

import argparse
import sys
from pathlib import Path

from xunet.cli import flags
from xunet.files import require_apart
from xunet.types import SPLITS


def _pairs(text: str) -> int | None:
    if text == "all":
        return None
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"give a whole number from 1, or all, not {text!r}")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags."""
    add = parser.add_argument
    add("--checkpoint", required=True, help="a work directory, an export or a bundled name")
    add("--data", required=True, type=Path, help="a folder from xunet prepare")
    add("--estimator", required=True, type=Path, help="one that did not supervise the model")
    add("--out", required=True, type=Path, help="a new folder, or one to resume")
    add("--split", choices=SPLITS, default="test", help="(default: test)")
    add("--pairs", type=_pairs, default=2000, metavar="N|all", help="how many (default: 2000)")
    add(
        "--leakage-pairs",
        type=int,
        default=256,
        metavar="N",
        help="measure leakage on the first N pairs; 0 skips it (default: 256)",
    )
    add("--arcface", nargs="?", const="", metavar="DIR", help="also measure identity, with this")
    add("--correct", action="store_true", help="turn each image to its own angles (ReDirTrans-GAN)")
    flags.add_sampling_arguments(parser)


def run(args: argparse.Namespace) -> None:
    """Evaluates, and prints the tables."""
    from xunet import registry
    from xunet.data.shards import Dataset
    from xunet.evaluation.metrics import Identity
    from xunet.evaluation.protocol import Names, Protocol
    from xunet.evaluation.run import evaluate
    from xunet.evaluation.tables import markdown
    from xunet.methods import outside

    protocol = Protocol(args.split, args.pairs, args.leakage_pairs, args.seed, args.correct)
    checkpoint = registry.locate(args.checkpoint)
    require_apart(args.out, checkpoint, args.estimator, args.data)
    data, estimator = Dataset(args.data), registry.load_estimator(args.estimator)
    model = registry.load(checkpoint)
    samplings = [model.sampling(w=w, **flags.sampling_options(args)) for w in args.w]
    names = Names(str(checkpoint), str(args.estimator), str(args.data))
    identity = None
    if args.arcface is not None:
        identity = Identity(*outside.require(outside.ARCFACE, args.arcface), data.crop)
    print(
        markdown(evaluate(model, estimator, data, args.out, protocol, samplings, names, identity))
    )
    print(f"Wrote the tables, a sheet and a plot to {args.out}", file=sys.stderr)
