"""Whole evaluations, of fakes whose pictures show their angles as the colours of two bands."""

import dataclasses
import json
import shutil

import filelock
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from xunet import images, registry
from xunet.card import Card
from xunet.cli import main, runtime
from xunet.data import shards
from xunet.errors import InputError
from xunet.estimator import Estimator
from xunet.evaluation import figures, metrics, scoring
from xunet.evaluation.protocol import Names, Protocol
from xunet.evaluation.run import evaluate
from xunet.redirector import Redirector
from xunet.types import Example, Frames

SIZE = 12
SPAN = [[-20.0, 20.0], [-20.0, 20.0]]
PROTOCOL = Protocol("test", pairs=11, leakage_pairs=6, seed=0)
NAMES = Names("/home/me/model", "/home/me/judge", "/home/me/data")
CARD = Card(
    method="fake",
    config={},
    crop="face",
    image_size=SIZE,
    equalised=False,
    ranges={"gaze": SPAN, "head": SPAN},
    sampling={"sampler": "ddim", "guidance": "plain", "steps": 3, "w": 0.0},
    trained_on={},
    supervised_by=[],
    checksum="model",
)
BIAS = 0.05  # radians that the estimator adds to the gaze's pitch

pytestmark = pytest.mark.filterwarnings("ignore:lpips_")
TUNED = {"started_from": {"checksum": "teacher", "trained_on": {}}}
TUNED_TWICE = {"started_from": {"checksum": "between", "trained_on": TUNED}}


