"""A whole evaluation: the checks, the scores that are still missing, and the reports."""

import json
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from xunet.data.shards import Dataset
from xunet.errors import InputError
from xunet.estimator import Estimator
from xunet.evaluation import figures, judge, results, tables
from xunet.evaluation.metrics import Identity
from xunet.evaluation.protocol import Names, Protocol
from xunet.evaluation.results import Record
from xunet.evaluation.scoring import Scorer
from xunet.evaluation.store import Store, claim
from xunet.files import write_text
from xunet.redirector import Redirector
from xunet.request import ONE_PASS, Sampling
from xunet.types import DIRECTIONS


def evaluate(
    model: Redirector,
    estimator: Estimator,
    data: Dataset,
    out: Path,
    protocol: Protocol,
    samplings: Sequence[Sampling],
    names: Names,
    identity: Identity | None = None,
) -> Record:
    """Scores each of `samplings` into `out`, or resumes there. Returns what results.json holds."""
    if protocol.correct and model.sampling() != ONE_PASS:
        raise InputError(
            f"{names.model} inverts nothing, so it has nothing to correct. Drop --correct."
        )
    split = data.split(protocol.split)
    judge.require_compatible(model.card, estimator.card, data, names)
    left_out = {} if protocol.correct else judge.left_out(estimator.card, split, names)
    directions = [name for name in DIRECTIONS if name not in left_out]
    judge.require_reader_of(directions, estimator, split, model.card, names)
    scorer = Scorer(model, estimator, split, protocol, directions, identity)
    not_measured = left_out | scorer.metrics.missing
    setup = results.describe(scorer, data, names, not_measured)
    with claim(out, setup, scorer.chunks) as store:
        _score(scorer, store, samplings)
        rows = _rows(scorer, store)
        record = setup | {"people": len(set(split.people(scorer.sources)))}
        record |= {"not_measured": not_measured, "rows": [row for row, _ in rows]}
        write_text(out / "results.json", json.dumps(record, indent=2, allow_nan=False))
        write_text(out / "results.md", tables.markdown(record))
        write_text(out / "results.tex", tables.latex(record))
        figures.write_sheet(out / "samples.png", rows, directions, protocol.correct)
        figures.write_plot(out / "error_by_turn.png", rows, directions)
    return record


def _score(scorer: Scorer, store: Store, samplings: Sequence[Sampling]) -> None:
    for start in store.real.missing():
        store.real.write(start, scorer.real(start))
    missing = store.copy.missing()
    for start in tqdm(missing, "Real images", unit=" chunks", disable=not missing):
        store.copy.write(start, scorer.copied(start, store.real.read(start)))
    rows = {sampling: store.add(sampling) for sampling in samplings}
    work = {
        (sampling, start): sampling.passes * scorer.picture_count(start)
        for sampling, row in rows.items()
        for start in row.missing()
    }
    with tqdm(total=sum(work.values()), unit=" passes", unit_scale=True, disable=not work) as bar:
        for (sampling, start), passes in work.items():
            bar.set_description(str(sampling))
            rows[sampling].write(start, scorer.generated(start, store.real.read(start), sampling))
            bar.update(passes)


def _rows(scorer: Scorer, store: Store) -> figures.Scored:
    saved = [("real", store.real.joined(), None), ("copy", store.copy.joined(), None)]
    generated = [("model", row.joined(), sampling) for sampling, row in store.finished().items()]
    return [
        (results.row(scorer, kind, scores, sampling), scores)
        for kind, scores, sampling in [*saved, *generated]
    ]
