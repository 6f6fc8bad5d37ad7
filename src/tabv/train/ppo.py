"""The paper's trainer: PPO, with a noisy actor and a critic that sees the true state."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

from tabv.onboard.airframe import Airframe
from tabv.onboard.signals import Mode
from tabv.train.actor import (
    HIDDEN,
    OBSERVATION_SIZE,
    Layers,
    forward,
    new_actor,
    new_layers,
    normalised,
)
from tabv.train.env import Env, World
from tabv.train.episodes import Episodes
from tabv.train.losses import step_cost
from tabv.train.rewards import air_reward, ground_reward
from tabv.train.turns import Turns, pick, renew
from tabv.train.vehicle import axle_motion

HORIZON_STEPS = 32
EPOCHS, MINIBATCHES = 2, 4
DISCOUNT, TRACE_DECAY, CLIP = 0.99, 0.95, 0.2
LEARNING_RATE = 3e-4
START_SPREAD = 0.15  # of the exploration noise, before the tanh

_OPTIMIZER = optax.chain(optax.clip_by_global_norm(1.0), optax.scale_by_adam())


class Learner(NamedTuple):
    actor: Layers
    critic: Layers
    log_spread: Array
    optimizer: optax.OptState


class Samples(NamedTuple):
    seen: Array
    true: Array
    raw_action: Array
    log_chance: Array
    value: Array  # a return times (1 - DISCOUNT), which keeps it near one
    reward: Array
    over: Array


def new_learner(key: Array, airframe: Airframe, mode: Mode) -> Learner:
    actor_key, critic_key = jax.random.split(key)
    critic = new_layers(critic_key, (OBSERVATION_SIZE, *HIDDEN, 1), last_gain=0.1)
    weights = (new_actor(actor_key, airframe, mode), critic, jnp.ones(4) * jnp.log(START_SPREAD))
    return Learner(*weights, _OPTIMIZER.init(weights))


def advantages(samples: Samples, last_value: Array) -> Array:
    """Generalised advantage estimates, on the scale of `Samples.value`."""

    def back(later: tuple[Array, Array], now: Samples) -> tuple[tuple[Array, Array], Array]:
        value, advantage = later
        onward = DISCOUNT * ~now.over * (value + TRACE_DECAY * advantage)
        advantage = (1.0 - DISCOUNT) * now.reward + onward - now.value
        return (now.value, advantage), advantage

    return jax.lax.scan(back, (last_value, jnp.zeros_like(last_value)), samples, reverse=True)[1]


@partial(jax.jit, static_argnames=("environments", "airframe", "mode"))
def learn(
    environments: int,
    airframe: Airframe,
    mode: Mode,
    learner: Learner,
    episodes: Episodes,
    bank: Turns,
    progress: Array,
    key: Array,
) -> tuple[Learner, dict[str, Array]]:
    """One rollout and its epochs for each entry of `progress`, as in `gradient.learn`."""
    world = World(airframe, episodes)

    def update(carry: tuple[Learner, Turns], inputs: tuple[Array, Array]) -> tuple[tuple, dict]:
        (learner, turns), (done, key) = carry, inputs
        rollout_key, *epoch_keys = jax.random.split(key, 1 + EPOCHS)
        turns, samples, advantage, figures = _explore(
            world, mode, learner, turns, bank, rollout_key
        )
        flat = jax.tree.map(lambda leaf: leaf.reshape(-1, *leaf.shape[2:]), (samples, advantage))

        def descend(learner: Learner, index: Array) -> tuple[Learner, None]:
            weights, batch = learner[:3], jax.tree.map(lambda leaf: leaf[index], flat)
            gradient = jax.grad(partial(_loss, mode))(weights, *batch)
            steps, optimizer = _OPTIMIZER.update(gradient, learner.optimizer)
            rate = LEARNING_RATE * (1.0 - 0.9 * done)
            actor, critic, log_spread = jax.tree.map(lambda w, s: w - rate * s, weights, steps)
            return Learner(actor, critic, log_spread, optimizer), None

        orders = jnp.stack([jax.random.permutation(k, advantage.size) for k in epoch_keys])
        learner, _ = jax.lax.scan(descend, learner, orders.reshape(EPOCHS * MINIBATCHES, -1))
        return (learner, turns), figures

    inputs = (progress, jax.random.split(key, len(progress)))
    (learner, _), figures = jax.lax.scan(update, (learner, pick(bank, environments, key)), inputs)
    return learner, figures


def _explore(
    world: World, mode: Mode, learner: Learner, turns: Turns, bank: Turns, key: Array
) -> tuple[Turns, Samples, Array, dict[str, Array]]:
    actor, critic = normalised(learner.actor, mode), normalised(learner.critic, mode)

    def judge(envs: Env) -> tuple[Array, Array]:
        true = jax.vmap(world.observe)(envs, jax.vmap(axle_motion)(envs.build, envs.vehicle))
        return true, forward(critic, true)[:, 0]

    def step(turns: Turns, key: Array) -> tuple[Turns, tuple]:
        action_key, noise_key, renew_key = jax.random.split(key, 3)
        envs = turns.envs
        estimate = jax.vmap(world.estimate)(envs)
        seen, (true, value) = jax.vmap(world.observe)(envs, estimate), judge(envs)
        mean = forward(actor, seen)
        raw = mean + jnp.exp(learner.log_spread) * jax.random.normal(action_key, mean.shape)
        noise = jax.random.normal(noise_key, envs.errors.shape)
        envs = jax.vmap(world.advance)(envs, estimate, jnp.tanh(raw), noise)
        reward = jax.vmap((ground_reward, air_reward)[mode])(
            jax.vmap(axle_motion)(envs.build, envs.vehicle),
            jax.vmap(world.reference)(envs),
            envs.actions[:, 0] - envs.actions[:, 1],
        )
        lost, ended = jax.vmap(world.lost)(envs), envs.step >= turns.end
        # A turn that merely ends would have gone on earning what it was worth.
        earned = jnp.where(lost, 0.0, reward + ended * value * DISCOUNT / (1.0 - DISCOUNT))
        log_chance = _log_chance(raw, mean, learner.log_spread)
        samples = Samples(seen, true, raw, log_chance, value, earned, lost | ended)
        figures = jax.vmap(partial(step_cost, world, mode))(envs).figures(~lost)
        figures["reward"] = jnp.mean(reward, where=~lost)
        return renew(world, turns._replace(envs=envs), bank, renew_key), (samples, figures)

    turns, (samples, figures) = jax.lax.scan(step, turns, jax.random.split(key, HORIZON_STEPS))
    return turns, samples, advantages(samples, judge(turns.envs)[1]), figures


def _loss(mode: Mode, weights: tuple, samples: Samples, advantage: Array) -> Array:
    actor, critic, log_spread = weights
    mean = forward(normalised(actor, mode), samples.seen)
    ratio = jnp.exp(_log_chance(samples.raw_action, mean, log_spread) - samples.log_chance)
    merit = jax.nn.standardize(advantage, epsilon=1e-10)
    gain = jnp.minimum(ratio * merit, jnp.clip(ratio, 1.0 - CLIP, 1.0 + CLIP) * merit)
    value = forward(normalised(critic, mode), samples.true)[:, 0]
    return 5.0 * jnp.mean((value - samples.value - advantage) ** 2) - gain.mean()


def _log_chance(raw: Array, mean: Array, log_spread: Array) -> Array:
    return jax.scipy.stats.norm.logpdf(raw, mean, jnp.exp(log_spread)).sum(axis=-1)
