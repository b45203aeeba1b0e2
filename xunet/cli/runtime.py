"""Settings for a process of our own. The library leaves its caller's process alone."""

import ctypes
import os
import platform
import sys

from absl import logging

from xunet.files import cache_directory

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from malloc.h
KEPT_BYTES = 1 << 30


def _unless_abandoned(event: sys.UnraisableHookArgs) -> None:
    """When one of Orbax's reads or writes fails, each of the others complains on finishing."""
    if str(event.exc_value) != "Event loop is closed":
        sys.__unraisablehook__(event)


def configure() -> None:
    """Keeps compiled programs between runs, and working memory between steps."""
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(cache_directory() / "compiled"))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    logging.set_verbosity(logging.FATAL)  # Orbax logs a traceback beside each error that it raises
    sys.unraisablehook = _unless_abandoned
    if platform.libc_ver()[0] == "glibc":
        # XLA frees a CPU step's buffers after each call. By default glibc hands them back to the
        # kernel, and the next step faults every page in again.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_TRIM_THRESHOLD, KEPT_BYTES)
        mallopt(M_MMAP_THRESHOLD, KEPT_BYTES)
        mallopt(M_ARENA_MAX, 1)
