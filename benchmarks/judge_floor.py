"""The error against the judge's reading that even a perfect redirector would keep.

A redirector knows the person and the wanted angles, but not the accidents of the one real target,
such as how it was cropped. So the best that it can aim for is a fit of the judge's readings to the
labels, made for each subject. Each image is left out of the fit that predicts it.
"""

import argparse
from pathlib import Path

import numpy as np

import xunet
from xunet.data.shards import Dataset
from xunet.geometry import degrees_between


def main() -> None:
    """Prints the floor for gaze and for head."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder from xunet prepare")
    parser.add_argument("judge", type=Path, help="an estimator")
    args = parser.parse_args()
    split = Dataset(args.data).split("test")
    read = xunet.load_estimator(args.judge).read(split.read(range(len(split))).pixels)
    errors = []
    for subject in np.unique(split.subjects):
        rows = split.subjects == subject
        labels = np.insert(np.float64(split.angles[rows]).reshape(-1, 4), 0, 1, axis=1)
        hat, own = labels @ np.linalg.pinv(labels), read[rows].reshape(-1, 4)
        fitted = own - (own - hat @ own) / (1 - hat.diagonal())[:, None]
        errors.append(degrees_between(fitted.reshape(-1, 2, 2), read[rows]))
    gaze, head = np.concatenate(errors).mean(0)
    print(f"gaze {gaze:.2f}°, head {head:.2f}°")


if __name__ == "__main__":
    main()
