"""Turn the gaze and head in a photo or video, the bundled example, or prepared data.

Angles are PITCH,YAW in degrees. Positive pitch is up, positive yaw is towards the image's left,
and 0,0 looks into the camera. Write negative ones with an equals sign: --gaze=-10,20.
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xunet.cli import photos
from xunet.cli.flags import add_sampling_arguments, pitch_yaw, sampling_options
from xunet.errors import InputError
from xunet.files import require_apart
from xunet.types import DIRECTIONS, SPLITS, Frames, Pixels

if TYPE_CHECKING:
    from xunet.redirector import Redirector

MOST_ROWS = 256


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags."""
    parser.add_argument(
        "--checkpoint", help="eyes (the default for --image), face, an export or a work directory"
    )
    inputs = parser.add_mutually_exclusive_group()
    inputs.add_argument("--image", type=Path, help="a photo, a video, or a folder of them")
    inputs.add_argument("--data", type=Path, help="a folder from xunet prepare")
    parser.add_argument("--split", choices=SPLITS, help="default: test, else val, else train")
    parser.add_argument("--pairs", type=int, default=8, help="rows to take from --data (8)")
    for name in DIRECTIONS:
        for flag, meaning in ((name, "wanted"), (f"source-{name}", "source's own")):
            parser.add_argument(
                f"--{flag}", type=pitch_yaw, metavar="PITCH,YAW", help=f"the {meaning} {name}"
            )
    parser.add_argument("--estimator", type=Path, help="reads the source's angles")
    parser.add_argument("--out", type=Path, help="default: sample.png, or what suits the input")
    photos.add_arguments(parser)
    add_sampling_arguments(parser)


def _source_angles(args: argparse.Namespace, model: Redirector, source: Frames) -> dict[str, Any]:
    """Each direction from its flag, else from the estimator, else from the labels."""
    import numpy as np

    import xunet

    angles = {
        name: np.degrees(source.angles[:, index])
        for index, name in enumerate(DIRECTIONS)
        if source.known[:, index].all()
    }
    if args.estimator:
        estimator = xunet.load_estimator(args.estimator)
        estimator.require_same_crop(model.card)
        read = estimator.read(source.pixels)
        angles |= {name: read[:, DIRECTIONS.index(name)] for name in estimator.card.ranges}
    return {f"source_{n}": getattr(args, f"source_{n}") or angles.get(n) for n in DIRECTIONS}


def _from_data(args: argparse.Namespace, model: Redirector) -> list[Frames]:
    from xunet import showcase
    from xunet.data.shards import Dataset

    if args.pairs > MOST_ROWS:
        raise InputError(f"A sheet takes at most {MOST_ROWS} pairs. Lower --pairs.")
    data = Dataset(args.data)
    data.require_crop(model.card.crop, args.checkpoint)
    split = data.split(args.split or max(data.splits, key=SPLITS.index))
    print(f"Pairs from {split}")
    return showcase.fixed_frames(model, split, args.pairs, args.seed)


def _unlabelled(pixels: Pixels) -> Frames:
    import numpy as np

    return Frames(pixels[None], np.zeros((1, 2, 2)), np.zeros((1, 2), bool))


def _from_image(args: argparse.Namespace, model: Redirector) -> Frames:
    from xunet import images

    pixels, size = images.read(args.image), model.image_size
    if pixels.shape[:2] != (size, size):
        raise InputError(
            f"Several values of --w make a sheet, which takes an aligned {size}x{size} crop, "
            f"but {args.image} is {pixels.shape[1]}x{pixels.shape[0]}. Give one value."
        )
    return _unlabelled(pixels)


def _from_example(args: argparse.Namespace, model: Redirector) -> Frames:
    from xunet import images, showcase

    if model.card.crop != "face":
        raise InputError(
            f"The bundled example is a face, but {args.checkpoint} takes {model.card.crop} crops. "
            "Give --data or --image."
        )
    return _unlabelled(images.resize(showcase.example_face(), model.image_size))


def _picture(args: argparse.Namespace, model: Redirector, options: dict[str, Any]) -> Pixels:
    from xunet import showcase

    target = None
    if args.data:
        source, target = _from_data(args, model)
    else:
        source = _from_image(args, model) if args.image else _from_example(args, model)
    options = options | _source_angles(args, model, source)
    asked = {name: getattr(args, name) for name in DIRECTIONS if getattr(args, name)}
    if args.image:
        asked = asked or {"gaze": (0, 0)}
    if asked:
        return showcase.request_sheet(model, source.pixels, args.w, **asked, **options)
    if target:
        return showcase.pairs_sheet(model, source, target, args.w, **options)
    return showcase.compass_sheet(model, source.pixels[0], args.w, **options)


def run(args: argparse.Namespace) -> None:
    """Says how it samples, and where the picture is."""
    from xunet import images, registry

    plan = None
    if args.image and len(args.w) == 1:
        plan = photos.plan(args)
    else:
        photos.refuse_flags(args)
        args.out = args.out or Path("sample.png")
        images.check_writable(args.out)
        require_apart(args.out, args.image, args.data)
    args.checkpoint = args.checkpoint or ("eyes" if args.image and not args.head else "face")
    model = registry.load(args.checkpoint)
    options = sampling_options(args)
    samplings = [model.sampling(w=w, **options) for w in args.w]
    pixels = ", luma-equalised" if model.equalised else ""
    print(f"Checkpoint {args.checkpoint} (step {model.card.step}, {model.image_size} px{pixels})")
    for sampling in samplings:
        print(f"Using {sampling}", flush=True)
    options["seed"] = args.seed
    if plan:
        photos.run(args, plan, model, options | {"w": args.w[0]})
    else:
        images.write(args.out, _picture(args, model, options))
        print(f"Wrote {args.out}")
