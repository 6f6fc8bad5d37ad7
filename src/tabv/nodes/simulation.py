"""The simulation node: plays the vehicle and its operator, owns the clock, and records the run."""

import gc
import json
import math
import os
import pickle
import sys
from pathlib import Path

from geometry_msgs.msg import Vector3Stamped
from nav_msgs.msg import Odometry
from rclpy import spin_until_future_complete
from rclpy.node import Node
from std_srvs.srv import Trigger

from tabv.logs.flight import Flight
from tabv.logs.output import make_folder, write_outputs
from tabv.messages import table, wire
from tabv.messages.streams import Stream
from tabv.nodes.inbox import Inbox, best_effort
from tabv.nodes.lockstep import TICK_TIMEOUT_S, Lockstep
from tabv.nodes.network import is_simulation_network
from tabv.nodes.parameters import Parameters
from tabv.nodes.progress import Follower
from tabv.nodes.shell import Interrupt, run_node
from tabv.nodes.stand_in import StandIn
from tabv.onboard.signals import Decision, Phase
from tabv.sim.build import check_buildable
from tabv.sim.clearance import check_world
from tabv.sim.plant import Plant
from tabv.sim.recorder import Recorder

_REPORT_EVERY_S = 10.0


class SimulationNode:
    def __init__(self, node: Node, parameters: Parameters) -> None:
        airframe = parameters.load_airframe()
        self._mission = parameters.load_mission(airframe)
        check_buildable(airframe)
        check_world(self._mission, airframe, parameters.seed)
        self._node, self._log = node, node.get_logger()
        self._plant = Plant(airframe, self._mission.world, parameters.seed)
        self._recorder = Recorder(self._plant, self._mission)
        self._inbox, self._progress_inbox = Inbox(node), Inbox(node)
        self._stand_in = StandIn(node, self._inbox, parameters, airframe, self._plant)
        self._inbox.subscribe(
            Vector3Stamped, Stream.DECISION.value, self._on_decision, best_effort()
        )
        self._inbox.subscribe(Odometry, Stream.STATE.value, self._on_state, best_effort())
        self._controller = Follower(self._progress_inbox)
        self._p_air = math.nan
        self._reported: tuple = ()
        self._start = node.create_client(Trigger, table.START)
        self._interrupt = Interrupt()
        self._lockstep = Lockstep(node, self._abandoned)

    def fly(self) -> Flight | None:
        """None if the run never began."""
        if missing := self._lockstep.gather():
            self._log.error(f"no answer from the {' and '.join(missing)} node")
        if missing or self._interrupt.asked:
            return None
        self._log.info(f"on DDS domain {self._node.context.get_domain_id()}, loopback only")
        gc.freeze()
        while not (self._step() or self._abandoned()):
            self._report()
        return self._recorder.flight()

    def _step(self) -> bool:
        """One control period. True once the run is over."""
        arrived = self._plant.step()
        self._stand_in.publish(arrived)
        self._lockstep.advance(self._plant.time_s)
        self._inbox.drain(self._plant.time_s)
        self._progress_inbox.drain(self._plant.time_s)
        if self._controller.progress.phase is Phase.READY and not self._interrupt.asked:
            call = self._start.call_async(Trigger.Request())
            spin_until_future_complete(self._node, call, timeout_sec=TICK_TIMEOUT_S)
        self._recorder.on_decision(Decision(self._plant.time_s, self._controller.mode, self._p_air))
        self._recorder.on_progress(self._controller.progress)
        self._recorder.record(arrived)
        return self._recorder.ending() is not None

    def _report(self) -> None:
        """A line for each change of phase or mode, and one now and then."""
        progress, mode = self._controller.progress, self._controller.mode
        elapsed_s = max(self._plant.time_s - (progress.start_s or math.inf), 0.0)
        news = (progress.phase, mode, elapsed_s // _REPORT_EVERY_S)
        if news != self._reported:
            self._reported = news
            place = f"{elapsed_s:5.1f} of {self._mission.trajectory.duration_s:.1f} s"
            self._log.info(f"{place}  {progress.phase.name.lower()}, {mode.name.lower()}")

    def _abandoned(self) -> bool:
        """After Ctrl-C the nodes exit as soon as the vehicle is down."""
        if not self._interrupt.asked:
            return False
        self._progress_inbox.drain(self._plant.time_s)
        return self._controller.unneeded(self._plant.time_s)

    def _on_decision(self, raw: bytes, _: float) -> None:
        self._p_air = wire.read_decision(raw).p_air

    def _on_state(self, raw: bytes, _: float) -> None:
        self._recorder.on_state(wire.read_state(raw))


def _run(node: Node, parameters: Parameters) -> int:
    out = Path(parameters.out).expanduser()
    if parameters.out:
        make_folder(out)
    flight = SimulationNode(node, parameters).fly()
    if flight is None:
        return 1
    if parameters.flight_file:
        Path(parameters.flight_file).write_bytes(pickle.dumps(flight))
        return 0
    node.get_logger().info(json.dumps(flight.summary()))
    if parameters.out:
        setup = parameters.model_dump(include={"controller", "selector", "seed"})
        report = write_outputs(flight, out, {**setup, "driver": "ROS 2 nodes"})
        node.get_logger().info(f"report: {report}")
    return 0 if flight.outcome == "completed" else 1


def main() -> int:
    if not is_simulation_network(os.environ):
        print(
            "this node starts whatever controller it finds, so it runs only on the private "
            "network that sim.launch.py and `tabv sim --ros` set up",
            file=sys.stderr,
        )
        return 2
    return run_node(table.SIMULATION, _run)


if __name__ == "__main__":
    sys.exit(main())
