"""The configs. Each file has a `get_config()`, and a docstring with the command that runs it."""

from xunet.configs._added import completed
from xunet.configs._checks import check
from xunet.configs._loading import load, override

__all__ = ["check", "completed", "load", "override"]
