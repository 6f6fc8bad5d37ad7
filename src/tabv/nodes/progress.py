"""The controller's progress, as a diagnostic_msgs/DiagnosticArray of one status."""

import math

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from rclpy.time import Time

from tabv.nodes.inbox import Inbox
from tabv.nodes.table import PROGRESS
from tabv.onboard.signals import Mode, Phase, Progress

QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
HEARTBEAT_S = 0.5
IDLE = (Phase.WAITING, Phase.READY, Phase.DISARMED)  # the vehicle does not depend on us

_SILENCE_S = 3 * HEARTBEAT_S


def diagnostics(now_s: float, *statuses: DiagnosticStatus) -> DiagnosticArray:
    message = DiagnosticArray(status=list(statuses))
    message.header.stamp = Time(nanoseconds=round(now_s * 1e9)).to_msg()
    return message


def status(name: str, level: bytes, text: str, values: dict[str, object]) -> DiagnosticStatus:
    pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
    return DiagnosticStatus(name=f"tabv: {name}", level=level, message=text, values=pairs)


def progress_status(progress: Progress, mode: Mode, blocker: str) -> DiagnosticStatus:
    """`mode` is the one in use, and `blocker` is what a waiting controller waits for."""
    level, text = DiagnosticStatus.OK, progress.phase.name
    if progress.fault:
        level, text = DiagnosticStatus.ERROR, f"{text}: {progress.fault}"
    elif progress.phase is Phase.WAITING:
        level, text = DiagnosticStatus.WARN, f"{text}: {blocker}"
    start_s = "" if progress.start_s is None else float(progress.start_s)
    values = {"phase": progress.phase.name, "mode": mode.name, "fault": progress.fault}
    return status("run", level, text, {**values, "start_s": start_s})


def read_progress(raw: bytes) -> tuple[Progress, Mode]:
    message = deserialize_message(raw, DiagnosticArray)
    try:
        values = {pair.key: pair.value for pair in message.status[0].values}
        start_s = float(values["start_s"]) if values["start_s"] else None
        return Progress(Phase[values["phase"]], start_s, values["fault"]), Mode[values["mode"]]
    except LookupError as error:
        raise ValueError("not the controller's progress") from error


class Follower:
    """The controller's progress, for the nodes that serve it."""

    def __init__(self, inbox: Inbox) -> None:
        self.progress, self.mode = Progress(Phase.WAITING, None, ""), Mode.GROUND
        self._heard_s = -math.inf
        inbox.subscribe(DiagnosticArray, PROGRESS, self._read, QOS)

    def unneeded(self, now_s: float) -> bool:
        """Whether the controller is idle, or gone."""
        return self.progress.phase in IDLE or abs(now_s - self._heard_s) > _SILENCE_S

    def _read(self, raw: bytes, now_s: float) -> None:
        self.progress, self.mode = read_progress(raw)
        self._heard_s = now_s
