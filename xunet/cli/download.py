"""Fetch all outside weights now, for a machine that is offline later."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has no flags."""


def run(args: argparse.Namespace) -> None:
    """Lists the files."""
    from xunet.downloads import download_all
    from xunet.faces import networks
    from xunet.perception import downloads

    for path in download_all([*networks.FILES, *downloads.FILES]):
        print(path)
