"""`tabv params`: print an airframe's PX4 parameters as a QGroundControl file."""

import argparse
from pathlib import Path

from tabv import share
from tabv.onboard.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--airframe",
        type=Path,
        default=share.AIRFRAME,
        metavar="FILE",
        help="default: the shipped one",
    )


def run(args: argparse.Namespace) -> int:
    from tabv.onboard.airframe import load_airframe
    from tabv.onboard.px4_parameters import qgroundcontrol_file

    airframe = load_airframe(args.airframe)
    try:
        print(qgroundcontrol_file(airframe), end="")
    except InputError as error:
        raise InputError(f"{args.airframe}: {error}") from error
    return 0
