"""The benchmark's analytic references."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabv.onboard.signals import Array
from tabv.onboard.trajectory import Trajectory

EIGHT_RAMP_S = 2.0
EIGHT_PEAK_M = math.tau * math.hypot(4.0, 4.0)  # speed for each lap per second, at the crossing

_SAMPLE_S = 0.05
_RUN_OUT_S = 3.0  # beyond the horizon, so that no preview in a scored run shows the path's end
_PEAK_OVER_MEAN = 1.875  # the speed of a minimum-jerk move


def lap_s(peak_mps: float) -> float:
    """When the figure of eight completes its lap."""
    return EIGHT_PEAK_M / peak_mps + EIGHT_RAMP_S / 2


def figure_eight(peak_mps: float, duration_s: float) -> Trajectory:
    """x = 4 sin 2πs, y = 2 sin 4πs. The rate of s ramps up from rest, and then stays."""
    times_s = _sample_times_s(duration_s + _RUN_OUT_S)
    ramp_s = np.minimum(times_s, EIGHT_RAMP_S)
    cruise_rps = math.tau * peak_mps / EIGHT_PEAK_M
    phase = cruise_rps * (times_s - ramp_s + ramp_s**2 / (2 * EIGHT_RAMP_S))
    rate = cruise_rps * ramp_s / EIGHT_RAMP_S
    level = np.zeros_like(phase)
    return Trajectory.from_samples(
        times_s,
        np.column_stack([4 * np.sin(phase), 2 * np.sin(2 * phase), level]),
        np.column_stack([4 * np.cos(phase) * rate, 4 * np.cos(2 * phase) * rate, level]),
    )


@dataclass(frozen=True)
class Climb:
    """A minimum-jerk change of height; a descent if `rise_m` is negative."""

    start_s: float
    rise_m: float
    peak_mps: float

    @property
    def end_s(self) -> float:
        return self.start_s + _PEAK_OVER_MEAN * abs(self.rise_m) / self.peak_mps

    def at(self, times_s: Array) -> tuple[Array, Array]:
        """The height gained, and its rate."""
        span_s = self.end_s - self.start_s
        u = ((times_s - self.start_s) / span_s).clip(0.0, 1.0)
        return (
            self.rise_m * u**3 * (10 - 15 * u + 6 * u**2),
            self.rise_m * 30 * u**2 * (1 - u) ** 2 / span_s,
        )


@dataclass(frozen=True)
class Straight:
    """Along x from rest to rest, at one speed between two smooth ramps."""

    speed_mps: float

    @property
    def ramp_s(self) -> float:
        return max(1.0, 1.3 * self.speed_mps)

    def reaches_s(self, x_m: float) -> float:
        """When it passes `x_m`, for a place between the ramps."""
        return x_m / self.speed_mps + self.ramp_s / 2

    def stopping_at(self, x_m: float, climbs: Sequence[Climb] = ()) -> Trajectory:
        return self._trajectory(x_m / self.speed_mps + self.ramp_s, climbs)

    def cruising_past(self, time_s: float, climbs: Sequence[Climb] = ()) -> Trajectory:
        last_s = max([time_s + _RUN_OUT_S, *(climb.end_s for climb in climbs)])
        return self._trajectory(last_s + self.ramp_s, climbs)

    def _trajectory(self, duration_s: float, climbs: Sequence[Climb]) -> Trajectory:
        times_s = _sample_times_s(duration_s)
        positions, velocities = np.zeros((2, len(times_s), 3))
        for sign, since_s in ((1, times_s), (-1, times_s - duration_s + self.ramp_s)):
            u = (since_s / self.ramp_s).clip(0.0, 1.0)
            cruise_s = np.maximum(since_s - self.ramp_s, 0.0)
            positions[:, 0] += sign * self.speed_mps * (self.ramp_s * (u**3 - u**4 / 2) + cruise_s)
            velocities[:, 0] += sign * self.speed_mps * u**2 * (3 - 2 * u)
        for climb in climbs:
            height_m, rate_mps = climb.at(times_s)
            positions[:, 2] += height_m
            velocities[:, 2] += rate_mps
        return Trajectory.from_samples(times_s, positions, velocities)


def _sample_times_s(duration_s: float) -> Array:
    """A regular grid, on which whole seconds fall, and the end."""
    return np.append(np.arange(0.0, duration_s - _SAMPLE_S / 2, _SAMPLE_S), duration_s)
