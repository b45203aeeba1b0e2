"""The user's own images with a `labels.csv`, in a directory or a zip."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from xunet import images
from xunet.data.sources import labels
from xunet.data.sources.aligner import Aligner
from xunet.data.sources.archive import Archive, Directory, open_archive
from xunet.data.sources.source import Note, Source
from xunet.data.sources.splitting import split_by_subject
from xunet.data.sources.steady import steadied
from xunet.errors import InputError
from xunet.types import HEAD, Example, Frames, Pixels

TABLE = "labels.csv"
MAX_SIZE = 1024


def read(
    path: Path,
    *,
    size: int | None = None,
    units: str | None = None,
    steady: bool = False,
    aligner: Aligner | None = None,
    note: Note,
) -> Source:
    """Reads a directory, a zip, or a table with the images in its folder.

    Each image is cut to its central square, and scaled to `size` if that is given. `units` is
    "degrees" or "radians"; None is degrees, with a check. `steady` registers eye crops. With an
    `aligner`, the images are whole photos, and it cuts the crops.
    """
    if size is not None and not 1 <= size <= MAX_SIZE:
        raise InputError(f"--size={size} is out of range. Give 1 to {MAX_SIZE} pixels.")
    archive, member = _open(path)
    name = archive.name(member)
    table = labels.parse(archive.read(member), name, units, note)
    line_of: dict[str, int] = {}
    for file, line in zip(table.files, table.lines, strict=True):
        where = f"{name}, line {line}"
        first = line_of.setdefault(archive.find(file, member, where), line)
        if first != line:
            raise InputError(f"{where}: {file!r} is also on line {first}. Keep one of the two.")
    splits, people = table.splits, table.people
    if not splits:
        split_of = split_by_subject(people.values())
        splits = {subject: split_of[person] for subject, person in people.items()}
        note(f"{name} gives no split, so its {len(split_of):,} people were assigned to the splits.")
    elif len({(people[subject], splits[subject]) for subject in splits}) > len({*people.values()}):
        note(f"{name} puts one person in two splits, so scores will not be on unseen people.")
    rows = list(zip(line_of, table.angles, table.known, table.subjects, table.origins, strict=True))
    if steady:
        rows.sort(key=lambda row: (row[3], *row[1][HEAD]))
    photos = ((archive.name(row[0]), archive.picture(row[0])) for row in rows)
    pictures = (pixels for _, pixels in photos) if aligner else _squares(photos, size, note)
    examples = (
        Example(Frames(pixels, angles, known), subject, splits[subject], origin, people[subject])
        for pixels, (_, angles, known, subject, origin) in zip(pictures, rows, strict=True)
    )
    if aligner:
        names = (archive.name(row[0]) for row in rows)
        return aligner.source(zip(names, examples, strict=True), len(rows), note)
    return Source(steadied(examples, note) if steady else examples, len(rows))


def _open(path: Path) -> tuple[Archive, str]:
    """The files, and which of them is the table."""
    if path.is_file() and path.suffix.lower() in (".csv", ".tsv", ".txt"):
        return Directory(path.parent), path.name
    archive = open_archive(path)
    return archive, archive.topmost(TABLE)


def _squares(
    photos: Iterable[tuple[str, Pixels]], size: int | None, note: Note
) -> Iterator[Pixels]:
    first: tuple[str, int] | None = None
    oblong = 0
    for name, pixels in photos:
        height, width, _ = pixels.shape
        side = min(height, width)
        first = first or (name, side)
        if size is None and (side > MAX_SIZE or side != first[1]):
            reason = (
                f"over {MAX_SIZE} px" if side > MAX_SIZE else f"but {first[0]} gives {first[1]} px"
            )
            raise InputError(
                f"{name} is {width}x{height}, {reason}. Pass --size=N to scale every image to N px."
            )
        oblong += height != width
        top, left = (height - side) // 2, (width - side) // 2
        yield images.resize(pixels[top : top + side, left : left + side], size or side)
    if oblong:
        note(f"Kept only the central square of the images that were not square ({oblong:,}).")
