"""Training and sampling at full size, on random weights."""

import functools
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from speed_rows import Row, warm

BATCHES = {  # for each device, by platform
    "thesis": {"cpu": 1, "gpu": 4},
    "gazecapture": {"cpu": 4, "gpu": 64},
}


def jobs(name: str) -> list[Callable[[Path], Iterator[Row]]]:
    """Of one config."""
    return [functools.partial(job, name) for job in (sampling, training)]


def matrix_product(scratch: Path) -> Iterator[Row]:
    """The machine's best rate, in the type that the networks use on it."""
    import jax

    from xunet import devices

    size, dtype = 2048 if jax.default_backend() == "cpu" else 8192, devices.activation_dtype("auto")
    matrix, square = jax.numpy.ones((size, size), dtype), jax.jit(lambda x: x @ x)
    rate = 2 * size**3 / warm(lambda: square(matrix).block_until_ready()) * jax.device_count()
    work = f"a {dtype} matrix product on {jax.devices()[0].device_kind}"
    yield Row(work, f"{rate / 1e9:,.0f} GFLOP/s", flops=rate)


def _task(name: str, scratch: Path) -> tuple[Any, Any]:
    """The config with its denoising loss alone, as the peer has it, and its task."""
    import jax

    from xunet import configs, registry
    from xunet.data import shards
    from xunet.data.mixture import Mixture
    from xunet.data.sources import drawn

    if not (data := scratch / "drawn").exists():
        shards.write(drawn.examples(8, 8), data, kind="drawn", crop="face")
    config = configs.load(name)
    config.loss.update(gaze=0.0, head=0.0, features=0.0, slack=0)
    config.train.batch_size = BATCHES[name][jax.default_backend()] * jax.device_count()
    return config, registry.METHODS["xunet"].task(config, Mixture([shards.Dataset(data)]))


def sampling(name: str, scratch: Path) -> Iterator[Row]:
    """A picture at the config's defaults or, where that takes minutes, one more step of it."""
    from xunet.methods.xunet.sampling import wrap
    from xunet.modules import weights_of

    config, task = _task(name, scratch)
    model, ahead = wrap(task.card, task.model, weights_of(task.model)), (0, 0)

    def seconds(count: int, steps: int) -> float:
        pixels, known = np.zeros((count, 128, 128, 3), np.uint8), {"source_head": ahead}
        return warm(lambda: model.redirect(pixels, ahead, source_gaze=ahead, steps=steps, **known))

    if config.sampling.steps > 8:
        step = seconds(1, 2) - seconds(1, 1)
        yield Row(f"`{name}`, a guided sampling step", f"{step:.3g} s")
        return
    for count in (1, 8):
        each = seconds(count, config.sampling.steps) / count
        yield Row(f"`{name}`, a finished picture, {count} at a time", f"{each:.3g} s")


def training(name: str, scratch: Path) -> Iterator[Row]:
    """One step of the real loop."""
    import jax

    from xunet import devices
    from xunet.training.step import initial_state, make_step

    config, task = _task(name, scratch)
    state, count = devices.stacked(initial_state(task)), config.train.batch_size
    batch = jax.tree.map(
        lambda x: x.reshape(jax.device_count(), -1, *x.shape[1:]), next(task.batches(0))
    )
    start = time.perf_counter()
    step = make_step(task, 0, 1000).lower(state, {}, batch, np.int32(1)).compile()
    compiling = time.perf_counter() - start

    def advance() -> None:
        nonlocal state
        state, _ = jax.block_until_ready(step(state, {}, batch, np.int32(1)))

    seconds = warm(advance)
    speed = (
        f"{seconds:.3g} s ({count / seconds:.3g} images/s), after {compiling:.0f} s of compiling"
    )
    flops = step.cost_analysis()["flops"] * jax.device_count() / seconds
    yield Row(f"`{name}`, a training step at batch {count}", speed, flops=flops)
