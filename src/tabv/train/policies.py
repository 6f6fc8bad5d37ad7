"""Training of the two policies, side by side, in rounds.

Each round draws new episodes, with hand-overs from the other policy as the last round left it.
"""

import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np
from tqdm import tqdm

from tabv.onboard.errors import InputError
from tabv.onboard.signals import Mode
from tabv.train import gradient, ppo
from tabv.train.actor import Layers, normalised
from tabv.train.export import export_policy
from tabv.train.run import Curve, Run
from tabv.train.turns import draw_turns
from tabv.train.workers import workers

ROUNDS = 30
EPISODES_PER_ROUND = 256


class Method(NamedTuple):
    new_learner: Callable[..., Any]
    learn: Callable[..., tuple[Any, dict[str, jax.Array]]]
    updates: tuple[int, int]  # in a round, by mode


METHODS = {
    "gradient": Method(gradient.new_learner, gradient.learn, (140, 140)),
    "ppo": Method(ppo.new_learner, partial(ppo.learn, 256), (24, 24)),
    # 4096 environments, for 150,000 steps on the ground and 200,000 in the air.
    "ppo-paper": Method(ppo.new_learner, partial(ppo.learn, 4096), (156, 208)),
}


def train_policies(run: Run, modes: list[Mode]) -> None:
    learners, curves = _load(run)
    rounds, done = _rounds(run), min(len(curves[mode]) for mode in modes)
    progress = tqdm(range(done, rounds), "policies", rounds, initial=done, unit="round")
    with ExitStack() as stack:
        pools = {mode: stack.enter_context(workers(1)) for mode in modes}
        for number in progress:
            policies = _policies(learners)
            jobs = {
                mode: pool.submit(train_round, run, mode, number, learners[mode], policies)
                for mode, pool in pools.items()
                if len(curves[mode]) == number
            }
            for mode, job in jobs.items():
                learners[mode], row = job.result()
                row["cpu_s"] += curves[mode][-1]["cpu_s"] if number else 0.0
                curves[mode].append(row)
                export_policy(run, mode.name.lower(), _policies(learners)[mode])
                run.save(mode.name.lower(), learners[mode], curves[mode])
            progress.set_postfix(
                {m.name.lower(): f"{curves[m][-1]['error_m']:.3f} m" for m in modes}
            )
    for mode in modes:
        run.plot(mode.name.lower(), curves[mode])


def train_round(
    run: Run, mode: Mode, number: int, learner: Any, policies: tuple[Layers, Layers]
) -> tuple[Any, dict[str, float]]:
    """The learner after round `number`, and that round's row of the learning curve."""
    method, started_s = METHODS[run.method], time.process_time()
    rng = run.rng(mode, number)
    episodes, bank = draw_turns(rng, run.airframe, mode, policies, EPISODES_PER_ROUND)
    # An effort of less than one round shortens that round.
    updates = max(1, round(method.updates[mode] * min(1.0, ROUNDS * run.effort)))
    progress = (number + np.arange(updates, dtype=np.float32) / updates) / _rounds(run)
    key = jax.random.key(rng.integers(2**31))
    learner, figures = jax.device_get(
        method.learn(run.airframe, mode, learner, episodes, bank, progress, key)
    )
    row = {name: float(np.nanmean(values)) for name, values in figures.items()}
    return learner, {"cpu_s": time.process_time() - started_s, **row}


def trained_policies(run: Run) -> tuple[Layers, Layers]:
    learners, curves = _load(run)
    for mode in Mode:
        if len(curves[mode]) < _rounds(run):
            raise InputError(
                f"{run.out}: the selector learns from both finished policies; "
                f"run `tabv train {mode.name.lower()} --out {run.out}` first"
            )
    return _policies(learners)


def _rounds(run: Run) -> int:
    return max(1, round(ROUNDS * run.effort))


def _load(run: Run) -> tuple[list[Any], list[Curve]]:
    new_learner = METHODS[run.method].new_learner
    fresh = [new_learner(jax.random.key(2 * run.seed + mode), run.airframe, mode) for mode in Mode]
    learners, curves = zip(*(run.load(m.name.lower(), fresh[m]) for m in Mode), strict=True)
    return list(learners), list(curves)


def _policies(learners: list[Any]) -> tuple[Layers, Layers]:
    ground, air = (normalised(learners[mode].actor, mode) for mode in Mode)
    return jax.device_get((ground, air))
