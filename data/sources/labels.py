"""Reading `labels.csv` as spreadsheets and people write it."""

import csv
import io
import itertools
import math
import operator
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xunet.data.sources.source import Note
from xunet.data.sources.splitting import people_of
from xunet.errors import InputError
from xunet.images import READ_SUFFIXES
from xunet.types import DIRECTIONS, SPLITS, Origin

MAX_ROWS = 2_000_000
MAX_TITLE_LINES = 50
SEPARATORS = ",;\t|"
ANGLE_COLUMNS = tuple(f"{name}_{axis}" for name in DIRECTIONS for axis in ("pitch", "yaw"))
COLUMNS = ("file", "subject", *ANGLE_COLUMNS, "split")
KNOWN_COLUMNS = (*COLUMNS, "person")
TRUTHS = {"true": True, "1": True, "false": False, "0": False, "": False}
SPLIT_NAMES = {name: name for name in SPLITS} | {
    "training": "train",
    "valid": "val",
    "validation": "val",
    "dev": "val",
    "testing": "test",
}
FORMULA = r"[=+\-@]"
"""What begins a formula in a spreadsheet, unless an apostrophe comes first."""
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)


class Labels(NamedTuple):
    """The table by columns."""

    lines: list[int]
    files: list[str]
    subjects: list[str]
    people: dict[str, str]  # by subject
    splits: dict[str, str]  # by subject; empty if the table gives none
    angles: NDArray[np.float32]  # [N, 2, 2], radians
    known: NDArray[np.bool_]  # [N, 2]
    origins: list[Origin | None]


def parse(content: bytes, name: str, units: str | None, note: Note) -> Labels:
    """Checks and converts a table. Without `units` it is in degrees, unless it looks otherwise."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8 text. Save it as CSV UTF-8.") from error
    lines, files, subjects, splits, values, origins = [], [], [], [], [], []
    people: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for line, cells in _records(text, name, note):
        where = f"{name}, line {line}"
        for column in ("file", "subject"):
            if not cells[column]:
                raise InputError(f"{where}: {column} is blank. Fill it in or remove the line.")
        lines.append(line)
        files.append(cells["file"])
        subjects.append(_subject(cells["subject"], where))
        person = _subject(cells.get("person", ""), where)
        person = spellings.setdefault(person.casefold(), person)
        if person and people.setdefault(subjects[-1], person) != person:
            raise InputError(
                f"{where}: subject {subjects[-1]!r} is person {person!r} here, but "
                f"{people[subjects[-1]]!r} above. Give each subject one person."
            )
        splits.append(cells.get("split", ""))
        values.append([_number(cells.get(column, ""), where, column) for column in ANGLE_COLUMNS])
        origins.append(_origin(cells, where))
    if not lines:
        raise InputError(f"{name} has no lines below its header. Add one for each image.")
    _check_spelling(subjects, lines, name)
    angles, known = _angles(np.array(values), lines, name, units)
    split_of = _splits(subjects, splits, lines, name)
    return Labels(
        lines, files, subjects, people_of(subjects, people), split_of, angles, known, origins
    )


def _column(heading: str) -> str:
    """`Gaze Pitch (deg)` and `gazePitch` are both `gaze_pitch`."""
    letters = re.sub(r"[\W_]", "", heading.casefold())
    letters = re.sub(r"(?<=pitch|..yaw)deg(rees)?$|(?<=^file)(name|path)$", "", letters)
    names = (*KNOWN_COLUMNS, *Origin._fields)
    return next((name for name in names if name.replace("_", "") == letters), heading)


def _used(columns: Collection[str]) -> tuple[str, ...]:
    """An origin's names are common words, so they count only where all of them stand."""
    return (*KNOWN_COLUMNS, *Origin._fields * all(name in columns for name in Origin._fields))


def _rows(lines: Iterable[str], separator: str, first: int) -> Iterator[tuple[int, list[str]]]:
    """The line on which each row begins, counted from `first`, and its cells."""
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), first
    for row in reader:
        if any(_holds_rows(cell, separator) for cell in row if "\n" in cell):
            raise csv.Error(f"line {line} opens a quote that runs into the next rows")
        yield line, [cell.strip() for cell in row]
        line = first + reader.line_num


def _holds_rows(cell: str, separator: str) -> bool:
    """Whether a stray quote has drawn further lines of the table into the cell."""
    ditto = cell.lstrip(" ").startswith(separator)
    lines = [line for line in cell.lower().splitlines() if ditto or line.count(separator) > 1]
    return any(suffix in line for line in lines for suffix in READ_SUFFIXES)


def _header(lines: Iterator[str], name: str) -> tuple[int, str, list[str]]:
    """Reads up to the row that names `file` and `subject`: its line, separator and columns."""
    for line, text in enumerate(itertools.islice(lines, MAX_TITLE_LINES + 1), 1):
        for separator in SEPARATORS:
            _, headings = next(_rows([text.rstrip("\n")], separator, line))
            columns = [_column(heading) for heading in headings]
            if "file" in columns and "subject" in columns:
                return line, separator, columns
    raise InputError(
        f"{name} has no header with the columns file and subject. "
        f"Begin it with: {','.join(COLUMNS[:-1])}"
    )


