"""`tabv replay`: run the onboard code on a bag's inputs, and compare its outputs with the bag's."""

import argparse
import json
import math
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tabv import share
from tabv.onboard.errors import InputError

if TYPE_CHECKING:
    from tabv.logs.bags.storage import Bag
    from tabv.logs.bags.ticks import Tick


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, flown = parser.add_argument, "default: what the bag flew with"
    add("bag", type=Path, metavar="BAG", help="a bag's folder, or its .mcap or .db3 file")
    add("--models", type=Path, metavar="DIR", help=f"show what these would command ({flown})")
    add("--airframe", type=Path, metavar="FILE", help=flown)
    add("--mission", metavar="FILE", help="read only the sensor topics, and follow this mission")
    add(
        "--start",
        type=float,
        metavar="SECONDS",
        help="when its trajectory starts: after the bag's first message, or in Unix time",
    )
    add("--out", type=Path, metavar="DIR", help="write replay.csv and replay.html here")
    add("--json", action="store_true", help="print the summary as one JSON object")


def run(args: argparse.Namespace) -> int:
    from tabv.logs.bags.compare import Comparison
    from tabv.logs.bags.debrief import Debrief
    from tabv.logs.bags.output import replay_table
    from tabv.logs.bags.reader import decoding
    from tabv.logs.bags.storage import Bag

    if (args.mission is None) != (args.start is None):
        raise InputError("--mission and --start go together")
    if args.start is not None and not 0.0 <= args.start < math.inf:
        raise InputError(f"--start must be a time from 0 on, not {args.start:g}")
    bag, comparison, debrief, notes = Bag(args.bag), Comparison(), Debrief(args.bag), list[str]()
    with decoding(bag), ExitStack() as stack:
        pairs = _of_ticks(args, bag, notes) if args.mission is None else _of_sensors(args, bag)
        write = args.out and stack.enter_context(replay_table(args.out, comparison))
        for recorded, replayed in pairs:
            comparison.add(recorded, replayed)
            if write:
                write(replayed)
                debrief.add(replayed)
        notes += [bag.damage] if bag.damage else []
        if args.out:
            debrief.write(args.out / "replay.html", "replay of", notes)
    summary = {**comparison.summary(), "notes": notes}
    print(json.dumps(summary) if args.json else _describe(summary, args))
    unexpected = summary["first_difference"] and not (args.models or args.airframe)
    return 1 if unexpected or not summary["engaged"] else 0


def _of_ticks(
    args: argparse.Namespace, bag: "Bag", notes: list[str]
) -> Iterator[tuple["Tick | None", "Tick"]]:
    from tabv.logs.bags.reader import read_ticks
    from tabv.logs.bags.replay import Replay
    from tabv.onboard.airframe import load_airframe

    replay = Replay(args.models, args.airframe and load_airframe(args.airframe))
    for tick in read_ticks(bag):
        yield tick, replay.run(tick)
    notes += replay.notes


def _of_sensors(args: argparse.Namespace, bag: "Bag") -> Iterator[tuple["Tick | None", "Tick"]]:
    from tabv.logs.bags.sensors import SensorReplay
    from tabv.onboard.airframe import load_airframe
    from tabv.onboard.mission import load_mission

    airframe = load_airframe(args.airframe or share.AIRFRAME)
    mission = load_mission(share.find_mission(args.mission), airframe)
    replay = SensorReplay(bag, mission, args.start, airframe, args.models or share.MODELS)
    return ((None, tick) for tick in replay.ticks())


def _describe(summary: dict[str, Any], args: argparse.Namespace) -> str:
    rows = [("Ticks", summary["ticks"]), ("Ended", summary["status"])]
    verdict = "replayed from the sensors, with no outputs to compare"
    if summary["mode_mismatches"] is not None:
        verdict = "the same modes and setpoints"
        rows += [
            ("Setpoints", f"within {summary['max_setpoint_difference']:.3g}"),
            ("Mode mismatches", summary["mode_mismatches"]),
        ]
    if first := summary["first_difference"]:
        verdict = "the outputs differ"
        place = f"in the {first['node']}, {first['bag_time_s']:.3f} s into the bag"
        if first["time_s"] is not None:
            place += f" ({first['time_s']:.3f} s from the trajectory's start)"
        rows.append(("First difference", place))
        for name, was in first["recorded"].items():
            rows.append((f"  {name}", f"was {_shown(was)}, is {_shown(first['replayed'][name])}"))
    rows += [("Note", note) for note in summary["notes"]]
    if args.out:
        rows.append(("Report", args.out / "replay.html"))
    verdict = verdict if summary["engaged"] else "control never engaged"
    return "\n".join([f"{args.bag}: {verdict}", *(f"  {n:<20}{value}" for n, value in rows)])


def _shown(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value or "not sent")
