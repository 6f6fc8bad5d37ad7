"""PX4's rate controller and mixer without airmode, in our forward-left-up frame."""

import math
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from tabv.onboard.airframe import Px4Tuning

# Roll, pitch and yaw torque of the front-right, rear-left, front-left and rear-right rotors.
ROTOR_SIGNS = np.array([[-1, 1, 1, -1], [-1, 1, -1, 1], [-1, -1, 1, 1]], np.float32)
GYRO_CUTOFF_HZ = 40.0
DERIVATIVE_CUTOFF_HZ = 20.0
INTEGRAL_LIMIT = 0.3


class RateLoop(NamedTuple):
    rates_rps: Array
    acceleration_rps2: Array
    integral: Array
    yaw_torque: Array


def at_rest() -> RateLoop:
    return RateLoop(jnp.zeros(3), jnp.zeros(3), jnp.zeros(3), jnp.zeros(()))


def update(
    px4: Px4Tuning, loop: RateLoop, rates_rps: Array, wanted_rps: Array, thrust: Array, dt_s: float
) -> tuple[RateLoop, Array]:
    """The next state, and each rotor's share of its full thrust."""
    seen_rps = _low_pass(loop.rates_rps, rates_rps, GYRO_CUTOFF_HZ, dt_s)
    change_rps2 = (seen_rps - loop.rates_rps) / dt_s
    acceleration_rps2 = _low_pass(loop.acceleration_rps2, change_rps2, DERIVATIVE_CUTOFF_HZ, dt_s)
    error_rps = wanted_rps - seen_rps
    torque = jnp.array(px4.rate_p) * error_rps + loop.integral
    torque -= jnp.array(px4.rate_d) * acceleration_rps2
    yaw_torque = _low_pass(loop.yaw_torque, torque[2], px4.yaw_torque_cutoff_hz, dt_s)
    throttles, unmet = _mix(thrust, torque[0], torque[1], yaw_torque)
    growth = jnp.where(unmet * error_rps > 1e-6, 0.0, jnp.array(px4.rate_i) * error_rps)
    integral = jnp.clip(loop.integral + dt_s * growth, -INTEGRAL_LIMIT, INTEGRAL_LIMIT)
    return RateLoop(seen_rps, acceleration_rps2, integral, yaw_torque), throttles


def _low_pass(state: Array, value: Array, cutoff_hz: float, dt_s: float) -> Array:
    if cutoff_hz == 0.0:
        return value
    return state + (value - state) * dt_s / (dt_s + 1.0 / (math.tau * cutoff_hz))


def _mix(thrust: Array, roll: Array, pitch: Array, yaw: Array) -> tuple[Array, Array]:
    """Thrust may drop but never rise; roll gives way first, then pitch; yaw gets what is left."""
    arm = math.sqrt(0.5)
    thrust = jnp.minimum(thrust, jnp.maximum(1.0 - arm * (jnp.abs(roll) + jnp.abs(pitch)), 0.5))
    met_pitch = jnp.clip(pitch, -thrust / arm, thrust / arm)
    room = thrust / arm - jnp.abs(met_pitch)
    met_roll = jnp.clip(roll, -room, room)
    met_yaw = jnp.clip(
        yaw,
        arm * jnp.abs(met_roll - met_pitch) - thrust,
        thrust - arm * jnp.abs(met_roll + met_pitch),
    )
    throttles = thrust + arm * (met_roll * ROTOR_SIGNS[0] + met_pitch * ROTOR_SIGNS[1])
    throttles += met_yaw * ROTOR_SIGNS[2]
    unmet = jnp.stack([roll - met_roll, pitch - met_pitch, yaw - met_yaw])
    return jnp.minimum(throttles, 1.0), unmet
