"""`xunet train`, from a checkout. See `python train.py --help`."""

import sys

from xunet.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
