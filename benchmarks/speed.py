"""Times everything that users wait for, each job in a process of its own (docs/speed.md).

Run it on an idle machine. It needs scikit-image, for the astronaut, and 6 GB of scratch space.
"""

import argparse
import multiprocessing
import os
import resource
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import speed_commands
import speed_media
import speed_networks
from speed_rows import Row

from xunet.cli import runtime

Job = Callable[[Path], Iterator[Row]]
GROUPS: dict[str, list[Job]] = {
    "thesis": speed_networks.jobs("thesis"),
    "gazecapture": speed_networks.jobs("gazecapture"),
    "data": [speed_commands.preparing, speed_commands.pipeline],
    "commands": [speed_commands.starts],
    "media": [speed_media.photos, speed_media.warm_face, speed_media.videos],
}


def _measured(job: Job, scratch: Path) -> list[Row]:
    runtime.configure()
    own = (row._replace(memory=row.memory or _peak()) for row in job(scratch))
    return list(own)


def _peak() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def apart(job: Job, scratch: Path) -> list[Row]:
    """Runs a job in a new process, so that its memory and its compiling are its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, job, scratch).result()


def main() -> None:
    """Prints a table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"some of {', '.join(GROUPS)} (default: all)")
    names = parser.parse_args().groups or list(GROUPS)
    if unknown := set(names) - set(GROUPS):
        parser.error(f"there is no group {unknown.pop()}")
    with tempfile.TemporaryDirectory() as folder:
        [product] = apart(speed_networks.matrix_product, Path(folder))
        print(f"{len(os.sched_getaffinity(0))} cores; {product.work}: {product.speed}\n")
        print("| Work | Speed | Peak memory | Of the product's rate |\n|---|---|---|---|")
        for job in (job for name in names for job in GROUPS[name]):
            for row in apart(job, Path(folder)):
                share = f"{row.flops / product.flops:.0%}" if row.flops else ""
                print(f"| {row.work} | {row.speed} | {row.memory:.1f} GB | {share} |", flush=True)


if __name__ == "__main__":
    main()
