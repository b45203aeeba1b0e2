"""Several processes that train as one. Each reads its share of a batch, and the first writes."""

import contextlib
import os
import sys
import traceback
from collections.abc import Iterator

import jax
import numpy as np
from jax.experimental import multihost_utils

from xunet.errors import InputError

HEARTBEAT = 60  # seconds of silence after which a peer counts as dead


@contextlib.contextmanager
def joined(coordinator: str | None, count: int | None, index: int | None) -> Iterator[None]:
    """Joins the processes given, or those of one `srun`. A lone process keeps all its devices."""
    given = (coordinator, count, index)
    if None in given and given != (None,) * 3:
        raise InputError("Give --coordinator, --processes and --process together, or none.")
    if count is not None and index not in range(count):
        raise InputError(f"--process counts from 0 to --processes less one, so it is not {index}.")
    if (count or int(os.environ.get("SLURM_STEP_NUM_TASKS", 1))) == 1:
        yield
        return
    jax.distributed.initialize(
        coordinator,
        count,
        index,
        heartbeat_timeout_seconds=HEARTBEAT,
        coordinator_bind_address=coordinator,
    )
    try:
        yield
    except Exception as error:
        # A normal exit would wait for peers that are waiting for us.
        expected = isinstance(error, InputError | OSError)
        print(
            f"error: {error}" if expected else traceback.format_exc(), file=sys.stderr, flush=True
        )
        os._exit(1)


def leads() -> bool:
    """Whether this is the process that writes."""
    return jax.process_index() == 0


def share(batch_size: int) -> range:
    """The places in the global batch that this process reads."""
    size = batch_size // jax.process_count()
    return range(jax.process_index() * size, (jax.process_index() + 1) * size)


def largest(number: int) -> int:
    """The largest of the numbers that the processes give. Each waits for the others."""
    if jax.process_count() == 1:
        return number
    return int(multihost_utils.process_allgather(np.int32(number)).max())
