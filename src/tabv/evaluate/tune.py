"""Tunes a baseline with CMA-ES, from its present parameters, within a budget of CPU time."""

from collections.abc import Iterator, Sequence
from itertools import count, cycle
from typing import Any

import cma
import numpy as np
from tqdm import tqdm

from tabv.baselines.parameters import parameter_file
from tabv.evaluate.objectives import PARAMETERS, STAGES, Objective, Stage
from tabv.evaluate.trials.methods import Setup
from tabv.evaluate.workers import Map, workers
from tabv.onboard.documents import read_document
from tabv.onboard.signals import Array

Parameters = dict[str, Any]

_STEP = 0.08  # of each parameter's range, on a log scale
_POPULATION = 8
_CHECK_SHARE = 0.15  # of the time: the result is compared with the start on fresh seeds


def tune(
    baseline: str, setup: Setup, controller: str, budget_s: float, seed: int, jobs: int | None
) -> tuple[Parameters, list[str]]:
    """The parameters, and a line on what each stage achieved."""
    model = PARAMETERS[baseline]
    parameters, notes = read_document(parameter_file(baseline), model).model_dump(), []
    bar_format = "{l_bar}{bar}| {n:.0f} s of CPU{postfix}"
    with workers(jobs) as parallel_map, tqdm(total=budget_s, bar_format=bar_format) as progress:
        runs = _Runs(Objective(baseline, setup, controller), parallel_map, seed, progress)
        for stage in STAGES[baseline]:
            space = Space(model, parameters, stage.section)
            parameters, note = _tune_stage(stage, space, runs, stage.share * budget_s, seed)
            notes.append(f"{stage.section or baseline}: {note}")
    return parameters, notes


class Space:
    """One section of the parameters as a unit cube, on a log scale between each one's bounds."""

    def __init__(self, model: Any, start: Parameters, section: str) -> None:
        self.start, self._section = start, section
        fields = (model.model_fields[section].annotation if section else model).model_fields
        self._names = list(fields)
        self._low, self._high = np.array(
            [(f.metadata[0].ge, f.metadata[1].le) for f in fields.values()]
        ).T

    def start_point(self) -> Array:
        values = self.start[self._section] if self._section else self.start
        return np.log([values[name] for name in self._names] / self._low) / np.log(
            self._high / self._low
        )

    def parameters(self, point: Array) -> Parameters:
        values = (self._low * (self._high / self._low) ** point).clip(self._low, self._high)
        tuned = {
            name: float(f"{value:.3g}") for name, value in zip(self._names, values, strict=True)
        }
        return {**self.start, self._section: tuned} if self._section else tuned


class _Runs:
    """Candidates are compared on the same runs, and no seed is used for two comparisons."""

    def __init__(self, objective: Objective, parallel_map: Map, seed: int, progress: tqdm) -> None:
        self._objective, self._map, self._progress = objective, parallel_map, progress
        self._seeds = count(seed)
        self.spent_s = 0.0

    def until(self, stage: Stage, spent_s: float) -> Iterator[Sequence[str]]:
        """The stage's rounds in turn: at least one, and on until that much time is spent."""
        for scenarios in cycle(stage.rounds):
            yield scenarios
            if self.spent_s >= spent_s:
                return

    def costs(self, candidates: list[Parameters], scenarios: Sequence[str]) -> Array:
        seeded = list(zip(scenarios, self._seeds, strict=False))
        runs = [(candidate, *run) for candidate in candidates for run in seeded]
        costs, times_s = np.array(list(self._map(self._objective, runs))).T
        self.spent_s += times_s.sum()
        self._progress.set_postfix_str(f"mean cost {costs.mean():.3f}", refresh=False)
        self._progress.update(min(self.spent_s, self._progress.total) - self._progress.n)
        return costs.reshape(len(candidates), -1).mean(axis=1)


def _tune_stage(
    stage: Stage, space: Space, runs: _Runs, budget_s: float, seed: int
) -> tuple[Parameters, str]:
    began_s = runs.spent_s
    options = {"bounds": [0, 1], "popsize": _POPULATION, "seed": seed, "verbose": -9}
    search = cma.CMAEvolutionStrategy(space.start_point(), _STEP, options)
    for scenarios in runs.until(stage, began_s + (1 - _CHECK_SHARE) * budget_s):
        points = search.ask()
        search.tell(points, runs.costs([space.parameters(p) for p in points], scenarios).tolist())
    # One noisy generation's best is mostly luck; the distribution's mean is not.
    found = space.parameters(search.result.xfavorite)
    checks = runs.until(stage, runs.spent_s + _CHECK_SHARE * budget_s)
    before, after = np.mean(
        [runs.costs([space.start, found], scenarios) for scenarios in checks], axis=0
    )
    note = (
        f"{search.countiter} generations in {runs.spent_s - began_s:.0f} s of CPU; "
        f"cost on fresh seeds {before:.3f} before, {after:.3f} after"
    )
    return (found, note) if after < before else (space.start, f"{note}, so nothing changed")
