"""Runs suites: plans their trials, flies those that are not cached, and sums them up."""

from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from tqdm import tqdm

from tabv import stack
from tabv.evaluate.cache import Cache
from tabv.evaluate.statistics import Line, summarise
from tabv.evaluate.suites import SUITES
from tabv.evaluate.trials.methods import METHODS, Setup
from tabv.evaluate.trials.score import Score
from tabv.evaluate.trials.trial import Trace, Trial, trace
from tabv.evaluate.workers import workers
from tabv.onboard.errors import InputError


@dataclass(frozen=True)
class Evaluation:
    lines: list[Line]
    traces: dict[tuple[str, str], Trace]  # the first trial of each scenario and method


def evaluate(
    setup: Setup,
    suites: Sequence[str],
    methods: Collection[str] = tuple(METHODS),
    seed: int = 0,
    trials: int | None = None,
    jobs: int | None = None,
) -> Evaluation:
    """`trials` replaces each scenario's own number. Seeds count up from `seed`."""
    plan = [
        (suite, row, [Trial(row.scenario, method, n) for n in row.seeds(seed, trials)])
        for suite in suites
        for row in SUITES[suite]
        for method in row.methods
        if method in methods and row.seeds(seed, trials)
    ]
    if not plan:
        raise InputError(f"--methods: {', '.join(suites)} has no row for {', '.join(methods)}")
    first: dict[tuple[str, str], Trial] = {}
    for _, _, (trial, *_) in plan:
        first.setdefault((trial.scenario, trial.method), trial)
    wanted = list(dict.fromkeys(trial for _, _, batch in plan for trial in batch))
    results = _results(setup, wanted, set(first.values()), jobs)
    return Evaluation(
        [
            summarise(
                suite, row, batch[0].method, {t.seed: Score(**results[t]["score"]) for t in batch}
            )
            for suite, row, batch in plan
        ],
        {key: results[trial]["trace"] for key, trial in first.items()},
    )


def _results(
    setup: Setup, trials: list[Trial], traced: set[Trial], jobs: int | None
) -> dict[Trial, Any]:
    methods = {trial.method for trial in trials}
    for tracker, selector in sorted(METHODS[method] for method in methods):
        # A missing or unfit model is refused now, not an hour into the run.
        stack.make_tracker(tracker, setup.airframe, setup.models)
        setup.selector(selector)
    with closing(Cache(setup, methods)) as cache, workers(jobs) as parallel_map:
        results = {trial: cache.get(trial) for trial in trials}
        missing = [
            t for t, found in results.items() if not found or (t in traced and not found["trace"])
        ]
        flown = parallel_map(partial(_fly, setup, traced), missing)
        cached = len(trials) - len(missing)
        with tqdm(total=len(trials), initial=cached, unit="trial", mininterval=2.0) as progress:
            for trial, result in zip(missing, flown, strict=True):
                results[trial] = result
                cache.put(trial, result)
                progress.set_description(f"{trial.scenario}, {trial.method}", refresh=False)
                progress.update()
    return results


def _fly(setup: Setup, traced: set[Trial], trial: Trial) -> dict[str, Any]:
    flight, score = trial.fly(setup)
    return {"score": asdict(score), "trace": trace(flight) if trial in traced else None}
