"""`tabv report`: a flight's report, from its bag."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("bag", type=Path, metavar="BAG", help="a bag that tabv recorded: its folder, or its file")
    add("--out", type=Path, required=True, metavar="DIR", help="write report.html here")


def run(args: argparse.Namespace) -> int:
    from tabv.logs.bags.debrief import Debrief
    from tabv.logs.bags.reader import decoding, read_ticks
    from tabv.logs.bags.storage import Bag
    from tabv.logs.output import make_folder

    bag, debrief, report = Bag(args.bag), Debrief(args.bag), args.out / "report.html"
    make_folder(args.out)
    with decoding(bag):
        for tick in read_ticks(bag):
            debrief.add(tick)
        debrief.write(report, "path", [bag.damage] if bag.damage else [])
    print(report)
    return 0
