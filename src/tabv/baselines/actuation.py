"""The limits, and the steering on wheels, that both baseline trackers share."""

import math

from tabv.baselines.parameters import NmpcGround, PidGround

MAX_GROUND_THRUST = 0.85  # of the weight: a vehicle 10% lighter than nominal still stays down
MAX_RATE_RPS = 5.0
MAX_YAW_RATE_RPS = 3.0
MAX_TILT_RAD = 0.7


def clamp(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


def rolling_rates_rps(
    gains: PidGround | NmpcGround,
    pitch_rad: float,
    pitch_rps: float,
    turn_rps: float,
    missing_rps: float,
) -> list[float]:
    """Body rates that turn about the vertical at `turn_rps`, of which `missing_rps` is lacking.

    Rotor drag gives little yaw torque. A pitched body's roll torque also turns the vehicle, and
    the wheels take the rest of it, so the missing rate is fed back to both axes.
    """
    return [
        -math.sin(pitch_rad) * (turn_rps + gains.roll_steering * missing_rps),
        pitch_rps,
        math.cos(pitch_rad) * (turn_rps + gains.yaw_rate_p * missing_rps),
    ]
