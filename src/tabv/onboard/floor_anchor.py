"""Ties the height estimate to the floor while the vehicle rolls."""

import math

from tabv.onboard.signals import Mode, State

# Well above odometry drift and residual tilt, and a tenth of a floor that falls away at 5°.
SLOPE = 0.008
ROLLING_MPS = 0.1
# After a landing, since the reference may be a few centimetres off the true floor.
LANDING_WINDOW_S = (0.15, 1.0)
LANDING_MPS, LANDING_M = 0.1, 0.05


class FloorAnchor:
    def __init__(self) -> None:
        self._air_s = -math.inf
        self._landing_m = 0.0

    def shift_m(self, state: State, reference_height_m: float, mode: Mode, step_s: float) -> float:
        """What to add to the height estimate for this step."""
        if mode is Mode.AIR:
            self._air_s, self._landing_m = state.time_s, 0.0
            return 0.0
        error_m = reference_height_m - float(state.position_m[2])
        if LANDING_WINDOW_S[0] < state.time_s - self._air_s < LANDING_WINDOW_S[1]:
            before_m = self._landing_m
            self._landing_m = _within(before_m + _within(error_m, LANDING_MPS * step_s), LANDING_M)
            return self._landing_m - before_m
        speed_mps = math.hypot(*state.velocity_mps.tolist()[:2])
        return _within(error_m, SLOPE * speed_mps * step_s) if speed_mps > ROLLING_MPS else 0.0


def _within(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
