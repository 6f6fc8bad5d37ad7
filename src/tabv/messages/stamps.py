"""Stamps from a clock that may not be ours."""

import math

TRUSTED_LATENCY_S = 0.03
_WINDOW_S = 1.0


class Stamps:
    """Moves one stream's stamps onto our clock, keeping the intervals between them.

    The least recent lag (arrival minus stamp) is latency plus clock offset. A small one is taken
    as latency, so a shared clock's stamps pass unchanged. A negative or large one is taken as
    offset. One fades into the other, so that the stamps never jump.
    """

    def __init__(self) -> None:
        self._previous_s = -math.inf
        self._window = 0.0
        self._least_lag_s = self._least_lag_before_s = math.inf

    def ours(self, stamp_s: float, arrival_s: float) -> float:
        if stamp_s <= self._previous_s:  # their clock was set back, or does not run
            self._least_lag_s = self._least_lag_before_s = math.inf
        self._previous_s = stamp_s
        if (window := arrival_s // _WINDOW_S) != self._window:
            self._window = window
            self._least_lag_before_s, self._least_lag_s = self._least_lag_s, math.inf
        self._least_lag_s = min(self._least_lag_s, arrival_s - stamp_s)
        lag_s = min(self._least_lag_s, self._least_lag_before_s)
        latency_s = max(0.0, min(lag_s, 2.0 * TRUSTED_LATENCY_S - lag_s))
        return stamp_s + (lag_s - latency_s)
