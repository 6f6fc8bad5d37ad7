"""A policy's turns: the stretches of episodes in which it has control, and how each begins."""

from functools import partial
from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.random import Generator

from tabv.onboard.airframe import Airframe
from tabv.onboard.signals import Mode
from tabv.train.actor import Layers
from tabv.train.env import Env, World
from tabv.train.episodes import Episodes, Mix, calls_for_air, draw_episodes
from tabv.train.paths import STEPS
from tabv.train.rollout import roll_out

MIXES = {Mode.GROUND: Mix(eventful=0.3), Mode.AIR: Mix(eventful=0.75, free_flight=0.25)}
LEAD_IN_STEPS = 70  # flown by the other policy before it hands over
# A turn starts this many steps after its label, at the most, and the air policy stays on longer.
LATEST_STEPS = {Mode.GROUND: 25, Mode.AIR: 14}
OVERSTAY_STEPS = {Mode.GROUND: 0, Mode.AIR: 50}
TURNS_PER_EPISODE = 2

Tree = TypeVar("Tree")


class Turns(NamedTuple):
    envs: Env
    end: Array  # the step at which each is over


def draw_turns(
    rng: Generator, airframe: Airframe, mode: Mode, policies: tuple[Layers, Layers], count: int
) -> tuple[Episodes, Turns]:
    """Turns from `count` new episodes. Those that follow a switch begin in the state, history
    and rate integrators that the other of the normalised `policies` left behind."""
    episodes = draw_episodes(rng, airframe, count, MIXES[mode])
    rows, steps = np.ogrid[:count, :STEPS]
    air = calls_for_air(np, airframe, episodes, rows, steps, episodes.distance_m[:, :STEPS])
    edges = np.diff((air == mode).astype(int), prepend=0, append=0)
    (episode, begin), (_, end) = np.nonzero(edges > 0), np.nonzero(edges < 0)
    end = np.minimum(end + OVERSTAY_STEPS[mode], STEPS)
    usable = np.flatnonzero(end - begin > 2 * LATEST_STEPS[mode])
    chosen = rng.choice(usable, TURNS_PER_EPISODE * count)
    episode, begin, end = episode[chosen], begin[chosen], end[chosen]
    late = (LATEST_STEPS[mode] * rng.random(len(chosen)) ** (1 + mode)).astype(int)
    begin = np.where(begin > 0, begin + late, 0)
    upset = rng.random(len(chosen)) * (rng.random(len(chosen)) < 0.35)
    episodes = jax.device_put(episodes)
    key = jax.random.key(rng.integers(2**31))
    envs = _begin(airframe, mode, episodes, policies, episode, begin, upset, key)
    return episodes, Turns(envs, jnp.asarray(end))


def renew(world: World, turns: Turns, bank: Turns, key: Array) -> Turns:
    """Replace the turns that are over or lost with random ones from `bank`."""
    over = (turns.envs.step >= turns.end) | jax.vmap(world.lost)(turns.envs)
    return choose(over, pick(bank, len(over), key), turns)


def pick(bank: Turns, count: int, key: Array) -> Turns:
    index = jax.random.randint(key, (count,), 0, len(bank.end))
    return jax.tree.map(lambda leaf: leaf[index], bank)


def choose(mask: Array, if_true: Tree, if_false: Tree) -> Tree:
    return jax.tree.map(lambda a, b: jax.vmap(jnp.where)(mask, a, b), if_true, if_false)


@partial(jax.jit, static_argnames=("airframe", "mode"))
def _begin(
    airframe: Airframe,
    mode: Mode,
    episodes: Episodes,
    policies: tuple[Layers, Layers],
    episode: Array,
    begin: Array,
    upset: Array,
    key: Array,
) -> Env:
    world, place_keys = World(airframe, episodes), jax.random.split(key, len(episode))
    place = jax.vmap(world.place)
    placed = place(episode, begin, upset, place_keys)
    earlier = place(episode, jnp.maximum(begin - LEAD_IN_STEPS, 0), 0.1 * upset, place_keys)
    never = jnp.zeros((len(episode), 2), int).at[:, int(mode)].set(LEAD_IN_STEPS)
    handed, _ = roll_out(world, policies, earlier, never, LEAD_IN_STEPS, key)
    error_m = jnp.linalg.norm(handed.vehicle.position_m - placed.vehicle.position_m, axis=1)
    sound = (begin >= LEAD_IN_STEPS) & (error_m < 0.4) & ~jax.vmap(world.lost)(handed)
    return choose(sound, handed, placed)
