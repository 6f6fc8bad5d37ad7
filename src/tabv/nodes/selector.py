"""The selector node: ToF, state and preview in; the mode and P(air) out."""

import sys

from geometry_msgs.msg import Vector3Stamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import Range
from std_msgs.msg import Float64MultiArray

from tabv.logs.bags.configuration import of_selector
from tabv.messages import table
from tabv.messages.ports import SelectorPort
from tabv.messages.streams import Stream
from tabv.nodes.loop import Loop
from tabv.nodes.parameters import Parameters
from tabv.nodes.progress import Follower
from tabv.nodes.shell import run_node
from tabv.stack import make_selector


def _run(node: Node, parameters: Parameters) -> int:
    airframe = parameters.load_airframe()
    choice = parameters.selector, airframe, parameters.models_dir, parameters.provider
    port = SelectorPort(make_selector(*choice))
    loop = Loop(node, table.SELECTOR, parameters)
    controller = Follower(loop.inbox)
    loop.advertise(Stream.DECISION, Vector3Stamped, Stream.DECISION.value)
    for stream, kind, topic, depth in (
        (Stream.TOF, Range, parameters.tof_topic, 32),
        (Stream.STATE, Odometry, Stream.STATE.value, 1),
        (Stream.PREVIEW, Float64MultiArray, Stream.PREVIEW.value, 1),
    ):
        loop.subscribe(stream, kind, topic, port.readers[stream], depth)
    return loop.run(of_selector(*choice), port.tick, controller.unneeded)


def main() -> int:
    return run_node(table.SELECTOR.name, _run)


if __name__ == "__main__":
    sys.exit(main())
