"""Both policies flying whole stretches, switched by the labels: no gradients."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from tabv.onboard.observation import Motion
from tabv.train.actor import Layers, act
from tabv.train.env import Env, World
from tabv.train.vehicle import axle_motion


class Trace(NamedTuple):
    """By step, then by environment."""

    truth: Motion
    estimate: Motion
    observations: Array
    actions: Array
    distance_m: Array
    label: Array  # True for Air
    lost: Array


def draw_delays(key: Array, count: int) -> Array:
    """Steps from a label to its switch, to Ground and to Air: a selector's lag, sometimes long.

    The spread keeps the selector from learning to wait for the effects of its own decision.
    """
    u = jax.random.uniform(key, (count, 2))
    return (jnp.array([10.0, 2.0]) + jnp.array([25.0, 14.0]) * u**3).astype(int)


def roll_out(
    world: World, policies: tuple[Layers, Layers], envs: Env, delays: Array, steps: int, key: Array
) -> tuple[Env, Trace]:
    """`policies` are normalised, and in `Mode` order."""
    Carry = tuple[Env, Array, Array]

    def step(carry: Carry, noise: Array) -> tuple[Carry, Trace]:
        envs, flying, waited = carry
        label = jax.vmap(world.calls_for_air)(envs) | (flying & jax.vmap(world.unsettled)(envs))
        waited = jnp.where(label == flying, 0, waited + 1)
        flying = jnp.where(waited > jnp.where(label, delays[:, 1], delays[:, 0]), label, flying)
        estimate = jax.vmap(world.estimate)(envs)
        observations = jax.vmap(world.observe)(envs, estimate)
        ground, air = (act(policy, observations) for policy in policies)
        actions = jnp.where(flying[:, None], air, ground)
        truth = jax.vmap(axle_motion)(envs.build, envs.vehicle)
        distance_m = jax.vmap(world.distance_m)(envs, truth.position_m)
        lost = jax.vmap(world.lost)(envs)
        envs = jax.vmap(world.advance)(envs, estimate, actions, noise)
        trace = Trace(truth, estimate, observations, actions, distance_m, label, lost)
        return (envs, flying, waited), trace

    start = (envs, jax.vmap(world.calls_for_air)(envs), jnp.zeros_like(envs.step))
    noise = jax.random.normal(key, (steps, *envs.errors.shape))
    (envs, _, _), trace = jax.lax.scan(step, start, noise)
    return envs, trace
