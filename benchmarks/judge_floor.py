"""How far the judge's reading of a target can be foreseen: a yardstick, not a strict bound.

A redirector knows one source and the wanted angles, but not the accidents of the real target. The
oracle here is also told the judge's reading of the source, and needs to draw nothing: it predicts
the target's reading by least squares, fitted on the very pairs that it is scored on.
"""

import argparse
from pathlib import Path

import numpy as np

import xunet
from xunet.data.shards import Dataset
from xunet.geometry import degrees_between


def main() -> None:
    """Prints the oracle's error for gaze and for head."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder from xunet prepare")
    parser.add_argument("judge", type=Path, help="an estimator")
    args = parser.parse_args()
    split = Dataset(args.data).split("test")
    read = xunet.load_estimator(args.judge).read(split.read(range(len(split))).pixels)
    same = split.subjects[:, None] == split.subjects
    sources, targets = np.nonzero(same & ~np.eye(len(split), dtype=bool))
    given = np.hstack([split.angles[sources], split.angles[targets], read[sources]])
    given = np.insert(np.float64(given).reshape(len(sources), -1), 0, 1, axis=1)
    fitted = given @ np.linalg.lstsq(given, read[targets].reshape(-1, 4))[0]
    gaze, head = degrees_between(fitted.reshape(-1, 2, 2), read[targets]).mean(0)
    print(f"gaze {gaze:.2f}°, head {head:.2f}°")


if __name__ == "__main__":
    main()