def paint(angles, xp=jnp):
    colours = xp.concatenate([angles, xp.zeros_like(angles[..., :1])], -1)
    return xp.repeat(xp.repeat(colours, SIZE // 2, 1)[:, :, None], SIZE, 2)


def read(weights, pictures):
    return pictures[:, [0, -1], 0, :2] * weights["gain"] + jnp.array([[BIAS, 0], [0, 0]])


def generate(weights, request, keys, sampling):
    """Exact at w = 0. Beyond, it has noise in the gaze, and the gaze drags the head along."""
    source = request.source[:, [0, -1], 0, :2]
    turn = request.target_angles - request.source_angles
    noise = jax.vmap(lambda key: jax.random.uniform(key, (2,)))(keys)
    return paint(source + turn + 0.1 * sampling.w * jnp.stack([noise, turn[:, 0]], 1))


def make_model(**fields):
    choices = {"sampler": ["ddim"], "guidance": ["plain"]}
    return Redirector(dataclasses.replace(CARD, **fields), {}, generate, choices)


def make_estimator(gain=1.0, **fields):
    card = dataclasses.replace(CARD, **{"checksum": "judge"} | fields)
    return Estimator(card, {"gain": np.float32(gain)}, read)


def make_data(path, subjects=3, head_known=lambda row: True, person="", yaw=0.0):
    angles = np.random.default_rng(0).uniform(-0.3, 0.3, (6 * subjects, 2, 2))
    pixels = images.to_pixels(paint(angles, np))
    angles[..., 1] += yaw
    examples = [
        Example(Frames(pixels[i], angles[i], np.array([True, head_known(i)])), f"p{i // 6}", "test")
        for i in range(len(angles))
    ]
    examples = [example._replace(person=person) for example in examples]
    shards.write(examples, path, kind="folder", crop="face")
    return shards.Dataset(path)


def no_weights(trunk):
    raise InputError(f"Could not get /home/me/{trunk}.pth.")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    defaults = {
        "model": make_model(),
        "estimator": make_estimator(),
        "data": make_data(tmp_path_factory.mktemp("data")),
        "protocol": PROTOCOL,
        "names": NAMES,
    }

    def run(out, w=(0, 2), draw=False, **changes):
        given = defaults | changes
        samplings = [given["model"].sampling(w=value) for value in w]
        with pytest.MonkeyPatch.context() as patch:
            if not draw:
                patch.setattr(figures, "write_plot", lambda *_: None)
            return evaluate(out=out, samplings=samplings, **given)

    run.defaults = defaults
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scoring, "CHUNK", 4)
        patch.setattr(metrics, "load_lpips", no_weights)
        compiled = metrics.ImageMetrics(SIZE)
        patch.setattr(scoring, "ImageMetrics", lambda size: compiled)
        yield run


@pytest.fixture(scope="module")
def finished(run, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    return out, run(out, draw=True)


@pytest.fixture
def begun(finished, tmp_path):
    return shutil.copytree(finished[0], tmp_path / "out")


def means(row):
    return {name: found["mean"] for name, found in row["measures"].items()}


def test_an_exact_model_has_only_the_estimators_own_error(finished):
    real, copy, exact, _ = map(means, finished[1]["rows"])
    assert real.keys() == {"gaze_vs_label", "head_vs_label"}
    assert real["gaze_vs_label"] == pytest.approx(np.degrees(BIAS), abs=0.2)
    assert exact["gaze_vs_label"] == pytest.approx(np.degrees(BIAS), abs=0.3)
    assert max(exact["gaze_vs_reading"], exact["head_vs_reading"]) < 0.5
    assert min(copy["gaze_vs_reading"], copy["head_vs_reading"]) > 8
    assert exact["psnr"] > 45 > copy["psnr"]
    assert exact["ssim"] > 0.99 > copy["ssim"]


def test_leakage_sees_the_coupling_and_not_the_noise(finished):
    *_, exact, coupled = map(means, finished[1]["rows"])
    assert exact["gaze_to_head"] == pytest.approx(0, abs=1e-3)
    assert 1 < coupled["gaze_to_head"] < 0.2 * 18 * 2**0.5
    assert coupled["head_to_gaze"] == pytest.approx(0, abs=1e-3)


def test_leakage_is_the_same_beyond_a_profile(run, tmp_path):
    model, estimator = run.defaults["model"], run.defaults["estimator"]
    split = make_data(tmp_path, yaw=2.0).split("test")
    scores = []
    for faces in (run.defaults["data"].split("test"), split):
        scorer = scoring.Scorer(model, estimator, faces, PROTOCOL, ["gaze", "head"])
        scores.append(scorer.generated(0, scorer.real(0), model.sampling(w=2))["gaze_to_head"])
    np.testing.assert_allclose(*scores, atol=0.01)


def test_every_pair_counts_and_each_row_says_how_it_was_sampled(finished):
    *_, exact, guided = finished[1]["rows"]
    assert {name: m["pairs"] for name, m in guided["measures"].items()} == {
        name: 6 if "_to_" in name else 11 for name in guided["measures"]
    }
    assert exact["sampling"] == CARD.sampling | {"passes": 3}
    assert guided["sampling"] == CARD.sampling | {"w": 2, "passes": 6}


def test_one_persons_subjects_give_no_interval(run, finished, tmp_path):
    record = run(tmp_path / "out", w=[0], data=make_data(tmp_path / "data", person="ann"))
    assert (finished[1]["people"], record["people"], record["protocol"]["subjects"]) == (3, 1, 3)
    assert {measure["low"] for measure in record["rows"][-1]["measures"].values()} == {None}


def test_the_reports_are_written_without_this_machines_paths(finished):
    out, results = finished
    assert json.loads((out / "results.json").read_text()) == results
    for name in ("results.json", "results.md", "results.tex", "setup.json"):
        assert "/home" not in (out / name).read_text()
    for name in ("results.md", "results.tex"):
        assert "not measured" in (out / name).read_text()
        assert "weights could not be obtained" in (out / name).read_text()
    for name in ("samples.png", "error_by_turn.png"):
        assert images.read(out / name).std() > 0


def test_resuming_and_adding_w_give_the_unbroken_results(run, finished, tmp_path, monkeypatch):
    calls, original = [], scoring.Scorer.generated

    def generated(self, start, real, sampling):
        calls.append((sampling.w, start))
        if len(calls) == 2:
            raise KeyboardInterrupt
        return original(self, start, real, sampling)

    monkeypatch.setattr(scoring.Scorer, "generated", generated)
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, w=[2])
    assert not (tmp_path / "results.json").exists()
    monkeypatch.delattr(scoring.Scorer, "real")
    monkeypatch.delattr(scoring.Scorer, "copied")
    assert len(run(tmp_path, w=[0])["rows"]) == 3
    assert run(tmp_path, w=[2, 2]) == finished[1]
    assert calls == [(2, 0), (2, 4), (0, 0), (0, 4), (0, 8), (2, 4), (2, 8)]


@pytest.mark.parametrize(
    ("field", "change"),
    [
        ("model.checksum", lambda _: {"model": make_model(checksum="other")}),
        ("estimator.checksum", lambda _: {"estimator": make_estimator(checksum="other")}),
        ("data.fingerprint", lambda path: {"data": make_data(path / "data", subjects=2)}),
        ("protocol.seed", lambda _: {"protocol": dataclasses.replace(PROTOCOL, seed=1)}),
        ("protocol.pairs", lambda _: {"protocol": dataclasses.replace(PROTOCOL, pairs=None)}),
    ],
)
def test_another_evaluation_in_the_same_folder_is_refused(run, begun, tmp_path, field, change):
    with pytest.raises(InputError, match=f"whose {field} is"):
        run(begun, **change(tmp_path))


def test_a_folder_that_holds_other_things_is_left_alone(run, tmp_path):
    (tmp_path / "results.json").write_text("mine")
    with pytest.raises(InputError, match="not an empty folder"):
        run(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_folder_in_use_is_refused(run, begun):
    with filelock.FileLock(begun / ".lock"), pytest.raises(InputError, match="Another"):
        run(begun)


@pytest.mark.parametrize("name", ["setup.json", "scores/real/0000004.npz"])
def test_a_damaged_file_is_named(run, begun, name):
    (begun / name).write_bytes((begun / name).read_bytes()[:100])
    with pytest.raises(InputError, match=f"{name} is damaged"):
        run(begun)


@pytest.mark.parametrize(
    ("message", "model", "estimator"),
    [
        ("supervised", {"supervised_by": ["judge"]}, {}),
        ("fine-tuning", {"supervised_by": ["teacher"]}, {"trained_on": TUNED_TWICE}),
        ("fine-tuning", {"supervised_by": ["run"]}, {"related": ["run"]}),
        ("fine-tuning", {"related": ["judge"]}, {}),
        ("model was made for eye crops", {"crop": "eye"}, {}),
        ("judge was made for eye crops", {}, {"crop": "eye"}),
        ("learnt from raw", {"equalised": True}, {}),
        ("reads no direction", {}, {"ranges": {}}),
        ("untrained", {}, {"gain": 0}),
        ("untrained", {}, {"gain": np.nan}),
    ],
)
def test_an_unfit_judge_is_refused_before_any_work(run, tmp_path, message, model, estimator):
    with pytest.raises(InputError, match=message):
        run(
            tmp_path / "out",
            model=make_model(**model),
            estimator=make_estimator(**estimator),
            protocol=dataclasses.replace(PROTOCOL, pairs=1),
        )
    assert not (tmp_path / "out").exists()


@pytest.fixture(scope="module")
def gaze_only():
    return make_model(ranges={"gaze": SPAN})


def test_a_gaze_only_model_has_a_head_error_and_one_leakage(run, gaze_only, tmp_path):
    _, copy, model = map(means, run(tmp_path, w=[0], model=gaze_only)["rows"])
    assert model["head_vs_reading"] == pytest.approx(copy["head_vs_reading"])
    assert "gaze_to_head" in model and "head_to_gaze" not in model


@pytest.mark.parametrize("ranges", [{"gaze": SPAN}, {"gaze": SPAN, "head": [[0, 0], [0, 0]]}])
def test_a_direction_that_the_estimator_never_learnt_is_left_out(run, tmp_path, ranges):
    results = run(tmp_path, w=[0], estimator=make_estimator(ranges=ranges))
    assert results["not_measured"]["head"] == "the estimator never learnt it"
    names = {name for row in results["rows"] for name in row["measures"]}
    assert {name for name in names if "head" in name} == {"head_to_gaze"}


def test_a_direction_without_labels_is_left_out(run, gaze_only, tmp_path):
    data = make_data(tmp_path / "data", subjects=1, head_known=lambda row: False)
    results = run(tmp_path / "out", w=[0], model=gaze_only, data=data, draw=True)
    assert results["protocol"]["leakage_pairs"] == 0
    assert not any("head" in name for row in results["rows"] for name in row["measures"])
    assert results["rows"][-1]["measures"]["psnr"]["low"] is None


def test_a_missing_label_is_not_taken_for_zero(run, gaze_only, tmp_path):
    data = make_data(tmp_path / "data", head_known=lambda row: row < 6)
    real, *_ = run(tmp_path / "out", w=[], model=gaze_only, data=data)["rows"]
    assert real["measures"]["head_vs_label"]["mean"] < 0.5
    assert real["measures"]["head_vs_label"]["pairs"] in (3, 4)


def test_an_equalised_model_is_compared_with_equalised_targets(run):
    model, estimator = make_model(equalised=True), make_estimator(equalised=True)
    split = run.defaults["data"].split("test")
    scorer = scoring.Scorer(model, estimator, split, PROTOCOL, ["gaze"])
    real = scorer.real(0)
    for scores, rows in ((real, scorer.targets), (scorer.copied(0, real), scorer.sources)):
        raw = split.read(rows[:4]).pixels
        np.testing.assert_array_equal(scores["pictures"], images.equalise(raw))
    np.testing.assert_array_equal(
        real["readings"], estimator.read(split.read(scorer.targets[:4])[0])
    )


@pytest.fixture
def command(run, tmp_path, monkeypatch):
    monkeypatch.setattr(runtime, "configure", lambda: None)
    monkeypatch.setattr(main.signal, "signal", lambda *_: None)
    monkeypatch.setattr(figures, "write_plot", lambda *_: None)
    monkeypatch.setattr(registry, "locate", lambda name: tmp_path / name)
    monkeypatch.setattr(registry, "load", lambda _: run.defaults["model"])
    monkeypatch.setattr(registry, "load_estimator", lambda _: run.defaults["estimator"])
    inputs = ["--checkpoint=model", "--estimator=judge", f"--data={run.defaults['data'].path}"]
    return lambda *flags: main.main(["evaluate", *inputs, f"--out={tmp_path / 'out'}", *flags])


def test_the_command_prints_the_tables(command, tmp_path, capsys):
    command("--pairs=all", "--w=1,0", "--steps=2", "--leakage-pairs=0")
    printed = capsys.readouterr().out
    assert printed == (tmp_path / "out" / "results.md").read_text()
    assert "w=1, plain, ddim x2 | 4 " in printed and "18 pairs" in printed
    assert "Leakage" not in printed


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--pairs=0", "--pairs"),
        ("--seed=-1", "--seed"),
        ("--leakage-pairs=-1", "--leakage-pairs"),
        ("--split=val", "no val split"),
        ("--w=0,-1", "w must be"),
        ("--out=judge/results", "lie in the input"),
    ],
)
def test_the_command_refuses_bad_flags(command, tmp_path, capsys, flag, message):
    with pytest.raises(SystemExit) as stop:
        command(flag)
    assert message in f"{stop.value} {capsys.readouterr().err}"
    assert not (tmp_path / "out").exists()


