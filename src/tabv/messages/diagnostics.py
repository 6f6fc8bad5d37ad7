"""diagnostic_msgs/DiagnosticArray: the nodes' health, and the controller's progress."""

from collections.abc import Mapping
from typing import NamedTuple

from tabv.messages import cdr
from tabv.onboard.signals import Mode, Phase, Progress

OK, WARN, ERROR = 0, 1, 2
HEARTBEAT_S = 0.5  # of the progress


class Status(NamedTuple):
    name: str
    level: int
    text: str
    values: Mapping[str, object]


def write_diagnostics(now_s: float, *statuses: Status) -> bytes:
    raw = cdr.with_integers(cdr.header(now_s, ""), len(statuses))
    for status in statuses:
        raw += bytes([status.level])
        for text in (f"tabv: {status.name}", status.text, ""):  # the last is the hardware's name
            raw = cdr.with_string(raw, text)
        raw = cdr.with_integers(raw, len(status.values))
        for key, value in status.values.items():
            raw = cdr.with_string(cdr.with_string(raw, key), str(value))
    return raw


def read_status(raw: bytes) -> Status:
    """The first of the array."""
    offset = cdr.read_integer(raw, cdr.read_header(raw)[1])[1]
    name, after_name = cdr.read_string(raw, offset + 1)
    level = raw[offset]
    text, offset = cdr.read_string(raw, after_name)
    count, offset = cdr.read_integer(raw, cdr.after_string(raw, offset))
    values = {}
    for _ in range(count):
        key, offset = cdr.read_string(raw, offset)
        values[key], offset = cdr.read_string(raw, offset)
    return Status(name.removeprefix("tabv: "), level, text, values)


def progress_status(progress: Progress, mode: Mode, blocker: str) -> Status:
    """`mode` is the one in use, and `blocker` is what a waiting controller waits for."""
    level, text = OK, progress.phase.name
    if progress.fault:
        level, text = ERROR, f"{text}: {progress.fault}"
    elif progress.phase is Phase.WAITING:
        level, text = WARN, f"{text}: {blocker}"
    start_s = "" if progress.start_s is None else float(progress.start_s)
    values = {"phase": progress.phase.name, "mode": mode.name, "fault": progress.fault}
    return Status("run", level, text, {**values, "start_s": start_s})


def read_progress(raw: bytes) -> tuple[Progress, Mode]:
    values = {key: str(value) for key, value in read_status(raw).values.items()}
    try:
        start_s = float(values["start_s"]) if values["start_s"] else None
        return Progress(Phase[values["phase"]], start_s, values["fault"]), Mode[values["mode"]]
    except KeyError as error:
        raise ValueError("not the controller's progress") from error
