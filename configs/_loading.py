"""Finding a config, and changing its fields from the command line."""

import ast
import difflib
import runpy
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from xunet.errors import InputError

FOLDER = Path(__file__).parent


def load(name: str) -> ConfigDict:
    """The locked config in a Python file, or the bundled one of that bare name."""
    bundled = {path.stem: path for path in sorted(FOLDER.glob("[!_]*.py"))}
    path = bundled.get(name, Path(name))
    if not path.is_file():
        raise InputError(f"There is no config {name}. Name a file, or {', '.join(bundled)}.")
    try:
        return runpy.run_path(str(path))["get_config"]().lock()
    except Exception as error:  # the file is the user's, and can fail in any way
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise InputError(f"{path} must have a get_config() that works ({cause}).") from error


def fields(config: ConfigDict, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each field's dotted name and value."""
    for name, value in config.items():
        if isinstance(value, ConfigDict):
            yield from fields(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _parse(text: str, kind: type) -> Any:
    if kind is str:
        return text
    if kind is bool:
        return {"true": True, "1": True, "false": False, "0": False}[text.lower()]
    if kind is tuple:
        items = [item.strip(" '\"") for item in text.strip("()[] ").split(",")]
        return tuple(item if item.isalpha() else ast.literal_eval(item) for item in items if item)
    value = ast.literal_eval(text)
    if kind(value) != value:
        raise ValueError(text)
    return kind(value)


def override(config: ConfigDict, field: str, text: str) -> None:
    """Sets a field, named as in `train.steps`, to `text` read as the field's type."""
    known = dict(fields(config))
    if field not in known:
        near = difflib.get_close_matches(field, known, 1)
        advice = f"Did you mean config.{near[0]}?" if near else "See docs/training.md."
        raise InputError(f"config.{field} is not a field of this config. {advice}")
    section, _, name = field.rpartition(".")
    parent = config[section] if section else config
    kind = parent.get_type(name)
    try:
        parent[name] = _parse(text, kind)
    except (ValueError, SyntaxError, TypeError, KeyError, OverflowError) as error:
        raise InputError(f"config.{field} takes {kind.__name__} values, not {text!r}.") from error
