"""Which files are edited, and where each result goes."""

import warnings
from pathlib import Path

from xunet import images
from xunet.errors import InputError
from xunet.files import require_apart
from xunet.photo import clips, encoding
from xunet.photo.editor import EditWarning


def is_video(path: Path) -> bool:
    """By its extension, or for a GIF by whether it moves."""
    if path.suffix.lower() != ".gif":
        return path.suffix.lower() in clips.SUFFIXES
    with images.opened(path) as image:
        return image.format == "GIF" and getattr(image, "is_animated", False)


def output_suffix(source: Path, sweep: bool) -> str:
    """The source's own extension, if that can be written."""
    if sweep:
        return ".gif"
    if source.suffix.lower() in (*images.WRITE_OPTIONS, *encoding.SUFFIXES):
        return source.suffix
    return ".mp4" if source.suffix.lower() in clips.SUFFIXES else ".png"


def _editable(folder: Path) -> list[Path]:
    """The photos and videos under `folder`, as paths from it."""
    names, others = [], []
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if any(part.startswith(".") for part in name.parts):
            continue
        if path.suffix.lower() in (*images.READ_SUFFIXES, *clips.SUFFIXES) and not path.is_dir():
            names.append(name)
        elif path.is_symlink() or not path.is_dir():
            others.append(path)
    if others:
        kinds = f"linked folders and other kinds of file ({len(others):,})"
        warnings.warn(f"Left out {kinds}, such as {others[0]}.", EditWarning, stacklevel=3)
    if not names:
        raise InputError(f"{folder} holds no photos or videos.")
    return names


def plan_folder(folder: Path, out: Path, sweep: bool = False) -> dict[Path, Path]:
    """The output of each photo and video under `folder`. No two are the same, and none an input."""
    require_apart(out, folder)
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file, but {folder} is a folder. Name a folder for --out.")
    names = _editable(folder)
    inputs = {(folder / name).resolve() for name in names}
    taken, plan = {str(name).casefold() for name in names}, {}
    for name in names:
        suffix, target = output_suffix(name, sweep), name
        if suffix != name.suffix:
            target, longer = name.with_suffix(suffix), name
            while str(target).casefold() in taken:
                target = longer = Path(f"{longer}{suffix}")
            taken.add(str(target).casefold())
        if (out / target).resolve() in inputs:
            raise InputError(f"{out / target} would overwrite an input. Change --out.")
        plan[folder / name] = out / target
    return plan


def check_paths(source: Path, out: Path, sweep: bool = False) -> None:
    """Refuses what `edit_file` would refuse for the two names alone."""
    if not source.is_file():
        raise InputError(f"Cannot open {source}: there is no such file. Check the path.")
    require_apart(out, source)
    video, suffix = is_video(source), out.suffix.lower()
    if sweep and (video or suffix != ".gif"):
        raise InputError(f"A sweep goes from a photo to a .gif, not from {source} to {out}.")
    if not video:
        images.check_writable(out)
    elif out.is_dir() or suffix not in (*encoding.SUFFIXES, ".gif"):
        endings = ", ".join((*encoding.SUFFIXES, ".gif"))
        raise InputError(f"Cannot write a video to {out}. Name a file ending in {endings}.")
