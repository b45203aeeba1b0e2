"""Make new labelled images by turning those of a training split.

Run the same command again to resume it.
"""

import argparse
from pathlib import Path

from xunet.cli import flags
from xunet.errors import InputError
from xunet.files import require_apart
from xunet.types import DIRECTIONS

TOLERANCE = 6.0
MOST_IMAGES = 100_000_000
MOST_REFRAME = 8
LABELS = {
    "requested": "as requested, and not verified",
    "verified": "verified by the estimator",
    "shortened": "further out than the pictures show, as --shorten asks",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags."""
    add = parser.add_argument
    add("--checkpoint", required=True, help="eyes, face, an export or a work directory")
    add("--data", required=True, type=Path, help="a folder from xunet prepare")
    add("--count", required=True, type=flags.at_least(1), metavar="N", help="how many images")
    add("--out", required=True, type=Path, help="a new folder, or a new file for hdf5")
    add("--format", choices=("shards", "folder", "hdf5"), help="default: shards, or hdf5 for *.h5")
    add("--turn", choices=DIRECTIONS, help="only this direction (default: all that it controls)")
    add(
        "--targets",
        choices=("data", "range"),
        help="follow the data's angles (the default), or fill the range evenly",
    )
    for name in DIRECTIONS:
        add(
            f"--{name}-range",
            type=flags.pitch_yaw,
            metavar="PITCH,YAW",
            help="fill ± these degrees, instead of the whole trained range",
        )
    add(
        "--shorten",
        type=flags.numbers,
        metavar="UP,DOWN,SIDEWAYS",
        help="draws each turn of the eye short of its label by these shares, such as 0.5,0.3,0.2",
    )
    add(
        "--reframe",
        type=flags.numbers,
        metavar="UP,DOWN",
        help="moves each crop after its eye by these pixels per 10 degrees, such as 1.3,2.0",
    )
    add("--estimator", type=Path, help="keeps only the images whose angles it confirms")
    add("--tolerance", type=float, metavar="DEGREES", help=f"its allowed error ({TOLERANCE:g})")
    flags.add_sampling_arguments(parser)


def _check(args: argparse.Namespace) -> None:
    if args.count > MOST_IMAGES:
        raise InputError(f"--count is over {MOST_IMAGES:,}. Make them in parts, by --seed.")
    if len(args.w) > 1 or args.seed < 0:
        raise InputError("Give one value of --w, and a --seed of 0 or more.")
    if args.tolerance is not None and not (args.estimator and args.tolerance > 0):
        raise InputError("--tolerance must be above 0, and needs --estimator.")
    if args.shorten and not (len(args.shorten) == 3 and all(0 <= s < 1 for s in args.shorten)):
        raise InputError("--shorten takes UP,DOWN,SIDEWAYS, each at least 0 and below 1.")
    if args.reframe and not (
        len(args.reframe) == 2 and all(0 <= pixels <= MOST_REFRAME for pixels in args.reframe)
    ):
        raise InputError(f"--reframe takes UP,DOWN, each from 0 to {MOST_REFRAME} pixels.")
    if args.shorten and args.estimator:
        raise InputError("An estimator cannot verify what --shorten leaves undrawn. Give only one.")


def run(args: argparse.Namespace) -> None:
    """Writes the images, and says what the estimator rejected."""
    from xunet import registry
    from xunet.augment.maker import Maker
    from xunet.augment.run import augment
    from xunet.augment.targets import Targets
    from xunet.data.shards import Dataset
    from xunet.evaluation import judge
    from xunet.evaluation.protocol import Names

    _check(args)
    checkpoint = registry.locate(args.checkpoint)
    require_apart(args.out, checkpoint, args.data, args.estimator)
    data, model = Dataset(args.data), registry.load(checkpoint)
    split, turn = data.split("train"), [args.turn] if args.turn else list(model.controls)
    model.require_control(turn[0])
    for flag in ("shorten", "reframe"):
        if getattr(args, flag) and "gaze" not in turn:
            raise InputError(f"The gaze is not turned. Leave --{flag} out.")
    if args.reframe and model.card.crop != "eye":
        raise InputError("Only an eye crop follows the lids. Leave --reframe out.")
    names, estimator = Names(args.checkpoint, str(args.estimator), str(args.data)), None
    if args.estimator:
        estimator = registry.load_estimator(args.estimator)
        judge.require_compatible(model.card, estimator.card, data, names)
        judge.require_reader_of(turn, estimator, split, model.card, names)
    else:
        data.require_crop(model.card.crop, args.checkpoint)
    spans = {name: span for name in DIRECTIONS if (span := getattr(args, f"{name}_range"))}
    fill = args.targets == "range" if args.targets else bool(spans)
    sampling = model.sampling(w=args.w[0], **flags.sampling_options(args))
    targets = Targets(model.card, split, turn, fill, spans, args.shorten or (0, 0, 0))
    tolerance = args.tolerance or TOLERANCE
    setup = {
        "model": model.card.checksum,
        "data": data.fingerprint,
        "estimator": estimator and [estimator.card.checksum, tolerance],
        "targets": [turn, fill, list(spans.items())],
        "shorten": args.shorten,
        "reframe": args.reframe,
    }
    form = args.format or ("hdf5" if args.out.suffix.lower() in (".h5", ".hdf5") else "shards")
    print(f"Using {sampling}", flush=True)
    maker = Maker(model, split, targets, sampling, args.seed, estimator, tolerance, args.reframe)
    tally = augment(maker, args.count, args.out, form, setup)
    if tally.skipped:
        print(
            f"Skipped {tally.skipped:,} of {tally.tried:,} tries: the source lay beyond the "
            "trained range, or had no target within reach."
        )
    if estimator:
        print(tally)
    labels = LABELS[maker.label]
    print(f"Wrote {args.count} synthetic images to {args.out}. Their labels are {labels}.")
