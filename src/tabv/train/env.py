"""One vehicle in one episode. Everything here is for a single environment: `jax.vmap` it.

A step is two control periods, which halves the cost of training. The policy's previous action
is the mean over the same span, so it means the same here and at 200 Hz.
"""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from tabv.onboard import observation
from tabv.onboard.airframe import Airframe
from tabv.onboard.observation import ActionScale, Motion
from tabv.train import rate_loop
from tabv.train.algebra import dot, spin
from tabv.train.contact import Floor
from tabv.train.episodes import Episodes, calls_for_air, cell
from tabv.train.paths import STEP_S
from tabv.train.terrain import CELL_M, DISTANCES_M
from tabv.train.vehicle import SIDES, Build, Vehicle, axle_motion, draw_build, substep

PREVIEW_STEPS = np.rint(observation.PREVIEW_OFFSETS_S / STEP_S).astype(int)
HISTORY_STEPS = np.rint(observation.HISTORY_LAGS_S / STEP_S).astype(int)

# The estimator's errors in position, velocity, attitude and rates: size and correlation time.
ERROR_SIZES = np.repeat([0.005, 0.018, 0.003, 0.012], 3).astype(np.float32)
ERROR_MEMORY = np.exp(-STEP_S / np.repeat([0.15, 0.25, 2.0, 0.001], 3)).astype(np.float32)
LOST_ERROR_M = 1.5


class Env(NamedTuple):
    episode: Array
    step: Array
    build: Build
    vehicle: Vehicle
    actions: Array  # the last two, newest first
    history: Array  # a `history_row` for each past step, newest first
    errors: Array


