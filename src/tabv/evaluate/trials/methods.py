"""The stacks that are compared, and the selectors that exist only for the comparison."""

import math
from dataclasses import dataclass
from pathlib import Path

from tabv import stack
from tabv.baselines.rule import RuleSelector
from tabv.evaluate.trials.course import Course
from tabv.onboard.airframe import Airframe
from tabv.onboard.signals import Decision, Mode, ModeSelector, Preview, State, Tof

ABLATIONS = ("no-tof", "no-intent", "current-tof")

# A tracker and a selector. Selectors are compared on the same, learned, policies.
METHODS = {
    "learned": ("learned", "learned"),
    "pid": ("pid", "rule"),
    "nmpc": ("nmpc", "rule"),
    "rule": ("learned", "rule"),
    "literal": ("learned", "literal"),
    **{name: ("learned", name) for name in ABLATIONS},
}

_LITERAL_MARGIN_M = 0.04


@dataclass(frozen=True)
class Setup:
    """What is being evaluated."""

    airframe: Airframe
    models: Path

    def selector(self, name: str) -> ModeSelector:
        if name == "literal":
            return LiteralRuleSelector(self.airframe)
        if name in ABLATIONS:
            from tabv.onboard.selector import LearnedSelector

            return LearnedSelector(self.models, self.airframe, "cpu", name=f"selector-{name}")
        return stack.make_selector(name, self.airframe, self.models)


class LiteralRuleSelector(RuleSelector):
    """The paper's switch to Air, word for word; the rest, which it leaves open, as the fair rule.

    Two invalid returns launch the vehicle, so this is for simulation only.
    """

    _range_m = math.nan

    def on_tof(self, tof: Tof) -> None:
        super().on_tof(tof)
        self._range_m = tof.range_m

    def _support_lost(self, clearance_m: float) -> bool:
        baseline_m = self._airframe.ride_range_m + self._bias_m
        return not self._airframe.tof.range_m[0] <= self._range_m <= baseline_m + _LITERAL_MARGIN_M


class ScriptedSelector:
    """Plays a course's lead-in. The real selector watches it, and then takes over."""

    def __init__(self, selector: ModeSelector, course: Course) -> None:
        self._selector, self._course = selector, course

    def on_tof(self, tof: Tof) -> None:
        self._selector.on_tof(tof)

    def tick(self, now_s: float, state: State, preview: Preview) -> Decision:
        course = self._course
        elapsed_s = now_s - preview.end_s + course.mission.trajectory.duration_s
        if course.selector_from_s < math.inf:
            decision = self._selector.tick(now_s, state, preview)
            if elapsed_s >= course.selector_from_s:
                return decision
        mode = Mode.AIR if elapsed_s >= course.scripted_air_s else Mode.GROUND
        return Decision(now_s, mode, float(mode))
