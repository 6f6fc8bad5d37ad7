"""PX4's control allocation for an X quadrotor, without airmode."""

import math

_ARM = math.sqrt(0.5)
# Per motor, for torques about forward, left and up. PX4's own pitch and yaw are the opposite.
_ROLL = (-_ARM, _ARM, _ARM, -_ARM)
_PITCH = (-_ARM, _ARM, -_ARM, _ARM)
_YAW = (-1.0, -1.0, 1.0, 1.0)
_LESS_THRUST = (-1.0, -1.0, -1.0, -1.0)
_YAW_MARGIN = 0.15

Motors = list[float]
Axis = tuple[float, float, float, float]


def mix(thrust: float, roll: float, pitch: float, yaw: float) -> Motors:
    """Each motor's share of its full thrust, from normalised thrust and torques."""
    motors = _add(_add([thrust] * 4, roll, _ROLL), pitch, _PITCH)
    if min(motors) < 0.0 or max(motors) > 1.0:
        motors = _desaturate(motors, _LESS_THRUST, one_way=True)
        motors = _desaturate(_desaturate(motors, _ROLL), _PITCH)
    motors = _add(motors, yaw, _YAW)
    if min(motors) < 0.0 or max(motors) > 1.0:
        motors = _desaturate(motors, _YAW, top=1.0 + _YAW_MARGIN)
        motors = _desaturate(motors, _LESS_THRUST, one_way=True)
        motors = [min(max(motor, 0.0), 1.0) for motor in motors]
    return motors


def torques(motors: Motors) -> tuple[float, float, float]:
    """The normalised roll, pitch and yaw torques that the motors give."""
    a, b, c, d = motors
    return (b + c - a - d) * _ARM / 2, (b + d - a - c) * _ARM / 2, (c + d - a - b) / 4


def _desaturate(motors: Motors, axis: Axis, top: float = 1.0, one_way: bool = False) -> Motors:
    gain = _gain(motors, axis, top)
    if gain == 0.0 or (one_way and gain < 0.0):
        return motors
    motors = _add(motors, gain, axis)
    return _add(motors, 0.5 * _gain(motors, axis, top), axis)


def _gain(motors: Motors, axis: Axis, top: float) -> float:
    """The move along an axis that best evens out what is over and under the limits."""
    least = most = 0.0
    for motor, weight in zip(motors, axis, strict=True):
        if not 0.0 <= motor <= top:
            needed = (-motor if motor < 0.0 else top - motor) / weight
            least, most = min(least, needed), max(most, needed)
    return least + most


def _add(motors: Motors, gain: float, axis: Axis) -> Motors:
    (a, b, c, d), (p, q, r, s) = motors, axis
    return [a + gain * p, b + gain * q, c + gain * r, d + gain * s]
