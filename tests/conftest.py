import functools
import os
import tempfile

import hypothesis
import jax
import pytest
from helpers import random_export, tiny

import xunet
from xunet import configs
from xunet.cli.main import main
from xunet.data import shards
from xunet.data.mixture import Mixture
from xunet.data.sources.drawn import examples
from xunet.methods.method import describe, imported
from xunet.perception import arcface, irse
from xunet.types import DIRECTIONS

jax.config.update("jax_num_cpu_devices", 4)
jax.config.update("jax_disable_most_optimizations", True)  # compiling is most of the tests' time
CACHE = tempfile.TemporaryDirectory()
os.environ["XUNET_CACHE"] = CACHE.name
jax.config.update("jax_compilation_cache_dir", CACHE.name)  # so a repeated run compiles once
hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    """Ten drawn people: eight to train on, one for validation and one for testing."""
    path = tmp_path_factory.mktemp("drawn") / "data"
    shards.write(examples(subjects=10, frames=4), path, kind="drawn", crop="face")
    return path


@pytest.fixture(scope="session")
def trained(tmp_path_factory, drawn):
    """The work directory of four unbroken steps of the tiny face config."""
    workdir = tmp_path_factory.mktemp("trained") / "run"
    config = tiny("face", train__steps=4, train__checkpoint_every=2, train__sheet_every=4)
    xunet.train_and_evaluate(config, workdir, drawn)
    return workdir


@pytest.fixture(scope="session")
def teacher(tmp_path_factory, drawn):
    """The export of a small estimator of raw 32 px faces, with random weights."""
    out, config = tmp_path_factory.mktemp("teacher") / "export", configs.load("estimator_small")
    config.data.image_size, config.model.width = 32, 2
    random_export(out, describe(config, Mixture([shards.Dataset(drawn)]), DIRECTIONS))
    return out


@pytest.fixture
def small_arcface(tmp_path, monkeypatch):
    """The export of a shrunken ArcFace, with random weights."""
    monkeypatch.setattr(arcface, "SIZE", 16)
    monkeypatch.setattr(arcface, "WIDTH", 8)
    monkeypatch.setattr(irse, "Backbone", functools.partial(irse.Backbone, (8,) * 4, (1,) * 4))
    out = tmp_path / "arcface"
    random_export(out, imported({"method": "arcface"}, "a test", "face"))
    return out


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Runs `xunet ...` in a scratch folder, and returns its output or else its one error line."""
    monkeypatch.chdir(tmp_path)

    def run(*words, fails=False):
        words = [str(word) for word in words]
        if not fails:
            main(words)
            return capsys.readouterr().out
        with pytest.raises(SystemExit) as stop:
            main(words)
        code = stop.value.code
        assert code
        [line] = (code if isinstance(code, str) else capsys.readouterr().err).splitlines()
        assert line.startswith("error: ")
        return line

    return run
