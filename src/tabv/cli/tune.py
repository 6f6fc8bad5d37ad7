"""`tabv tune`: search a baseline's parameters in simulation."""

import argparse
from pathlib import Path

from tabv import stack
from tabv.cli.options import add_jobs, add_vehicle, whole_number
from tabv.onboard.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("baseline", choices=("pid", "nmpc", "rule"))
    add(
        "--minutes",
        type=whole_number(1, 1440),
        default=20,
        metavar="N",
        help="of CPU time (default: 20)",
    )
    add(
        "--seed",
        type=whole_number(1000, 2**31),
        default=1000,
        metavar="N",
        help="the first run's; those below 1000 are kept for the evaluation (default: 1000)",
    )
    add(
        "--controller",
        choices=stack.TRACKERS,
        default="learned",
        help="the tracker that the rule is tuned on (default: learned)",
    )
    add_vehicle(parser)
    add_jobs(parser)
    add(
        "--out",
        type=Path,
        required=True,
        metavar="FILE",
        help="the baselines read config/baselines/BASELINE.yaml",
    )


def run(args: argparse.Namespace) -> int:
    from ruamel.yaml import YAML

    from tabv.evaluate.trials.methods import Setup
    from tabv.evaluate.tune import tune
    from tabv.logs.output import make_folder
    from tabv.onboard.airframe import load_airframe

    setup = Setup(load_airframe(args.airframe), args.models)
    if args.out.is_dir():
        raise InputError(f"{args.out}: a folder; --out names the file to write")
    make_folder(args.out.parent)
    parameters, notes = tune(
        args.baseline, setup, args.controller, 60.0 * args.minutes, args.seed, args.jobs
    )
    header = [
        f"From `tabv tune {args.baseline} --minutes {args.minutes} --seed {args.seed}`.",
        *notes,
    ]
    with args.out.open("w", encoding="utf-8") as file:
        file.writelines(f"# {line}\n" for line in header)
        YAML().dump(parameters, file)
    print(*notes, f"Wrote {args.out}", sep="\n")
    return 0