class Brightness:
    """Stands in for ArcFace."""

    checksum = "arcface"

    def __call__(self, a, b):
        return np.abs(a.mean((1, 2, 3)) - b.mean((1, 2, 3)))


def test_a_correction_is_measured_against_the_inversion_alone(run, tmp_path):
    def invert(weights, request, keys, sampling):
        return paint(jnp.where(request.turned[..., None], request.target_angles, 0.0))

    model = Redirector(dataclasses.replace(CARD, sampling={}), {}, invert, {})
    model.reader = make_estimator()
    protocol = dataclasses.replace(PROTOCOL, correct=True)
    data = make_data(tmp_path / "data", head_known=lambda row: False)
    given = {"model": model, "data": data, "protocol": protocol, "identity": Brightness()}
    rows = run(tmp_path / "out", w=[None], draw=True, **given)["rows"]
    assert [row["label"] for row in rows[1:]] == ["Inversion alone", "fake"]
    alone, corrected = map(means, rows[1:])
    for name in ("gaze_vs_reading", "head_vs_reading"):
        assert alone[name] > 5 > 0.5 > corrected[name]
    assert alone["identity"] == pytest.approx(corrected["identity_vs_inverted"], abs=0.3)
    assert alone["identity"] > 1 > corrected["identity"]
    with pytest.raises(InputError, match="nothing to correct"):
        run(tmp_path / "other", protocol=protocol)
