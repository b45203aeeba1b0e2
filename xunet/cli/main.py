"""The `xunet` command: picks the subcommand, and turns bad input into one line."""

import argparse
import importlib
import re
import signal
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from xunet.cli import runtime
from xunet.errors import InputError

COMMANDS = {
    "prepare": "prepare",
    "inspect": "inspect",
    "train": "train",
    "export": "export",
    "sample": "sample",
    "evaluate": "evaluate",
    "augment": "augment",
    "import": "import_",
    "download": "download",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}. See {self.prog} --help.\n")


def _with_home(word: str) -> str:
    """A shell leaves the ~ of `--out=~/fixed.jpg` as it is."""
    flag = re.match(r"(--[\w.-]+=)~(?=/|$)", word)
    return f"{flag[1]}{Path.home()}{word[flag.end() :]}" if flag else word


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="xunet", description="Gaze and head redirection.", allow_abbrev=False)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module_name in COMMANDS.items():
        module = importlib.import_module(f"xunet.cli.{module_name}")
        summary = str(module.__doc__).splitlines()[0]
        command = commands.add_parser(
            name, help=summary, description=module.__doc__, allow_abbrev=False
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    args, rest = parser.parse_known_args(argv)
    if "overrides" in args:
        args.overrides = rest
    elif rest:
        parser.error(f"unknown arguments {' '.join(rest)}")
    return args


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"warning: {message}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> None:
    """Runs one command."""
    args = _parse(list(map(_with_home, sys.argv[1:] if argv is None else argv)))
    runtime.configure()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that half-made files are removed
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            args.run(args)
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt as stop:
        print(f"Stopped. {stop}", file=sys.stderr)
        sys.exit(130)
