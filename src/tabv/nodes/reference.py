"""The reference node: the mission in, previews out."""

import sys

from rclpy.node import Node
from std_msgs.msg import Float64MultiArray

from tabv.nodes import table, wire
from tabv.nodes.inbox import best_effort
from tabv.nodes.loop import Loop
from tabv.nodes.parameters import Parameters
from tabv.nodes.progress import Follower
from tabv.nodes.shell import run_node
from tabv.onboard.reference import Reference


def _run(node: Node, parameters: Parameters) -> int:
    mission = parameters.load_mission(parameters.load_airframe())
    reference = Reference(mission.trajectory)
    loop = Loop(node, table.REFERENCE, parameters.use_sim_time)
    controller = Follower(loop.inbox)
    previews = node.create_publisher(Float64MultiArray, table.PREVIEW, best_effort())
    length_m, duration_s = mission.trajectory.length_m, mission.trajectory.duration_s
    node.get_logger().info(f"mission {mission.name}: {length_m:.1f} m in {duration_s:.1f} s")

    def tick(now_s: float) -> None:
        previews.publish(wire.write_preview(reference.tick(now_s, controller.progress.start_s)))

    return loop.run(tick, controller.unneeded)


def main() -> int:
    return run_node(table.REFERENCE.name, _run)


if __name__ == "__main__":
    sys.exit(main())
