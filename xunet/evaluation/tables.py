"""The results as tables, in Markdown and in LaTeX."""

import re
from collections.abc import Iterator

from xunet.evaluation.results import Record

TABLES = {  # title: {measure: (heading, decimals)}
    "Redirection error in degrees, against the estimator's reading of the real target "
    "(as in the thesis) and against the label (as in ST-ED)": {
        "gaze_vs_reading": ("Gaze vs reading", 2),
        "head_vs_reading": ("Head vs reading", 2),
        "gaze_vs_label": ("Gaze vs label", 2),
        "head_vs_label": ("Head vs label", 2),
    },
    "Likeness to the real target, in {pixels} pixels at {image_size} px": {
        "lpips_alex": ("LPIPS (AlexNet)", 3),
        "lpips_vgg": ("LPIPS (VGG)", 3),
        "psnr": ("PSNR (dB)", 2),
        "ssim": ("SSIM", 3),
        "identity": ("Identity", 3),
        "identity_vs_inverted": ("Identity vs its inversion", 3),
    },
    "Leakage in degrees, on the first {leakage_pairs} pairs": {
        "gaze_to_head": ("Gaze to head", 2),
        "head_to_gaze": ("Head to gaze", 2),
    },
}
LATEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def _cell(found: Record | None, decimals: int) -> str:
    if found is None:
        return "-"
    mean, low, high = (f"{found[key] or 0:.{decimals}f}" for key in ("mean", "low", "high"))
    return mean if found["low"] is None else f"{mean} ({low}, {high})"


def _tables(results: Record) -> Iterator[tuple[str, list[list[str]]]]:
    """The title and the cells of each table that has anything to show, headings first."""
    skipped = results["not_measured"]
    for title, columns in TABLES.items():
        rows = [row for row in results["rows"] if row["measures"].keys() & columns]
        shown = [m for m in columns if m in skipped or any(m in row["measures"] for row in rows)]
        lines = [["", "Passes", *(columns[name][0] for name in shown)]]
        for row in rows:
            cells = [
                "not measured" if m in skipped else _cell(row["measures"].get(m), columns[m][1])
                for m in shown
            ]
            passes = str(row["sampling"]["passes"]) if row["sampling"] else "-"
            lines.append([row["label"], passes, *cells])
        if rows:
            yield title.format(**results["protocol"]), lines


def _notes(results: Record) -> list[str]:
    protocol, data = results["protocol"], results["data"]
    model, estimator = (
        "{name} (step {step}, checksum {checksum:.8})".format(**results[key])
        for key in ("model", "estimator")
    )
    intervals = (
        f"In brackets: {protocol['confidence']:.0%} intervals over {results['people']} people."
        if results["people"] > 1
        else "There is one person, so there are no intervals."
    )
    return [
        f"Model: {model}. Estimator: {estimator}.",
        f"Data: {data['name']} (fingerprint {data['fingerprint']}), {protocol['split']} split, "
        f"{protocol['pairs']} pairs, seed {protocol['seed']}; "
        f"{protocol['pixels']} pixels at {protocol['image_size']} px.",
        "A diffusion model's rows give w, the guidance, the sampler and its steps.",
        intervals,
        *(f"Not measured: {name}, as {why}." for name, why in results["not_measured"].items()),
    ]


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", text)


def markdown(results: Record) -> str:
    """Tables that line up as plain text too."""
    blocks = []
    for title, cells in _tables(results):
        lines = [[_markdown_text(cell) for cell in line] for line in cells]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        padded = (" | ".join(map(str.ljust, line, widths, strict=True)) for line in lines)
        blocks += [f"{title}:", "\n".join(f"| {line} |" for line in padded)]
    notes = "\n".join(f"- {_markdown_text(note)}" for note in _notes(results))
    return "\n\n".join([*blocks, notes])


def latex(results: Record) -> str:
    """Tables to include in a document that loads booktabs."""
    blocks = []
    for title, cells in _tables(results):
        head, *body = (" & ".join(c.translate(LATEX) for c in line) + r" \\" for line in cells)
        lines = [
            r"\begin{table}\centering\scriptsize",
            rf"\caption{{{title}.}}",
            rf"\begin{{tabular}}{{l{'r' * (len(cells[0]) - 1)}}}",
            *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table}",
        ]
        blocks.append("\n".join(lines))
    return "\n\n".join([*blocks, "\n".join(_notes(results)).translate(LATEX)])
