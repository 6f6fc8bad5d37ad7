"""Options that several commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path

from tabv import share


def whole_number(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or len(text) > 20 or not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"must be a whole number from {low} to {high}")
        return int(text)

    return parse


def add_vehicle(parser: argparse.ArgumentParser) -> None:
    """`--airframe` and `--models`."""
    shipped = "default: the shipped one"
    parser.add_argument(
        "--airframe", type=Path, default=share.AIRFRAME, metavar="FILE", help=shipped
    )
    parser.add_argument("--models", type=Path, default=share.MODELS, metavar="DIR", help=shipped)


def add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs", type=whole_number(1, 512), metavar="N", help="processes (default: one a core)"
    )
