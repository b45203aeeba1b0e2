"""Real `xunet` processes that start quickly, forked from one that has done the imports."""

import contextlib
import multiprocessing
import os
import resource
import sys
import time

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["xunet.registry", "xunet.cli.main", "grain"])
PATIENCE = 300  # seconds after which a process counts as hung


def _main(words, log, cache, devices, largest_file):
    import jax

    from xunet.cli.main import main

    jax.config.update("jax_num_cpu_devices", devices)
    jax.config.update("jax_disable_most_optimizations", True)
    jax.config.update("jax_compilation_cache_dir", cache)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    with log.open("a") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    main(words)


@contextlib.contextmanager
def running(words, log, devices=1, largest_file=None):
    """Starts `xunet WORDS`, and kills it at the end of the block if it still runs."""
    arguments = [str(word) for word in words], log, os.environ["XUNET_CACHE"], devices, largest_file
    process = CONTEXT.Process(target=_main, args=arguments)
    process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()


def exit_code(process):
    process.join(PATIENCE)
    assert process.exitcode is not None, "it hangs"
    return process.exitcode


def run(words, log, **options):
    with running(words, log, **options) as process:
        return exit_code(process)


def wait_for(condition, process):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert process.is_alive()
        assert time.monotonic() < deadline
        time.sleep(0.002)
