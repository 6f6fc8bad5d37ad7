"""PX4's topics and serialised messages, for whichever version `px4_msgs` describes."""

import re
from collections.abc import Mapping

import numpy as np

from tabv.messages.cdr import Layout
from tabv.messages.px4_fields import fields_of
from tabv.messages.stamps import Stamps
from tabv.onboard.frames import flu_from_frd, frd_from_flu
from tabv.onboard.signals import Imu, Px4Status, Request, Setpoint

DISARMED, ARMED = 1, 2  # VehicleStatus.arming_state
MANUAL, OFFBOARD = 0, 14  # VehicleStatus.nav_state
COMMANDS = {  # VehicleCommand's param1, param2 and command
    Request.OFFBOARD: (1.0, 6.0, 176),
    Request.ARM: (1.0, 0.0, 400),
    Request.DISARM: (0.0, 0.0, 400),
}
REQUESTS = {command: request for request, command in COMMANDS.items()}
_INPUTS = ("OffboardControlMode", "VehicleRatesSetpoint", "VehicleCommand")
_OVERTAKEN_US = 1_000_000  # a status older than this means that PX4's clock was set back


def topic(message: type, namespace: str) -> str:
    return versioned_topic(message.__name__, getattr(message, "MESSAGE_VERSION", 0), namespace)


def versioned_topic(message: str, version: int, namespace: str) -> str:
    name = re.sub("(?<=.)([A-Z])", r"_\1", message).lower()
    direction = "in" if message in _INPUTS else "out"
    return f"{namespace}/{direction}/{name}" + (f"_v{version}" if version else "")


class Px4Codec:
    """Every message that we send is stamped 0, which PX4 reads as "on arrival"."""

    def __init__(self, definitions: Mapping[str, str]) -> None:
        """`definitions` maps each message's name to its text as a .msg file."""

        def layout(message: str, chosen: str) -> Layout:
            return Layout(fields_of(definitions[message]), chosen.split())

        self.offboard_mode = layout("OffboardControlMode", "body_rate").pack(True)
        self._setpoint = layout("VehicleRatesSetpoint", "roll pitch yaw thrust_body")
        self._command = layout("VehicleCommand", "param1 param2 command from_external")
        self._imu = layout("SensorCombined", "timestamp gyro_rad accelerometer_m_s2")
        self._status = layout("VehicleStatus", "timestamp arming_state nav_state")
        self._mode = layout(
            "VehicleControlMode", "timestamp flag_armed flag_control_offboard_enabled"
        )
        self._imu_stamps = Stamps()
        self._newest_us = 0

    def write_setpoint(self, setpoint: Setpoint) -> bytes:
        return self._setpoint.pack(*frd_from_flu(setpoint.rates_rps), 0.0, 0.0, -setpoint.thrust)

    def write_command(self, request: Request) -> bytes:
        """Addressed to system 0, which PX4 obeys whatever its MAV_SYS_ID."""
        return self._command.pack(*COMMANDS[request], True)

    def read_setpoint(self, raw: bytes) -> Setpoint:
        *rates_rps, _, _, down = self._setpoint.unpack(raw)
        return Setpoint(-down, flu_from_frd(np.array(rates_rps)))

    def read_command(self, raw: bytes) -> Request | None:
        return REQUESTS.get(self._command.unpack(raw)[:3])

    def write_imu(self, imu: Imu) -> bytes:
        values = frd_from_flu(np.array([imu.gyro_rps, imu.specific_force_mps2]))
        return self._imu.pack(round(imu.time_s * 1e6), *values.ravel().tolist())

    def write_status(self, status: Px4Status) -> bytes:
        states = ARMED if status.armed else DISARMED, OFFBOARD if status.offboard else MANUAL
        return self._status.pack(round(status.time_s * 1e6), *states)

    def write_control_mode(self, status: Px4Status) -> bytes:
        return self._mode.pack(round(status.time_s * 1e6), status.armed, status.offboard)

    def read_imu(self, raw: bytes, now_s: float) -> Imu:
        stamp_us, *values = self._imu.unpack(raw)
        gyro_rps, force_mps2 = flu_from_frd(np.array(values).reshape(2, 3))
        return Imu(self._imu_stamps.ours(stamp_us / 1e6, now_s), gyro_rps, force_mps2)

    def read_status(self, raw: bytes, now_s: float) -> Px4Status | None:
        stamp_us, arming, navigation = self._status.unpack(raw)
        return self._if_newest(stamp_us, Px4Status(now_s, arming == ARMED, navigation == OFFBOARD))

    def read_control_mode(self, raw: bytes, now_s: float) -> Px4Status | None:
        stamp_us, armed, offboard = self._mode.unpack(raw)
        return self._if_newest(stamp_us, Px4Status(now_s, armed, offboard))

    def _if_newest(self, stamp_us: int, status: Px4Status) -> Px4Status | None:
        """vehicle_status is up to 0.2 s late, and must not undo a newer vehicle_control_mode."""
        if 0 < self._newest_us - stamp_us < _OVERTAKEN_US:
            return None
        self._newest_us = stamp_us
        return status
