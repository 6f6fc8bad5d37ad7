"""Brakes on the wheels by pitching back, with no tracker and no gyro.

A learned policy relies on true body rates, and shakes the vehicle loose without them. This is
gentle enough for an attitude that comes from late 10 Hz odometry.
"""

import math

import numpy as np

from tabv.onboard.frames import heading_rad
from tabv.onboard.signals import Array, State

THRUST = 0.5  # of the weight
PITCH_RAD_PER_MPS, MAX_PITCH_RAD = 0.45, 0.45
PITCH_GAIN_PER_S, MAX_PITCH_RPS = 4.0, 2.0


def plain_brake(state: State, weight_n: float) -> tuple[float, Array]:
    """Thrust in newtons and body rates."""
    heading = heading_rad(state.rotation)
    speed_mps = state.velocity_mps @ (math.cos(heading), math.sin(heading), 0.0)
    wanted_rad = np.clip(-PITCH_RAD_PER_MPS * speed_mps, -MAX_PITCH_RAD, MAX_PITCH_RAD)
    pitch_rad = math.atan2(-state.rotation[2, 0], state.rotation[2, 2])
    pitch_rps = np.clip(PITCH_GAIN_PER_S * (wanted_rad - pitch_rad), -MAX_PITCH_RPS, MAX_PITCH_RPS)
    return THRUST * weight_n, np.array([0.0, pitch_rps, 0.0])
