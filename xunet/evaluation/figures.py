"""The sample sheet, and the plot of error against the size of the turn."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from xunet import images, sheets
from xunet.evaluation.results import Record
from xunet.evaluation.scoring import Scores
from xunet.files import whole_file
from xunet.types import Array

BINS = 8
REFERENCES = {"reading": "the reading of the real target", "label": "the label"}
STYLES = {"real": "k:", "copy": "k--", "model": "o-"}

Scored = Sequence[tuple[Record, Scores]]
"""Each row of the results with its scores: the real targets, the copy, and then the model."""


def write_sheet(
    path: Path, rows: Scored, directions: Sequence[str], inverted: bool = False
) -> None:
    """For the first pairs: the source, each of the model's pictures, and the target."""
    (_, real), (_, copy), *generated = rows
    columns = [copy, *(scores for _, scores in generated), real]
    cells = np.stack([scores["pictures"] for scores in columns], axis=1)
    first = "inversion" if inverted else "source"
    headings = [first, *(row["label"].replace(", ", "\n") for row, _ in generated), "target"]
    turns = {name: copy[f"{name}_turn"] for name in directions}
    captions = [
        "\n".join(f"{name} turn {t[pair]:.0f}°" for name, t in turns.items() if t[pair] >= 0)
        for pair in range(len(cells))
    ]
    images.write(path, sheets.sheet(cells, headings, captions))


def binned(turns: Array, errors: Array) -> tuple[Array, Array]:
    """The mean turn and the mean error in each occupied bin, of `BINS` equally wide ones."""
    known = np.isfinite(turns + errors)
    turns, errors = turns[known], errors[known]
    edges = np.linspace(0, turns.max(initial=0), BINS + 1)
    _, bins, counts = np.unique(
        np.digitize(turns, edges[1:-1]), return_inverse=True, return_counts=True
    )
    return np.bincount(bins, turns) / counts, np.bincount(bins, errors) / counts


def write_plot(path: Path, rows: Scored, directions: Sequence[str]) -> None:
    """One panel for each direction and each kind of error."""
    figure = Figure((10, 3.5 * len(directions) + 0.5), dpi=120, layout="constrained")
    panels = figure.subplots(len(directions), len(REFERENCES), squeeze=False, sharey="row")
    _, copy = rows[1]
    for name, line in zip(directions, panels, strict=True):
        for (reference, words), axes in zip(REFERENCES.items(), line, strict=True):
            for row, scores in rows:
                if (errors := scores.get(f"{name}_vs_{reference}")) is not None:
                    points = binned(copy[f"{name}_turn"], errors)
                    axes.plot(*points, STYLES[row["kind"]], label=row["label"], markersize=4)
            axes.set(
                xlabel=f"{name} turn (°)", ylabel=f"{name} error (°)", title=f"Against {words}"
            )
            axes.grid(alpha=0.3)
        line[0].set_ylim(bottom=0)
    figure.legend(*panels[0, -1].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    with whole_file(path) as staged:
        figure.savefig(staged)
