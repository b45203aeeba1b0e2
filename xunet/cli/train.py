"""Train a model, or resume its training.

Any field of the config can be set with --config.FIELD=VALUE, as in --config.train.steps=1000.
"""

import argparse
import shlex
import sys
from pathlib import Path

from xunet.cli.flags import numbers
from xunet.errors import InputError

PREFIX = "--config."
FROZEN = {
    "estimator": ("loss.estimator", "the estimator of the gaze and head losses"),
    "deca": ("frozen.deca", "DECA's encoder, for the latent code or the shape loss"),
    "arcface": ("frozen.arcface", "ArcFace, for the identity loss"),
    "inversion": ("frozen.inversion", "the encoder and generator of ReDirTrans-GAN"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags."""
    parser.add_argument("--config", required=True, help="a config file, or a name such as demo")
    parser.add_argument("--workdir", required=True, type=Path, help="for checkpoints and logs")
    parser.add_argument(
        "--data", type=Path, action="append", help="a folder from xunet prepare; repeat it to mix"
    )
    parser.add_argument("--mix", type=numbers, help="a weight for each --data, as in 2,1")
    parser.add_argument("--start-from", help="a checkpoint to fine-tune, such as eyes")
    for name, (_, meaning) in FROZEN.items():
        parser.add_argument(f"--{name}", metavar="DIR", help=meaning)
    parser.add_argument("--coordinator", metavar="HOST:PORT", help="of process 0, outside Slurm")
    parser.add_argument("--processes", type=int, metavar="N", help="how many train together")
    parser.add_argument("--process", type=int, metavar="I", help="which of them this is, from 0")
    parser.set_defaults(overrides=[])


def _sample_command(args: argparse.Namespace) -> str:
    script = Path(sys.argv[0]).with_name("sample.py")
    words = ["python", str(script)] if sys.argv[0].endswith("train.py") else ["xunet", "sample"]
    folder = args.workdir if len(args.workdir.parts) > 1 else f"./{args.workdir}"
    words.append(f"--checkpoint={folder}")
    return shlex.join([*words, f"--data={args.data[0]}"] if args.data else words)


def run(args: argparse.Namespace) -> None:
    """Trains, and prints the command to go on with."""
    import xunet
    from xunet import configs, hosts

    config = configs.load(args.config)
    flags = iter(args.overrides)
    for flag in flags:
        if not flag.startswith(PREFIX):
            raise InputError(f"Unknown argument {flag}. See xunet train --help.")
        field, equals, value = flag.removeprefix(PREFIX).partition("=")
        configs.override(config, field, value if equals else next(flags, ""))
    for name, (field, _) in FROZEN.items():
        if path := getattr(args, name):
            configs.override(config, field, path)
    with hosts.joined(args.coordinator, args.processes, args.process):
        step = xunet.train_and_evaluate(
            config, args.workdir, args.data, mix=args.mix, start_from=args.start_from
        )
    if not hosts.leads():
        return
    print(f"{args.workdir} is trained to step {step}.")
    if config.method in FROZEN:
        print(f"Use it with {shlex.quote(f'--{config.method}={args.workdir}')}")
    else:
        print(f"Sample it with:\n{_sample_command(args)}")
