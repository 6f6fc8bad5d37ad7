"""A recorded path, fitted so that it can be driven again."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.interpolate import PchipInterpolator, make_lsq_spline

from tabv.onboard.errors import InputError
from tabv.onboard.signals import Array
from tabv.onboard.trajectory.minco import free_states, minimum_jerk
from tabv.onboard.trajectory.pace import ALONG_MPS2
from tabv.onboard.trajectory.polynomial import MAX_DURATION_S, Trajectory

MIN_SPAN_S = 1.0
MAX_GAP_S = 2.0
MAX_STRAY_M = 0.15
PIECE_S = 0.5  # what is quicker than this counts as noise
_SAMPLES_PER_PIECE = 25
_NANOSECOND_STEP = 1e5  # no recording has its poses this many seconds apart


def fit_poses(rows: Array, lines: Sequence[int]) -> Trajectory:
    """A smooth spline, from rest to rest, along rows of time (s or ns), x, y and z."""
    times_s, points_m = _checked(rows, lines)
    recorded = PchipInterpolator(times_s, points_m)
    span_s = times_s[-1]
    # A recording that begins or ends on the move has its clock eased in or out.
    ends_m = recorded([PIECE_S, span_s]) - recorded([0.0, span_s - PIECE_S])
    eases_s = np.clip(1.5 * np.linalg.norm(ends_m, axis=1) / PIECE_S / ALONG_MPS2, 0.01, span_s)
    duration_s = span_s + eases_s.sum() / 2.0
    pieces = math.ceil(duration_s / PIECE_S)
    clock_s = np.linspace(0.0, duration_s, _SAMPLES_PER_PIECE * pieces + 1)
    played_s = np.where(
        clock_s < eases_s[0],
        _eased_s(clock_s, eases_s[0]),
        span_s - _eased_s(duration_s - clock_s, eases_s[1]),
    )
    wanted_m = recorded(played_s)

    knots_s = clock_s[::_SAMPLES_PER_PIECE]
    smooth = make_lsq_spline(clock_s, wanted_m, np.pad(knots_s, 5, "edge"), k=5)
    states = free_states(smooth(knots_s))
    states[[0, -1], 1:] = 0.0
    firsts = np.searchsorted(times_s[:-1], played_s[:-1:_SAMPLES_PER_PIECE] - 1e-9)
    fit = Trajectory(
        np.diff(knots_s),
        minimum_jerk(np.diff(knots_s), states),
        [f"the poses from line {lines[first]}" for first in firsts],
    )
    strays_m = np.linalg.norm(fit.sample(clock_s) - wanted_m, axis=1)
    worst = int(strays_m.argmax())
    if strays_m[worst] > MAX_STRAY_M:
        raise InputError(
            f"{fit.piece_at(clock_s[worst])}: the poses jump; "
            f"a smooth path misses them by {strays_m[worst]:.2f} m"
        )
    return fit


def _eased_s(clock_s: Array, ease_s: float) -> Array:
    """The reading of a clock whose rate rises smoothly from 0 to 1 over `ease_s`."""
    done = np.minimum(clock_s / ease_s, 1.0)
    return ease_s * (done**3 - done**4 / 2.0) + np.maximum(clock_s - ease_s, 0.0)


def _checked(rows: Array, lines: Sequence[int]) -> tuple[Array, Array]:
    """Seconds from the first pose, and positions."""
    for index in np.flatnonzero(~(np.abs(rows) < 1e20).all(axis=1))[:1]:
        raise InputError(f"line {lines[index]}: a value is NaN or out of range")
    times_s = rows[:, 0] - rows[0, 0]
    if times_s[-1] > _NANOSECOND_STEP * len(rows):
        times_s *= 1e-9
    steps_s = np.diff(times_s, prepend=0.0)
    for index in np.flatnonzero((steps_s <= 0.0) | (steps_s > MAX_GAP_S))[1:2]:
        raise InputError(
            f"line {lines[index]}: the time steps by {steps_s[index]:.3g} s; it must rise, by "
            f"{MAX_GAP_S:g} s at most, and be written in full, in seconds or nanoseconds"
        )
    if not MIN_SPAN_S <= times_s[-1] <= MAX_DURATION_S:
        raise InputError(
            f"the poses span {times_s[-1]:.4g} s; "
            f"the limits are {MIN_SPAN_S:g} and {MAX_DURATION_S:.0f} s"
        )
    return times_s, rows[:, 1:]
