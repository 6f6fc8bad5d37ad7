"""Supervised training of the selector, on flights of the frozen policies."""

import time
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from tqdm import tqdm

from tabv.onboard.airframe import Airframe
from tabv.train import selector_network as net
from tabv.train.actor import Layers
from tabv.train.export import PROBES
from tabv.train.run import Run
from tabv.train.selector_data import Flights, Windows, collect, priorities, window

DATA_BATCHES = 32
EPOCHS = 30
UPDATES_PER_EPOCH = 300
BATCH = 512
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 1e-4
MOTION_DROPOUT = 0.10
SPLITS = {"train": (0.0, 0.8), "validation": (0.8, 0.9), "test": (0.9, 1.0)}  # by episode
CHECK_BATCHES = 20

State = tuple[net.Network, optax.OptState]


def train_selectors(run: Run, policies: tuple[Layers, Layers], ablations: bool) -> None:
    flights = collect(run, policies, max(1, round(DATA_BATCHES * min(run.effort, 1.5))))
    sampler = Sampler(flights)
    flights = jax.device_put(flights)
    for variant in net.VARIANTS if ablations else ["selector"]:
        _train(run, flights, sampler, variant)


class Sampler:
    """Draws frames by priority, from one split."""

    def __init__(self, flights: Flights) -> None:
        priority = priorities(flights)
        self._frames = priority.shape[1]
        self._cumulative = np.cumsum(priority, dtype=np.float64)
        self._episodes = len(priority)

    def draw(self, rng: np.random.Generator, split: str, batches: int) -> tuple[np.ndarray, ...]:
        """Episodes and frames, each `batches` by BATCH."""
        first, last = (round(share * self._episodes) * self._frames for share in SPLITS[split])
        low = self._cumulative[first - 1] if first else 0.0
        marks = rng.uniform(low, self._cumulative[last - 1], (batches, BATCH))
        return np.divmod(np.searchsorted(self._cumulative, marks, "right"), self._frames)


def _train(run: Run, flights: Flights, sampler: Sampler, variant: str) -> None:
    fixed = net.scaling(run.airframe, variant)
    updates = max(1, round(UPDATES_PER_EPOCH * run.effort))
    rate = optax.warmup_cosine_decay_schedule(0.0, LEARNING_RATE, updates // 2, EPOCHS * updates)
    optimizer = optax.chain(
        optax.clip_by_global_norm(1.0), optax.adamw(rate, b2=0.99, weight_decay=WEIGHT_DECAY)
    )
    network = net.new_network(jax.random.key(run.seed), fixed)
    state, curve = run.load(variant, (network, optimizer.init(network)))

    def score(network: net.Network, batch: Windows) -> tuple[Array, Array]:
        logits = net.logits(fixed, network, batch.frames, batch.intent)
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, batch.label.astype(int))
        return losses.mean(), jnp.mean(logits.argmax(axis=1) != batch.label)

    @jax.jit
    def learn(state: State, flights: Flights, draws: tuple, key: Array) -> tuple[State, Array]:
        def update(state: State, inputs: tuple) -> tuple[State, Array]:
            batch = _batch(run.airframe, flights, *inputs, MOTION_DROPOUT)
            (loss, _), gradient = jax.value_and_grad(score, has_aux=True)(state[0], batch)
            steps, moments = optimizer.update(gradient, state[1], state[0])
            return (optax.apply_updates(state[0], steps), moments), loss

        return jax.lax.scan(update, state, (*draws, jax.random.split(key, updates)))

    def held_out(split: str) -> Windows:
        draws = sampler.draw(run.rng(4), split, CHECK_BATCHES)
        return _batch(run.airframe, flights, *map(np.ravel, draws), jax.random.key(0), 0.0)

    validation, check = held_out("validation"), jax.jit(score)
    epochs = tqdm(range(len(curve), EPOCHS), variant, EPOCHS, initial=len(curve), unit="epoch")
    for epoch in epochs:
        started_s, rng = time.process_time(), run.rng(3, epoch)
        draws = sampler.draw(rng, "train", updates)
        state, losses = learn(state, flights, draws, jax.random.key(rng.integers(2**31)))
        loss, wrong = map(float, check(state[0], validation))
        cpu_s = (curve[-1]["cpu_s"] if curve else 0.0) + time.process_time() - started_s
        figures = {
            "loss": float(losses.mean()),
            "validation_loss": loss,
            "validation_errors": wrong,
        }
        curve.append({"cpu_s": cpu_s, **figures})
        run.save(variant, state, curve)
        epochs.set_postfix(wrong=f"{wrong:.2%}")
    run.plot(variant, curve)

    test = held_out("test")
    tqdm.write(f"{variant}: {float(check(state[0], test)[1]):.2%} wrong on the test split's frames")
    unsure = np.argsort(np.abs(np.diff(net.logits(fixed, state[0], *test[:2]))).ravel())
    chosen = unsure[2 ** (2 * np.arange(PROBES))]  # a saturated answer would prove little
    net.probabilities_graph(fixed, state[0]).save(
        run,
        run.out / f"{variant}.onnx",
        "selector",
        lambda frames, intent: jax.nn.softmax(net.logits(fixed, state[0], frames[None], intent)),
        {"frames": test.frames[chosen], "intent": test.intent[chosen, None]},
    )


@partial(jax.jit, static_argnames=("airframe", "dropout"))
def _batch(
    airframe: Airframe, flights: Flights, episodes: Array, frames: Array, key: Array, dropout: float
) -> Windows:
    window_key, dropout_key = jax.random.split(key)
    keys = jax.random.split(window_key, len(episodes))
    batch = jax.vmap(partial(window, airframe, flights))(episodes, frames, keys)
    dropped = jax.random.bernoulli(dropout_key, dropout, (len(episodes), 1, 1))
    return batch._replace(frames=jnp.where(dropped & net.MOTION_COLUMNS, 0.0, batch.frames))
