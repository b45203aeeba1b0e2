"""Trains and scores every method on the Columbia eyes, and prints the table of docs/results.md.

EYES is the folder or zip of eye crops. Running it again resumes.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from speed_rows import warm

import xunet
from xunet import showcase
from xunet.cli import runtime
from xunet.data.shards import Dataset

ROWS = ("thesis", "sted", "redirtrans", "vecgan", "redirtrans-gan", "ours")
MEASURES = {"gaze_vs_reading": 1, "head_vs_reading": 1, "gaze_vs_label": 1, "head_vs_label": 1}
MEASURES |= {"lpips_vgg": 3, "psnr": 1, "ssim": 3}
HEADINGS = "Row,Training,A picture,Gaze,Head,Gaze vs label,Head vs label,LPIPS,PSNR,SSIM"
BATCH = 8


def cells(row: dict) -> list[str]:
    """The means, with intervals for the first two."""
    found = []
    for name, decimals in MEASURES.items():
        form = f"{{mean:.{decimals}f}}" + " ({low:.1f}, {high:.1f})" * name.endswith("reading")
        found.append(form.format(**row["measures"][name]) if name in row["measures"] else "")
    return found


def costs(out: Path, name: str, sampling: dict) -> list[str]:
    """The CPU time of training, and the time of a picture in a warm batch."""
    minutes = sum(map(float, (out / f"{name}.seconds").read_text().split())) / 60
    model = xunet.load(out / name)
    pairs = showcase.fixed_frames(model, Dataset(out / "data").split("test"), BATCH, 0)
    seconds = warm(lambda: model.redirect_pairs(*pairs, w=sampling["w"], steps=sampling["steps"]))
    return [f"{minutes:.0f} min", f"{1000 * seconds / BATCH:.1f} ms"]


def main() -> None:
    """Rows that are already scored are not run again."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("eyes", metavar="EYES")
    eyes, out = parser.parse_args().eyes, Path(os.environ.get("OUT", "runs/columbia"))
    runtime.configure()
    lines = []
    for name in ROWS:
        if not (results := out / f"{name}-results/results.json").exists():
            script = Path(__file__).with_name("columbia.sh")
            subprocess.run([script, name, eyes], check=True, stdout=sys.stderr)
        _, copy, row = json.loads(results.read_bytes())["rows"]
        lines.append([f"`{name}`", *costs(out, name, row["sampling"]), *cells(row)])
    headings = HEADINGS.split(",")
    for line in (
        headings,
        ["---"] * len(headings),
        ["copy the source", "", "", *cells(copy)],
        *lines,
    ):
        print(f"| {' | '.join(line)} |")


if __name__ == "__main__":
    main()
