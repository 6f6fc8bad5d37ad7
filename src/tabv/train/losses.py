"""What the gradient trainer minimises at each step."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from tabv.onboard.signals import Mode
from tabv.train.algebra import dot
from tabv.train.env import Env, World
from tabv.train.vehicle import axle_motion

# For each kind of floor: the mean power ratio that rolling may use, and its lowest price.
POWER_BUDGETS = np.array([0.22, 0.34, 0.34, 0.345], np.float32)
LOWEST_PRICES = np.array([0.02, 0.003, 0.005, 0.05], np.float32)


class Cost(NamedTuple):
    loss: Array  # all but the power, which has a price for each kind of floor
    squared_error_m2: Array
    power_ratio: Array

    def figures(self, counted: Array) -> dict[str, Array]:
        """Means for the learning curve."""
        return {
            "error_m": jnp.mean(jnp.sqrt(self.squared_error_m2), where=counted),
            "loss": jnp.mean(self.loss, where=counted),
            "power_ratio": jnp.mean(self.power_ratio, where=counted),
        }


def step_cost(world: World, mode: Mode, env: Env) -> Cost:
    """The cost of the step that led to `env`."""
    motion, row = axle_motion(env.build, env.vehicle), world.reference(env)
    axes = 3 if mode == Mode.AIR else 2
    error_m = (row[:3] - motion.position_m)[:axes]
    error_mps = (row[3:6] - motion.velocity_mps)[:axes]
    axle, rates, change = motion.rotation[:, 1], motion.rates_rps, env.actions[0] - env.actions[1]
    heading = _norm(jnp.stack([axle[0] + jnp.sin(row[6]), axle[1] - jnp.cos(row[6])]), 0.1)
    loss = _norm(error_m, 0.01) + 1.2 * _norm(error_m, 0.3) + 0.1 * _norm(error_mps, 0.1)
    if mode == Mode.AIR:
        level = jnp.abs(row[5]) < 0.02  # where sinking means hitting the far side of a gap
        loss += 0.05 * heading + 0.001 * dot(rates, rates) + 0.1 * _norm(change, 0.05)
        loss += 4.0 * level * jnp.maximum(error_m[2] - 0.008, 0.0)
    else:
        pitch, roll = motion.rotation[2, 0], axle[2]
        thrust = env.vehicle.thrusts_n.sum() / world.airframe.weight_n
        hop_m = motion.position_m[2] - world.floor(env).height_m.max()
        loss += 0.07 * heading + 0.001 * rates[1] ** 2 + 0.05 * _norm(change, 0.05)
        loss += 0.007 * dot(env.actions[0, 1:], env.actions[0, 1:])
        loss += 0.02 * pitch**2 + _excess(jnp.abs(pitch), 0.55) + 5.0 * _excess(jnp.abs(roll), 0.15)
        loss += 2.0 * _excess(-thrust, -0.3) + 2.0 * _excess(thrust, 0.85)
        loss += 3.0 * jnp.maximum(hop_m - 0.005, 0.0)
    hover_n = 0.25 * world.airframe.weight_n
    power_ratio = jnp.mean((jnp.maximum(env.vehicle.thrusts_n, 1e-4) / hover_n) ** 1.5)
    return Cost(loss, dot(error_m, error_m), power_ratio)


def _norm(vector: Array, knee: float) -> Array:
    """Quadratic below `knee`, linear above."""
    return jnp.sqrt(dot(vector, vector) + knee**2) - knee


def _excess(value: Array, limit: float) -> Array:
    return jnp.maximum(value - limit, 0.0) ** 2