def _check_columns(columns: list[str], name: str, note: Note) -> None:
    used = _used(columns)
    others = [column for column in columns if column and column not in used]
    for column in used:
        if columns.count(column) > 1:
            raise InputError(f"{name} has two columns for {column}. Keep one.")
    for direction in DIRECTIONS:
        needed = [column for column in ANGLE_COLUMNS if column.startswith(direction)]
        missing = [column for column in needed if column not in columns]
        angle = re.compile(rf"{direction}.*(pitch|yaw)|(pitch|yaw).*{direction}|^(pitch|yaw)$")
        alike = [column for column in others if angle.search(column.casefold())]
        if len(missing) == 1 or (missing and alike):
            hint = f"If {alike[0]!r} is meant, rename it" if alike else "Add it"
            raise InputError(f"{name} has no column {missing[0]}. {hint}.")
    if others:
        note(f"Ignored these columns of {name}: {', '.join(map(repr, others))}.")


def _records(text: str, name: str, note: Note) -> Iterator[tuple[int, dict[str, str]]]:
    """The line number and the cells of each row that is not a title, a header or empty."""
    if max(text.count("\n"), text.count("\r")) > MAX_ROWS:
        raise InputError(f"{name} has more than {MAX_ROWS:,} lines. Prepare it in parts.")
    lines = io.StringIO(text, newline=None)
    try:
        header_line, separator, columns = _header(lines, name)
        _check_columns(columns, name, note)
        width = 1 + max(i for i, column in enumerate(columns) if column in COLUMNS)
        for line, row in _rows(lines, separator, header_line + 1):
            if not any(row) or all(map(operator.eq, map(_column, row), columns, strict=False)):
                continue
            if len(row) < width or any(row[len(columns) :]):
                raise InputError(
                    f"{name}, line {line} has {len(row)} cells, but the header has {len(columns)}. "
                    f"Give one for each column, and quote any that holds {separator!r}."
                )
            yield line, dict(itertools.zip_longest(columns, row[: len(columns)], fillvalue=""))
    except csv.Error as error:
        raise InputError(f"{name} is not a CSV table ({error}). Check its quotes.") from error


def _subject(cell: str, where: str) -> str:
    """One spelling for names that look alike, so that one person does not become two."""
    subject = " ".join(unicodedata.normalize("NFKC", cell).split())
    subject = re.sub(rf"^'(?={FORMULA})", "", subject)
    if re.search(r"[\x00-\x1f]", cell):
        raise InputError(f"{where}: subject {cell[:40]!r} holds a control character. Remove it.")
    return subject


def _origin(cells: dict[str, str], where: str) -> Origin | None:
    if "synthetic" not in _used(cells):
        return None
    synthetic = TRUTHS.get(cells["synthetic"].casefold())
    if synthetic is None:
        raise InputError(f"{where}: synthetic is {cells['synthetic'][:40]!r}. Use true or false.")
    return Origin(cells["source"], cells["label"], synthetic)


def _number(cell: str, where: str, column: str) -> float:
    """NaN stands for a blank cell. No angle reaches 1,000, so a comma is a decimal point."""
    if not cell:
        return math.nan
    text = cell.replace(",", ".").replace("−", "-").removesuffix("°").strip()
    if not _NUMBER.fullmatch(text):
        raise InputError(
            f"{where}: {column} is {cell[:40]!r}, which is not a finite number. "
            "Correct it, or leave it blank if it is unknown."
        )
    return float(text)


def _angles(
    values: NDArray[np.float64], lines: list[int], name: str, units: str | None
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """The angles [N, 2, 2] in radians and the mask [N, 2], from the four columns' numbers."""
    given = ~np.isnan(values)
    values = np.where(given, values, 0)
    for row, i in np.argwhere(~given & given[:, [1, 0, 3, 2]]):
        raise InputError(
            f"{name}, line {lines[row]}: {ANGLE_COLUMNS[i]} is blank, but {ANGLE_COLUMNS[i ^ 1]} "
            "is not. Give both, or neither if the direction is unknown."
        )
    for column, numbers in zip(ANGLE_COLUMNS, values.T, strict=True):
        largest = np.abs(numbers).max()
        if units is None and largest <= np.pi / 2 and (numbers % 1).any():
            raise InputError(
                f"{name}: {column} stays within ±{largest:.2f}, so it looks like radians, not "
                "degrees. Convert it, or pass --units=radians or --units=degrees for all angles."
            )
    degrees = np.degrees(values) if units == "radians" else values
    limits = np.array([90, 180, 90, 180])
    for row, i in np.argwhere(np.abs(degrees) > limits):
        raise InputError(
            f"{name}, line {lines[row]}: {ANGLE_COLUMNS[i]} is {degrees[row, i]:g} degrees, "
            f"outside ±{limits[i]}. Measure it from the direction of the camera."
        )
    return np.radians(degrees).astype(np.float32).reshape(-1, 2, 2), given[:, ::2]


def _check_spelling(subjects: list[str], lines: list[int], name: str) -> None:
    spellings: dict[str, str] = {}
    for subject, line in zip(subjects, lines, strict=True):
        first = spellings.setdefault(subject.casefold(), subject)
        if first != subject:
            raise InputError(
                f"{name}, line {line}: subject {subject!r} differs from {first!r} only in case. "
                "Spell them alike if they are one person, and rename one if not."
            )


def _splits(subjects: list[str], cells: list[str], lines: list[int], name: str) -> dict[str, str]:
    splits: dict[str, str] = {}
    if not any(cells):
        return splits
    for subject, cell, line in zip(subjects, cells, lines, strict=True):
        split = SPLIT_NAMES.get(cell.casefold())
        if split is None:
            raise InputError(
                f"{name}, line {line}: split is {cell!r}. Use one of {', '.join(SPLITS)}."
            )
        if splits.setdefault(subject, split) != split:
            raise InputError(
                f"{name}, line {line}: subject {subject!r} is in {split} here, but in "
                f"{splits[subject]} on line {lines[subjects.index(subject)]}. Keep it in one split."
            )
    return splits
