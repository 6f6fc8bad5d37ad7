"""Trackers and selectors by name. Each is imported only when asked for: NMPC needs a solver."""

from pathlib import Path
from typing import TYPE_CHECKING

from tabv.onboard.errors import InputError

if TYPE_CHECKING:
    from tabv.onboard.airframe import Airframe
    from tabv.onboard.signals import ModeSelector, Tracker

TRACKERS = ("learned", "pid", "nmpc")
SELECTORS = ("learned", "rule")


def make_tracker(
    name: str, airframe: "Airframe", models_dir: Path, provider: str = "cpu"
) -> "Tracker":
    if name == "learned":
        from tabv.onboard.policy import LearnedTracker

        return LearnedTracker(models_dir, airframe, provider)
    if name == "pid":
        from tabv.baselines.pid import PidTracker

        return PidTracker(airframe)
    if name == "nmpc":
        from tabv.baselines.nmpc import NmpcTracker

        return NmpcTracker(airframe)
    raise InputError(f"no controller is called {name!r}: choose from {', '.join(TRACKERS)}")


def make_selector(
    name: str, airframe: "Airframe", models_dir: Path, provider: str = "cpu"
) -> "ModeSelector":
    if name == "learned":
        from tabv.onboard.selector import LearnedSelector

        return LearnedSelector(models_dir, airframe, provider)
    if name == "rule":
        from tabv.baselines.rule import RuleSelector

        return RuleSelector(airframe)
    raise InputError(f"no selector is called {name!r}: choose from {', '.join(SELECTORS)}")
