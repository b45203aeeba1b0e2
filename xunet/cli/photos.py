"""The part of `xunet sample` that edits photos, videos and folders of them."""

import argparse
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xunet.cli.flags import pitch_yaw
from xunet.errors import InputError

if TYPE_CHECKING:
    from xunet.photo import Editor
    from xunet.redirector import Redirector

FLAGS = ("nudge", "face", "sweep", "overwrite")
REQUEST = ("gaze", "nudge", "head", "face", "source_gaze", "source_head")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags that need --image."""
    group = parser.add_argument_group("with --image (by default, everyone looks into the camera)")
    group.add_argument(
        "--nudge", type=pitch_yaw, metavar="PITCH,YAW", help="turn each gaze by this much"
    )
    group.add_argument("--face", type=int, metavar="N", help="edit only the Nth from the left")
    for flag, meaning in (
        ("--sweep", "write a GIF in which the gaze circles"),
        ("--overwrite", "for a folder, replace files that --out already has"),
    ):
        group.add_argument(flag, action="store_true", default=None, help=meaning)


def refuse_flags(args: argparse.Namespace) -> None:
    """For a run that edits no photo."""
    for flag in FLAGS:
        if getattr(args, flag) is not None:
            raise InputError(f"--{flag} needs --image, and a single value of --w.")


def plan(args: argparse.Namespace) -> dict[Path, Path]:
    """Each input's output. Bad paths are refused here, before a model is loaded."""
    from xunet.photo import paths

    if args.image.is_dir():
        return paths.plan_folder(args.image, args.out or Path("sample"), args.sweep)
    moves = args.sweep or (args.image.is_file() and paths.is_video(args.image))
    suffix = paths.output_suffix(args.image, args.sweep) if moves else ".png"
    out = args.out or Path(f"sample{suffix}")
    paths.check_paths(args.image, out, args.sweep)
    return {args.image: out}


def _edit(editor: Editor, source: Path, out: Path, sweep: bool) -> None:
    """Every message names its file, and comes once however many frames cause it."""
    from xunet.photo import edit_file

    said = set()

    def say(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in said:
            said.add(str(message))
            print(f"warning: {source}: {message}", file=sys.stderr)

    verb = "Replaced" if out.exists() else "Wrote"
    try:
        with warnings.catch_warnings(action="always", category=UserWarning):
            warnings.showwarning = say
            edit_file(editor, source, out, sweep)
    except (InputError, OSError) as error:
        raise InputError(error if str(source) in str(error) else f"{source}: {error}") from error
    print(f"{verb} {out}", flush=True)


def run(
    args: argparse.Namespace, plan: dict[Path, Path], model: Redirector, sampling: dict[str, Any]
) -> None:
    """In a folder, a file that fails is reported and the rest go on."""
    import xunet
    from xunet.faces.landmarks import Finder
    from xunet.photo import Editor

    editor = Editor(
        model,
        estimator=xunet.load_estimator(args.estimator) if args.estimator else None,
        finder=None if model.card.crop == "custom" else Finder(),
        report=print,
        **{name: getattr(args, name) for name in REQUEST},
        **sampling,
    )
    if not args.image.is_dir():
        _edit(editor, args.image, plan[args.image], args.sweep)
        return
    failures = 0
    for source, out in plan.items():
        try:
            if out.exists() and not args.overwrite:
                raise InputError(f"{out} already exists. Give --overwrite to replace it.")
            _edit(editor, source, out, args.sweep)
        except InputError as error:
            failures += 1
            print(f"error: {error}", file=sys.stderr)
    if failures:
        raise InputError(f"{failures} of {len(plan)} files in {args.image} were not edited.")
