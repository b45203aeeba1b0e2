"""The kinds of data that can be prepared. Each yields `Example`s."""

import hashlib
from pathlib import Path

from xunet.data import index
from xunet.errors import InputError
from xunet.files import cache_directory


def default_data() -> Path:
    """The default drawn faces, which are prepared in the cache on first use."""
    from xunet.data import shards  # imported here, so that one source does not load the others
    from xunet.data.sources import drawn

    first = next(drawn.examples()).frame.pixels  # a changed renderer gets a new folder
    recipe = f"{index.FORMAT_VERSION} {drawn.SUBJECTS} {drawn.FRAMES}".encode() + first.tobytes()
    path = cache_directory() / f"drawn-{hashlib.sha256(recipe).hexdigest()[:12]}"
    if not (path / index.FILE_NAME).exists():
        total = drawn.SUBJECTS * drawn.FRAMES
        try:
            shards.write(drawn.examples(), path, kind="drawn", crop="face", total=total)
        except OSError, InputError:
            if not (path / index.FILE_NAME).exists():  # otherwise another process was quicker
                raise
    return path
