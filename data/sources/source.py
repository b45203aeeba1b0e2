"""What every reader of outside data returns."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from xunet.types import Example

Note = Callable[[str], None]
"""Is told, in one line, of each choice that a reader made on the user's behalf."""


class Source(NamedTuple):
    """Examples whose labels have been checked, and whose images are read one by one."""

    examples: Iterator[Example]
    total: int
