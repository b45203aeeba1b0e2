"""`xunet sample`, from a checkout. See `python sample.py --help`."""

import sys

from xunet.cli.main import main

if __name__ == "__main__":
    main(["sample", *sys.argv[1:]])
