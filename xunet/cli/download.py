"""Fetch all outside weights now, for a machine that is offline later."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has no flags."""


def run(args: argparse.Namespace) -> None:
    """Lists the files."""
    from xunet.perception.downloads import download_all

    for path in download_all():
        print(path)
