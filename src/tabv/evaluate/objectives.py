"""What `tabv tune` minimises: the cost of one short run with candidate parameters."""

import math
import time
from dataclasses import dataclass, replace
from typing import Any

from tabv import stack
from tabv.baselines.parameters import NmpcParameters, PidParameters, RuleParameters
from tabv.baselines.pid import PidTracker
from tabv.baselines.rule import RuleSelector
from tabv.evaluate.suites import POWER_LIMITS
from tabv.evaluate.trials.course import Draw
from tabv.evaluate.trials.methods import Setup
from tabv.evaluate.trials.scenarios import SCENARIOS, SPEEDS_MPS
from tabv.evaluate.trials.score import Score
from tabv.evaluate.trials.trial import fly_course
from tabv.onboard.documents import Document
from tabv.onboard.signals import ModeSelector, Tracker

_SHORT_RUN_S = 10.0  # of the figure of eight: the start, and one or two of its tight turns
_POWER_WEIGHT = 4.0  # on the log of power over its limit; more than such power buys in error
_FAILED_M = 1.0


@dataclass(frozen=True)
class Stage:
    """Parameters that are tuned together. Generations take the `rounds` of scenarios in turn."""

    section: str  # of the parameter file; empty for all of it
    share: float  # of the time
    rounds: tuple[tuple[str, ...], ...]


_TRACKER_STAGES = (
    Stage(
        "ground",
        0.8,
        tuple(tuple(f"{s}-{speeds[n]}" for s, speeds in SPEEDS_MPS.items()) for n in (0, 1)),
    ),
    Stage("air", 0.2, (("air", "support-loss"),)),
)
_RULE_ROUND = (
    "takeoff",
    "landing",
    "support-loss",
    "recovery",
    "gradual-loss",
    "narrow-gap",
    "ramp",
    "false-takeoffs-blocks",
    "false-takeoffs-grass",
)
STAGES = {
    "pid": _TRACKER_STAGES,
    "nmpc": _TRACKER_STAGES,
    "rule": (Stage("", 1.0, (_RULE_ROUND,)),),
}
PARAMETERS: dict[str, type[Document]] = {
    "pid": PidParameters,
    "nmpc": NmpcParameters,
    "rule": RuleParameters,
}


@dataclass(frozen=True)
class Objective:
    baseline: str
    setup: Setup
    controller: str  # the tracker under the rule

    def __call__(self, run: tuple[dict[str, Any], str, int]) -> tuple[float, float]:
        """The cost of a run (parameters, scenario, seed), and the CPU time that it took."""
        parameters, scenario, seed = run
        began_s, airframe = time.process_time(), self.setup.airframe
        course = SCENARIOS[scenario](Draw(airframe, seed))
        course = replace(course, until_s=min(course.until_s, course.tracked_from_s + _SHORT_RUN_S))
        flight, score = fly_course(course, airframe, *self._stack(parameters), seed)
        if self.baseline == "rule":
            cost = _selector_cost(score, counts_takeoffs=not course.events)
        else:
            survived = max(flight.time_s[-1] / course.until_s, 0.0)
            cost = _tracker_cost(
                score, survived, POWER_LIMITS.get(scenario.split("-")[0], math.inf)
            )
        return cost, time.process_time() - began_s

    def _stack(self, parameters: dict[str, Any]) -> tuple[Tracker, ModeSelector]:
        airframe = self.setup.airframe
        if self.baseline == "rule":
            tracker = stack.make_tracker(self.controller, airframe, self.setup.models)
            return tracker, RuleSelector(airframe, RuleParameters(**parameters))
        if self.baseline == "pid":
            return PidTracker(airframe, PidParameters(**parameters)), RuleSelector(airframe)
        from tabv.baselines.nmpc import NmpcTracker  # only this one needs CasADi

        return NmpcTracker(airframe, NmpcParameters(**parameters)), RuleSelector(airframe)


def _tracker_cost(score: Score, survived: float, power_limit: float) -> float:
    """The log of the error, so that every surface counts alike, and a price on excess power."""
    if score.failure:
        return math.log(_FAILED_M * (2.0 - survived))
    excess = score.ground_power_ratio / power_limit
    return math.log(score.position_rmse_m) + (
        _POWER_WEIGHT * math.log(excess) if excess > 1 else 0.0
    )


def _selector_cost(score: Score, counts_takeoffs: bool) -> float:
    """One for each failure or false take-off, and one for each second of delay."""
    failures = max(bool(score.failure), score.takeoffs if counts_takeoffs else 0)
    return failures + sum(abs(delay) for delay in score.delays_ms if not math.isnan(delay)) / 1000
