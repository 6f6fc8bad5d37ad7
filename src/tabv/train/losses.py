"""What the gradient trainer minimises at each step."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from tabv.onboard.signals import Mode
from tabv.train.algebra import dot
from tabv.train.env import Env, World
from tabv.train.vehicle import axle_motion

# The mean power ratio that rolling may use on each kind of floor.
POWER_BUDGETS = np.array([0.18, 0.30, 0.32, 0.36], np.float32)


class Cost(NamedTuple):
    loss: Array  # all but the power, which has a price for each kind of floor
    squared_error_m2: Array
    power_ratio: Array


def step_cost(world: World, mode: Mode, env: Env) -> Cost:
    """The cost of the step that led to `env`."""
    motion, row = axle_motion(env.build, env.vehicle), world.reference(env)
    axes = 3 if mode == Mode.AIR else 2
    error_m = (row[:3] - motion.position_m)[:axes]
    error_mps = (row[3:6] - motion.velocity_mps)[:axes]
    axle, rates, change = motion.rotation[:, 1], motion.rates_rps, env.actions[0] - env.actions[1]
    heading_error = jnp.stack([axle[0] + jnp.sin(row[6]), axle[1] - jnp.cos(row[6])])
    loss = (
        _norm(error_m, 0.02)
        + 2.0 * _norm(error_m, 0.3) * 0.6
        + 0.15 * _norm(error_mps, 0.1)
        + 1.0 * dot(change, change)
    )
    if mode == Mode.AIR:
        loss += 0.05 * _norm(heading_error, 0.1) + 0.001 * dot(rates, rates)
        loss += 2.0 * jnp.maximum(-error_m[2] * -1.0 - 0.02, 0.0) * _near_floor(world, env)
    else:
        pitch, roll = motion.rotation[2, 0], axle[2]
        loss += 0.1 * _norm(heading_error, 0.1) + 0.002 * rates[1] ** 2
        loss += 0.01 * dot(env.actions[0, 1:], env.actions[0, 1:])
        loss += 0.02 * pitch**2 + jnp.maximum(jnp.abs(pitch) - 0.55, 0.0) ** 2
        loss += 3.0 * jnp.maximum(jnp.abs(roll) - 0.15, 0.0) ** 2
        thrust = env.vehicle.thrusts_n.sum() / world.airframe.weight_n
        loss += 2.0 * jnp.maximum(0.22 - thrust, 0.0) ** 2 + jnp.maximum(thrust - 0.85, 0.0) ** 2
    hover_n = 0.25 * world.airframe.weight_n
    power_ratio = jnp.mean((jnp.maximum(env.vehicle.thrusts_n, 1e-4) / hover_n) ** 1.5)
    return Cost(loss, dot(error_m, error_m), power_ratio)


def _norm(vector: Array, knee: float) -> Array:
    """Quadratic below `knee`, linear above."""
    return jnp.sqrt(dot(vector, vector) + knee**2) - knee


def _near_floor(world: World, env: Env) -> Array:
    """Whether the reference is level: sinking there means hitting the far side of a gap."""
    return jnp.abs(world.reference(env)[5]) < 0.02
