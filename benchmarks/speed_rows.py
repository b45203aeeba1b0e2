"""What the jobs of speed.py report, and their two ways of timing."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

WARM_SECONDS = 3  # to spend on repeats


class Row(NamedTuple):
    """One line of the table."""

    work: str
    speed: str
    memory: float = 0  # GB of the host; left at 0, it is the job's own peak
    flops: float = 0  # achieved, a second


def warm(function: Callable[[], object]) -> float:
    """The median seconds of the calls after the first."""
    function()
    times: list[float] = []
    while sum(times) < WARM_SECONDS:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def command(words: list[str], scratch: Path) -> tuple[float, float]:
    """The seconds and the peak GB of `xunet WORDS`, which keeps its programs in `scratch`."""
    settings = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(scratch / "compiled")}
    start = time.perf_counter()
    with (scratch / "log").open("w") as log:
        program = [sys.executable, "-m", "xunet", *words]
        process = subprocess.Popen(program, cwd=scratch, env=settings, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit((scratch / "log").read_text())
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


def twice(work: str, words: list[str], scratch: Path) -> Row:
    """A command's first start and its second. `{}` in a word becomes the number of the start."""
    times, programs = [], []
    for start in range(2):
        seconds, memory = command([word.format(start) for word in words], scratch)
        times.append(seconds)
        programs.append(len(list(scratch.glob("compiled/*-cache"))))
    again = f"{times[1]:.1f} s, compiling {programs[1] - programs[0] or 'nothing'}"
    return Row(work, f"{times[0]:.1f} s; again {again}", memory)
