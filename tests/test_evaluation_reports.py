import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xunet.evaluation import figures, results, tables

seeded = settings(derandomize=True, deadline=None, max_examples=40)
errors = st.floats(0, 180)
scored_pairs = st.lists(st.tuples(errors, st.integers(0, 5)), min_size=1, max_size=20)


def columns(pairs):
    return map(np.array, zip(*pairs, strict=True))


@seeded
@given(scored_pairs)
def test_an_interval_holds_the_mean_and_stays_among_the_values(pairs):
    values, subjects = columns(pairs)
    found = results.estimate(values, subjects, seed=0)
    assert found["mean"] == pytest.approx(values.mean())
    if len(set(subjects)) == 1:
        assert found["low"] is found["high"] is None
    else:
        order = [values.min(), found["low"], found["mean"], found["high"], values.max()]
        assert (np.diff(order) > -1e-9).all()


@seeded
@given(scored_pairs)
def test_repeating_each_subjects_pairs_does_not_narrow_the_interval(pairs):
    once, twice = (results.estimate(*columns(p), seed=0) for p in (pairs, pairs * 2))
    assert twice == pytest.approx(once | {"pairs": 2 * len(pairs)})


def test_the_interval_is_the_normal_one_for_many_subjects():
    values = np.random.default_rng(0).normal(size=400)
    found = results.estimate(values, np.arange(400), seed=0)
    assert found["high"] - found["low"] == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.08)


@seeded
@given(st.lists(errors | st.just(np.nan), max_size=30))
def test_binning_keeps_a_straight_line_and_skips_unknown_turns(turns):
    x, y = figures.binned(np.array(turns), 2 * np.array(turns) + 1)
    assert len(x) <= figures.BINS and (np.diff(x) > 0).all()
    assert bool(len(x)) == np.isfinite(turns).any()
    np.testing.assert_allclose(y, 2 * x + 1)


def record(name):
    network = {"name": name, "step": 1, "checksum": "0" * 64}
    measures = {"psnr": {"mean": 20.0, "low": 0.0, "high": 21.126}}
    protocol = {"split": "test", "pairs": 4, "leakage_pairs": 0, "subjects": 2, "seed": 0}
    return {
        "model": network,
        "estimator": network,
        "data": {"name": name, "fingerprint": "0"},
        "protocol": protocol | {"pixels": "equalised", "image_size": 32, "confidence": 0.95},
        "people": 2,
        "not_measured": {},
        "rows": [{"label": name, "sampling": {"passes": 8}, "measures": measures}],
    }


@pytest.mark.parametrize("render", [tables.markdown, tables.latex])
def test_a_table_gives_its_pixel_space_and_intervals(render):
    text = render(record("model"))
    assert "in equalised pixels at 32 px" in text and "20.00 (0.00, 21.13)" in text
    assert "Gaze" not in text and "SSIM" not in text


@seeded
@given(st.text("a\\`*_[]<>|&~$#%^{}", min_size=1))
@pytest.mark.parametrize(
    ("render", "escape", "markup"),
    [
        (tables.markdown, r"\\.", r"[\\`*_\[\]<>|&~$]"),
        (tables.latex, r"\\[#$%&_{}]|\\text[a-z]+\{\}", r"[\\#$%&_{}~^<>|]"),
    ],
)
def test_names_add_no_markup(render, escape, markup, name):
    def live(text):
        return re.findall(markup, re.sub(escape, "", render(record(text))))

    assert live(name) == live("a")