@dataclass(frozen=True)
class World:
    """The rules by which environments move through a bank of episodes."""

    airframe: Airframe
    episodes: Episodes

    def place(self, episode: Array, step: Array, upset: Array, key: Array) -> Env:
        """A new vehicle on the reference; `upset`, from 0 to 1, puts it off in pose and speed."""
        airframe, row = self.airframe, self.episodes.reference[episode, step]
        build_key, key = jax.random.split(key)
        build, u = draw_build(airframe, build_key), jax.random.uniform(key, (10,), minval=-1.0)
        distance_m = self.episodes.distance_m[episode, step]
        flying = calls_for_air(jnp, airframe, self.episodes, episode, step, distance_m)
        floor_m = self.episodes.tracks[episode, cell(jnp, distance_m), :, 0].max()
        position_m = row[:3] + upset * 0.3 * u[:3]
        height_m = jnp.where(flying, jnp.maximum(position_m[2], floor_m), floor_m)
        velocity_mps = row[3:6] + flying * upset * 0.6 * u[3:6]
        yaw_rad = row[6] + upset * u[6] * jnp.where(step == 0, jnp.pi, 0.6)
        level = jnp.array([0.0, 0.0, jnp.sin(0.5 * yaw_rad), jnp.cos(0.5 * yaw_rad)])
        scale = ActionScale.of(airframe)
        rolling_n = jnp.where(step == 0, scale.min_thrust_n, 0.35 * airframe.weight_n)
        thrust_n = jnp.where(flying, airframe.weight_n, rolling_n)
        vehicle = Vehicle(
            position_m.at[2].set(height_m) + build.center_of_mass_m,
            velocity_mps,
            spin(level, upset * 0.4 * jnp.array([flying * u[7], u[8], 0.0])),
            jnp.zeros(3),
            jnp.full(2, jnp.linalg.norm(row[3:5]) / airframe.wheels.radius_m),
            jnp.full(4, 0.25 * thrust_n),
            rate_loop.at_rest(),
        )
        action = jnp.array([scale.thrust_action(thrust_n), 0.0, 0.0, 0.0])
        past = observation.history_row(jnp, axle_motion(build, vehicle), action)
        history = jnp.tile(past, (HISTORY_STEPS[-1], 1))
        return Env(episode, step, build, vehicle, jnp.tile(action, (2, 1)), history, jnp.zeros(12))

    def preview(self, env: Env) -> Array:
        return self.episodes.reference[env.episode, env.step + PREVIEW_STEPS]

    def reference(self, env: Env) -> Array:
        return self.episodes.reference[env.episode, env.step]

    def estimate(self, env: Env) -> Motion:
        """The state as the estimator would give it: its rates lag, and all of it is noisy."""
        errors = env.errors.reshape(4, 3)
        tilted = env.vehicle._replace(quaternion_xyzw=spin(env.vehicle.quaternion_xyzw, errors[2]))
        motion = axle_motion(env.build, tilted)
        return Motion(
            motion.position_m + errors[0],
            motion.velocity_mps + errors[1],
            motion.rotation,
            env.vehicle.loop.rates_rps + errors[3],
        )

    def observe(self, env: Env, motion: Motion) -> Array:
        history = jnp.stack([env.history[lag - 1] for lag in HISTORY_STEPS])
        preview = self.preview(env)
        return observation.policy_observation(jnp, motion, preview, env.actions[0], history)

    def advance(self, env: Env, motion: Motion, action: Array, noise: Array) -> Env:
        """One step on, from the `estimate` that led to `action`; `noise` is 12 standard normals."""
        late = 2.0 * env.build.delay_share
        newest, older = env.actions
        arriving = jnp.stack(
            [
                newest + (older - newest) * jnp.maximum(late - 1.0, 0.0),
                action + (newest - action) * jnp.minimum(late, 1.0),
            ]
        )

        def move(vehicle: Vehicle, setpoint: Array) -> tuple[Vehicle, None]:
            floor = self.floor(env._replace(vehicle=vehicle))
            command = ActionScale.of(self.airframe).command(setpoint)
            return substep(self.airframe, env.build, vehicle, floor, *command), None

        vehicle, _ = jax.lax.scan(move, env.vehicle, arriving)
        row = observation.history_row(jnp, motion, newest)
        return env._replace(
            step=env.step + 1,
            vehicle=vehicle,
            actions=jnp.stack([action, newest]),
            history=jnp.concatenate([row[None], env.history[:-1]]),
            errors=ERROR_MEMORY * env.errors + np.sqrt(1 - ERROR_MEMORY**2) * ERROR_SIZES * noise,
        )

    def distance_m(self, env: Env, point_m: Array) -> Array:
        """How far along the path a point near the reference is."""
        row = self.reference(env)
        along_m = dot(point_m[:2] - row[:2], (jnp.cos(row[6]), jnp.sin(row[6])))
        return self.episodes.distance_m[env.episode, env.step] + along_m

    def calls_for_air(self, env: Env) -> Array:
        distance_m = self.distance_m(env, env.vehicle.position_m)
        return calls_for_air(jnp, self.airframe, self.episodes, env.episode, env.step, distance_m)

    def unsettled(self, env: Env) -> Array:
        """Well above both the floor and the reference, or soon to be: no time to end a flight."""
        motion = axle_motion(env.build, env.vehicle)
        soon_m = motion.position_m[2] + 0.1 * jnp.maximum(motion.velocity_mps[2], 0.0)
        return soon_m - jnp.maximum(self.floor(env).height_m.max(), self.reference(env)[2]) > 0.035

    def material(self, env: Env) -> Array:
        distance_m = self.episodes.distance_m[env.episode, env.step]
        return self.episodes.material[env.episode, cell(jnp, distance_m)]

    def lost(self, env: Env) -> Array:
        """Far off, or on its side, or not finite."""
        motion = axle_motion(env.build, env.vehicle)
        error_m = motion.position_m - self.reference(env)[:3]
        return ~((dot(error_m, error_m) < LOST_ERROR_M**2) & (motion.rotation[2, 2] > 0.0))

    def floor(self, env: Env) -> Floor:
        """The floor under each wheel. No gradient passes through the look-up."""
        motion = jax.lax.stop_gradient(axle_motion(env.build, env.vehicle))
        heading_rad, material = self.reference(env)[6], self.material(env)
        cos, sin = jnp.cos(heading_rad), jnp.sin(heading_rad)

        def under(wheel: Array, side: Array) -> Floor:
            reach_m = 0.5 * self.airframe.wheels.track_m * side * motion.rotation[:, 1]
            distance_m = self.distance_m(env, motion.position_m + reach_m)
            index = cell(jnp, distance_m)
            height_m, ahead, left = self.episodes.tracks[env.episode, index, wheel]
            height_m += ahead * (distance_m - DISTANCES_M[0] - CELL_M * index)
            normal = jnp.stack([sin * left - cos * ahead, -cos * left - sin * ahead, 1.0])
            return Floor(height_m, normal / jnp.sqrt(dot(normal, normal)), *material[:3])

        return jax.vmap(under)(jnp.arange(2), SIDES)
