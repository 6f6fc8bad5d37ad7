"""The selector node: ToF, state and preview in; the mode and P(air) out."""

import sys

from geometry_msgs.msg import Vector3Stamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import Range
from std_msgs.msg import Float64MultiArray

from tabv.nodes import table, wire
from tabv.nodes.inbox import best_effort
from tabv.nodes.loop import Loop
from tabv.nodes.parameters import Parameters
from tabv.nodes.progress import Follower
from tabv.nodes.shell import run_node
from tabv.nodes.stamps import Stamps
from tabv.onboard.signals import Preview, State
from tabv.stack import make_selector


class SelectorNode:
    def __init__(self, node: Node, parameters: Parameters) -> None:
        self._selector = make_selector(
            parameters.selector,
            parameters.load_airframe(),
            parameters.models_dir,
            parameters.provider,
        )
        self._state: State | None = None
        self._preview: Preview | None = None
        self._tof_stamps = Stamps()
        self._loop = Loop(node, table.SELECTOR, parameters.use_sim_time)
        self._controller = Follower(self._loop.inbox)
        self._decisions = node.create_publisher(Vector3Stamped, table.DECISION, best_effort())
        subscribe = self._loop.inbox.subscribe
        subscribe(Range, parameters.tof_topic, self._on_tof, best_effort(32))
        subscribe(Odometry, table.STATE, self._on_state, best_effort())
        subscribe(Float64MultiArray, table.PREVIEW, self._on_preview, best_effort())

    def run(self) -> int:
        return self._loop.run(self._tick, self._controller.unneeded)

    def _on_tof(self, raw: bytes, now_s: float) -> None:
        self._selector.on_tof(wire.read_tof(raw, self._tof_stamps, now_s))

    def _on_state(self, raw: bytes, _: float) -> None:
        self._state = wire.read_state(raw)

    def _on_preview(self, raw: bytes, _: float) -> None:
        self._preview = wire.read_preview(raw)

    def _tick(self, now_s: float) -> None:
        if self._state and self._preview:
            decision = self._selector.tick(now_s, self._state, self._preview)
            self._decisions.publish(wire.write_decision(decision))


def main() -> int:
    return run_node(table.SELECTOR.name, lambda *given: SelectorNode(*given).run())


if __name__ == "__main__":
    sys.exit(main())
