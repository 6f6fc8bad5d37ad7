"""Following the controller's progress."""

import math

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import DurabilityPolicy, QoSProfile

from tabv.messages.diagnostics import HEARTBEAT_S, read_progress
from tabv.messages.streams import Stream
from tabv.nodes.inbox import Inbox
from tabv.onboard.signals import Mode, Phase, Progress

QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
IDLE = (Phase.WAITING, Phase.READY, Phase.DISARMED)  # the vehicle does not depend on us

_SILENCE_S = 3 * HEARTBEAT_S


class Follower:
    """The controller's progress, for the nodes that serve it."""

    def __init__(self, inbox: Inbox) -> None:
        self.progress, self.mode = Progress(Phase.WAITING, None, ""), Mode.GROUND
        self._heard_s = -math.inf
        inbox.subscribe(DiagnosticArray, Stream.PROGRESS.value, self._read, QOS)

    def unneeded(self, now_s: float) -> bool:
        """Whether the controller is idle, or gone."""
        return self.progress.phase in IDLE or abs(now_s - self._heard_s) > _SILENCE_S

    def _read(self, raw: bytes, now_s: float) -> None:
        self.progress, self.mode = read_progress(raw)
        self._heard_s = now_s
