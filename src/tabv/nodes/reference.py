"""The reference node: the mission in, previews out."""

import sys

from rclpy.node import Node
from std_msgs.msg import Float64MultiArray

from tabv.logs.bags.configuration import of_reference
from tabv.messages import table, wire
from tabv.messages.streams import Stream
from tabv.nodes.loop import Loop
from tabv.nodes.parameters import Parameters
from tabv.nodes.progress import Follower
from tabv.nodes.shell import run_node
from tabv.onboard.reference import Reference


def _run(node: Node, parameters: Parameters) -> int:
    airframe = parameters.load_airframe()
    mission = parameters.load_mission(airframe)
    reference = Reference(mission.trajectory)
    loop = Loop(node, table.REFERENCE, parameters)
    controller = Follower(loop.inbox)
    loop.advertise(Stream.PREVIEW, Float64MultiArray, Stream.PREVIEW.value)
    length_m, duration_s = mission.trajectory.length_m, mission.trajectory.duration_s
    node.get_logger().info(f"mission {mission.name}: {length_m:.1f} m in {duration_s:.1f} s")

    def tick(now_s: float) -> list[tuple[Stream, bytes]]:
        preview = reference.tick(now_s, controller.progress.start_s)
        return [(Stream.PREVIEW, wire.write_preview(preview))]

    return loop.run(of_reference(airframe, mission), tick, controller.unneeded)


def main() -> int:
    return run_node(table.REFERENCE.name, _run)


if __name__ == "__main__":
    sys.exit(main())
