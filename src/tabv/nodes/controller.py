"""The controller node: sensors, preview and mode in; thrust and body rates out to PX4."""

import math
import sys
from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import Vector3Stamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import Range
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger

from tabv.nodes import progress, px4, table, wire
from tabv.nodes.inbox import Reader, best_effort
from tabv.nodes.loop import Loop
from tabv.nodes.parameters import Parameters
from tabv.nodes.px4_bindings import load_messages
from tabv.nodes.shell import run_node
from tabv.nodes.stamps import Stamps
from tabv.onboard.controller import Controller
from tabv.onboard.signals import CONTROL_PERIOD_S, SELECTOR_PERIOD_S, Phase, Progress, Px4Status
from tabv.stack import make_tracker


class ControllerNode:
    def __init__(self, node: Node, parameters: Parameters) -> None:
        airframe = parameters.load_airframe()
        tracker = make_tracker(
            parameters.controller, airframe, parameters.models_dir, parameters.provider
        )
        self._controller = Controller(airframe, tracker, limits=parameters)
        self._log = node.get_logger()
        self._messages = load_messages(self._log.warning)
        self._px4 = px4.Px4Codec(self._messages)
        self._loop = Loop(node, table.CONTROLLER, parameters.use_sim_time)
        self._progress, self._mode = Progress(Phase.WAITING, None, ""), self._controller.mode
        self._announced_s, self._announcement, self._state_slot = -math.inf, "", 0.0
        self._subscribe(parameters)

        def to_px4(kind: type) -> Callable[[bytes], None]:
            topic = px4.topic(kind, parameters.px4_namespace)
            return node.create_publisher(kind, topic, best_effort()).publish

        self._send_mode = to_px4(self._messages.OffboardControlMode)
        self._send_setpoint = to_px4(self._messages.VehicleRatesSetpoint)
        self._send_command = to_px4(self._messages.VehicleCommand)
        self._states = node.create_publisher(Odometry, table.STATE, best_effort())
        self._progresses = node.create_publisher(DiagnosticArray, table.PROGRESS, progress.QOS)
        node.create_service(Trigger, table.START, _service(self._controller.start))
        node.create_service(Trigger, table.STOP, _service(self._controller.stop))

    def run(self) -> int:
        return self._loop.run(self._tick, self._wind_down, lambda: [self._status()])

    def _subscribe(self, parameters: Parameters) -> None:
        controller, codec, tof_stamps = self._controller, self._px4, Stamps()

        def on_px4(status: Px4Status | None) -> None:
            if status is not None:
                controller.on_px4(status)

        def on(kind: type, topic: str, depth: int, reader: Reader) -> None:
            self._loop.inbox.subscribe(kind, topic, reader, best_effort(depth))

        def on_px4_topic(name: str, depth: int, reader: Reader) -> None:
            kind = getattr(self._messages, name)
            on(kind, px4.topic(kind, parameters.px4_namespace), depth, reader)

        def on_odometry(raw: bytes, now_s: float) -> None:
            controller.on_odometry(wire.read_odometry(raw), now_s)

        def on_tof(raw: bytes, now_s: float) -> None:
            controller.on_tof(wire.read_tof(raw, tof_stamps, now_s))

        def on_preview(raw: bytes, _: float) -> None:
            controller.on_preview(wire.read_preview(raw))

        def on_decision(raw: bytes, _: float) -> None:
            controller.on_decision(wire.read_decision(raw))

        on_px4_topic("SensorCombined", 32, lambda *got: controller.on_imu(codec.read_imu(*got)))
        on(Odometry, parameters.odometry_topic, 16, on_odometry)
        on(Range, parameters.tof_topic, 16, on_tof)
        on_px4_topic("VehicleStatus", 1, lambda *got: on_px4(codec.read_status(*got)))
        on_px4_topic("VehicleControlMode", 4, lambda *got: on_px4(codec.read_control_mode(*got)))
        on(Float64MultiArray, table.PREVIEW, 1, on_preview)
        on(Vector3Stamped, table.DECISION, 1, on_decision)

    def _tick(self, now_s: float) -> None:
        output = self._controller.tick(now_s)
        if output.setpoint is not None:
            # Always together: PX4 watches only the mode, and would hold a stale setpoint for ever.
            self._send_setpoint(self._px4.write_setpoint(output.setpoint))
            self._send_mode(self._px4.offboard_mode)
        if output.request is not None:
            self._send_command(self._px4.write_command(output.request))

        # The state goes out on the last tick before each of the selector's.
        slot = (now_s + 1.5 * CONTROL_PERIOD_S) // SELECTOR_PERIOD_S
        if slot != self._state_slot and output.state is not None:
            self._states.publish(wire.write_state(output.state))
        self._state_slot = slot

        stale = abs(now_s - self._announced_s) >= progress.HEARTBEAT_S
        if stale or output.progress != self._progress or self._controller.mode != self._mode:
            self._progress, self._mode = output.progress, self._controller.mode
            self._announced_s = now_s
            status = self._status()
            self._progresses.publish(progress.diagnostics(now_s, status))
            if status.message != self._announcement:
                self._announcement = status.message
                self._log.info(status.message)

    def _status(self) -> DiagnosticStatus:
        return progress.progress_status(self._progress, self._mode, self._controller.blocker)

    def _wind_down(self, _: float) -> bool:
        self._controller.stop()
        return self._progress.phase in progress.IDLE


def _service(action: Callable[[], str]) -> Callable[[object, Trigger.Response], Trigger.Response]:
    """`action` returns why it refused, or nothing."""

    def serve(_: object, response: Trigger.Response) -> Trigger.Response:
        response.message = action()
        response.success = not response.message
        return response

    return serve


def main() -> int:
    return run_node(table.CONTROLLER.name, lambda *given: ControllerNode(*given).run())


if __name__ == "__main__":
    sys.exit(main())
