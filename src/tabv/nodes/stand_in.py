"""A simulated plant on the real topics of PX4, FAST-LIO2 and the ToF's driver.

It uses rclpy's own typed messages, so every simulated run checks the flight nodes' raw ones.
"""

import math

import numpy as np
from builtin_interfaces.msg import Time
from nav_msgs import msg as nav_msgs
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Range

from tabv.messages import px4
from tabv.nodes.inbox import Inbox, best_effort
from tabv.nodes.parameters import Parameters
from tabv.nodes.px4_bindings import load_messages
from tabv.onboard.airframe import Airframe
from tabv.onboard.frames import flu_from_frd, frd_from_flu
from tabv.onboard.signals import Imu, Odometry, Px4Status, Setpoint, Tof
from tabv.sim.plant import Message, Plant

_PX4_QOS = QoSProfile(
    depth=1, reliability=ReliabilityPolicy.BEST_EFFORT, durability=DurabilityPolicy.TRANSIENT_LOCAL
)


class StandIn:
    def __init__(
        self, node: Node, inbox: Inbox, parameters: Parameters, airframe: Airframe, plant: Plant
    ) -> None:
        self._plant, self._px4 = plant, load_messages(node.get_logger().warning)
        self._body_rate_s = -math.inf
        self._imu = self._px4.SensorCombined()
        self._range = Range(min_range=airframe.tof.range_m[0], max_range=airframe.tof.range_m[1])
        self._range.header.frame_id = "tof"
        self._odometry = nav_msgs.Odometry(child_frame_id="body")
        self._odometry.header.frame_id = "camera_init"

        self._publishers = {
            kind: node.create_publisher(kind, px4.topic(kind, parameters.px4_namespace), _PX4_QOS)
            for kind in (
                self._px4.SensorCombined,
                self._px4.VehicleStatus,
                self._px4.VehicleControlMode,
            )
        }
        for kind, topic in (
            (Range, parameters.tof_topic),
            (nav_msgs.Odometry, parameters.odometry_topic),
        ):
            self._publishers[kind] = node.create_publisher(kind, topic, 10)
        for kind, reader in (
            (self._px4.OffboardControlMode, self._on_mode),
            (self._px4.VehicleRatesSetpoint, self._on_setpoint),
            (self._px4.VehicleCommand, self._on_command),
        ):
            inbox.subscribe(kind, px4.topic(kind, parameters.px4_namespace), reader, best_effort())

    def publish(self, arrived: list[Message]) -> None:
        for signal in arrived:
            if isinstance(signal, Imu):
                self._publish_imu(signal)
            elif isinstance(signal, Tof):
                self._range.header.stamp, self._range.range = _time(signal), float(signal.range_m)
                self._publish(self._range)
            elif isinstance(signal, Odometry):
                self._publish_odometry(signal)
            else:
                self._publish_status(signal)

    def _publish(self, message: object) -> None:
        self._publishers[type(message)].publish(message)

    def _publish_imu(self, imu: Imu) -> None:
        self._imu.timestamp = round(imu.time_s * 1e6)
        self._imu.gyro_rad[:] = frd_from_flu(imu.gyro_rps)
        self._imu.accelerometer_m_s2[:] = frd_from_flu(imu.specific_force_mps2)
        self._publish(self._imu)

    def _publish_odometry(self, odometry: Odometry) -> None:
        self._odometry.header.stamp = _time(odometry)
        point, turn = self._odometry.pose.pose.position, self._odometry.pose.pose.orientation
        point.x, point.y, point.z = odometry.position_m.tolist()
        turn.x, turn.y, turn.z, turn.w = odometry.quaternion_xyzw.tolist()
        self._publish(self._odometry)

    def _publish_status(self, status: Px4Status) -> None:
        stamp_us = round(status.time_s * 1e6)
        self._publish(
            self._px4.VehicleControlMode(
                timestamp=stamp_us,
                flag_armed=status.armed,
                flag_control_offboard_enabled=status.offboard,
            )
        )
        self._publish(
            self._px4.VehicleStatus(
                timestamp=stamp_us,
                arming_state=px4.ARMED if status.armed else px4.DISARMED,
                nav_state=px4.OFFBOARD if status.offboard else px4.MANUAL,
            )
        )

    def _on_mode(self, raw: bytes, now_s: float) -> None:
        if deserialize_message(raw, self._px4.OffboardControlMode).body_rate:
            self._body_rate_s = now_s

    def _on_setpoint(self, raw: bytes, now_s: float) -> None:
        if now_s == self._body_rate_s:  # stricter than PX4: the two must come from one tick
            setpoint = deserialize_message(raw, self._px4.VehicleRatesSetpoint)
            rates_rps = flu_from_frd(np.array([setpoint.roll, setpoint.pitch, setpoint.yaw]))
            self._plant.send(Setpoint(-float(setpoint.thrust_body[2]), rates_rps))

    def _on_command(self, raw: bytes, _: float) -> None:
        command = deserialize_message(raw, self._px4.VehicleCommand)
        request = px4.REQUESTS.get((command.param1, command.param2, command.command))
        if request is not None:
            self._plant.request(request)


def _time(signal: Message) -> Time:
    seconds, nanoseconds = divmod(round(signal.time_s * 1e9), 10**9)
    return Time(sec=seconds, nanosec=nanoseconds)
