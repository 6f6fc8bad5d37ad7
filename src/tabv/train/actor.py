"""The policy network: 512-256-128 ELU and tanh, behind a fixed linear normalisation."""

from itertools import pairwise
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from tabv.onboard.airframe import Airframe
from tabv.onboard.observation import (
    HISTORY_LAGS_S,
    POLICY_TERMS,
    PREVIEW_OFFSETS_S,
    ActionScale,
    term_slices,
)
from tabv.onboard.signals import Mode

HIDDEN = (512, 256, 128)
OBSERVATION_SIZE = sum(POLICY_TERMS.values())


class Layer(NamedTuple):
    weights: Array
    bias: Array


Layers = list[Layer]


def new_layers(key: Array, sizes: tuple[int, ...], last_gain: float = 1.0) -> Layers:
    gains = [1.0] * (len(sizes) - 2) + [last_gain]
    keys = jax.random.split(key, len(gains))
    return [
        Layer(gain * jax.random.normal(key, shape) / np.sqrt(shape[0]), jnp.zeros(shape[1]))
        for key, gain, shape in zip(keys, gains, pairwise(sizes), strict=True)
    ]


def new_actor(key: Array, airframe: Airframe, mode: Mode) -> Layers:
    """Starts out holding still, at about the thrust that its mode needs."""
    *hidden, last = new_layers(key, (OBSERVATION_SIZE, *HIDDEN, 4), last_gain=0.01)
    thrust_n = airframe.weight_n * (1.0 if mode == Mode.AIR else 0.45)
    bias = last.bias.at[0].set(np.arctanh(ActionScale.of(airframe).thrust_action(thrust_n)))
    return [*hidden, last._replace(bias=bias)]


def normalised(actor: Layers, mode: Mode) -> Layers:
    """The layers that take the raw observation: the normalisation is folded into the first."""
    first, *rest = actor
    return [first._replace(weights=jnp.asarray(normalisation(mode)) @ first.weights), *rest]


def forward(layers: Layers, inputs: Array) -> Array:
    """An ELU network's last pre-activation."""
    for layer in layers[:-1]:
        inputs = jax.nn.elu(inputs @ layer.weights + layer.bias)
    return inputs @ layers[-1].weights + layers[-1].bias


def act(layers: Layers, observations: Array) -> Array:
    return jnp.tanh(forward(layers, observations))


def normalisation(mode: Mode) -> np.ndarray:
    """The matrix that turns an observation into features of about unit size.

    Large terms that nearly repeat each other are replaced by their differences, which is where
    the information is. The ground policy's height error is dropped.
    """
    identity = np.eye(OBSERVATION_SIZE)
    terms = {name: identity[rows] for name, rows in term_slices(POLICY_TERMS).items()}
    positions = terms["preview_positions"].reshape(-1, 3, OBSERVATION_SIZE)
    ahead_s, ago_s = PREVIEW_OFFSETS_S[1:, None, None], HISTORY_LAGS_S[:, None, None]
    wanted = terms["velocity"] + terms["velocity_error"]
    changes = terms["preview_velocity_changes"].reshape(-1, 3, OBSERVATION_SIZE)
    past = terms["history_velocities"].reshape(-1, 3, OBSERVATION_SIZE)
    features = terms | {
        "rates": 0.8 * terms["rates"],
        "rotation": terms["rotation"] * np.array([0.5, 2, 1, 2, 0.5, 1, 4, 4, 0.5])[:, None],
        "preview_positions": np.concatenate(
            [
                positions[:1] * np.array([12.0, 12.0, 12.0 * (mode == Mode.AIR)])[:, None],
                (positions[1:] - positions[0] - ahead_s * wanted) / ahead_s**2,
            ]
        ),
        "velocity_error": 5.0 * terms["velocity_error"],
        "preview_velocity_changes": 0.5 * changes / ahead_s,
        "history_rates": 0.4 * terms["history_rates"],
        "history_velocities": 0.6 * (past - terms["velocity"]) / (ago_s + 0.06),
    }
    rows = [feature.reshape(-1, OBSERVATION_SIZE) for feature in features.values()]
    return np.concatenate(rows).T.astype(np.float32)
