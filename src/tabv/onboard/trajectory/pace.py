"""Timing for a shape, rest to rest: as fast as allowed, and gentle enough to roll.

On the ground the vehicle accelerates by pitching a small thrust, and it yaws weakly. A waypoint
does not say whether it is on the ground, so these limits hold everywhere.
"""

import numpy as np
from scipy.ndimage import uniform_filter1d

from tabv.onboard.errors import InputError
from tabv.onboard.signals import Array
from tabv.onboard.trajectory.polynomial import MAX_DURATION_S
from tabv.onboard.trajectory.shape import Shape

ALONG_MPS2 = 1.0
SIDEWAYS_MPS2 = 1.2
VERTICAL_MPS2 = 2.0
VERTICAL_MPS3 = 12.0
HEADING_RPS = 1.3
HEADING_RPS2 = 2.5
CLIMB_ANGLE_RPS = 2.0
EASING_S = 0.6  # the time over which acceleration builds up
_STEP_S = 0.01


def pace(shape: Shape, caps_mps: Array, steep: bool) -> tuple[Array, Array]:
    """Times, and the progress made by each. `caps_mps` has a speed for each leg."""
    progress_m = shape.dense_progress_m()
    steps_m = np.linalg.norm(np.diff(shape.at(progress_m), axis=0), axis=1)
    distance_m = np.concatenate([[0.0], np.cumsum(steps_m)])
    limits_mps = _bend_limits_mps(shape, progress_m, distance_m, steep)
    for nudge_m in (-1e-6, 1e-6):  # a waypoint obeys both of its legs
        legs = np.searchsorted(shape.waypoint_progress_m[1:-1], progress_m + nudge_m)
        limits_mps = np.minimum(limits_mps, caps_mps[legs])
    # Easing would blur a tiny move's acceleration away, and leave a jump in its place.
    limits_mps = np.minimum(limits_mps, distance_m[-1] / EASING_S)
    speeds_mps = _reachable_mps(distance_m, _widened(distance_m, limits_mps))
    times_s, travelled_m = _eased(distance_m, speeds_mps)
    return times_s, np.interp(travelled_m, distance_m, progress_m)


def _bend_limits_mps(shape: Shape, progress_m: Array, distance_m: Array, steep: bool) -> Array:
    tangents = shape.at(progress_m, 1)
    tangents /= np.linalg.norm(tangents, axis=1, keepdims=True)

    def change(values: Array) -> Array:
        return np.gradient(values, distance_m, axis=0)

    def ratio(limit: float, demand: Array) -> Array:
        return limit / np.maximum(np.abs(demand), 1e-9)

    if steep:  # no heading to speak of
        pitching = np.linalg.norm(change(tangents), axis=1)
        turning = np.zeros_like(pitching)
    else:
        pitching = change(np.arcsin(tangents[:, 2]))
        turning = change(np.unwrap(np.arctan2(tangents[:, 1], tangents[:, 0])))
    return np.minimum.reduce(
        [
            np.sqrt(ratio(SIDEWAYS_MPS2, turning * np.hypot(tangents[:, 0], tangents[:, 1]))),
            ratio(HEADING_RPS, turning),
            np.sqrt(ratio(HEADING_RPS2, change(turning))),
            np.sqrt(ratio(VERTICAL_MPS2, pitching)),
            np.cbrt(ratio(VERTICAL_MPS3, change(pitching))),
            ratio(CLIMB_ANGLE_RPS, pitching),
        ]
    )


def _widened(distance_m: Array, limits_mps: Array) -> Array:
    """Each limit held for half the easing time on both sides, so that easing cannot break it."""
    widened_mps = limits_mps.copy()
    for offset_s in np.linspace(-EASING_S / 2, EASING_S / 2, 17):
        reached = np.searchsorted(distance_m[:-1], distance_m + limits_mps * offset_s)
        np.minimum.at(widened_mps, reached, limits_mps)
    return widened_mps


def _reachable_mps(distance_m: Array, limits_mps: Array) -> Array:
    """The fastest speeds under the limits, from rest to rest, within ALONG_MPS2."""
    squares = limits_mps**2
    squares[[0, -1]] = 0.0
    gain = 2.0 * ALONG_MPS2 * distance_m
    speeding_up = np.minimum.accumulate(squares - gain) + gain
    braking = np.minimum.accumulate((squares + gain)[::-1])[::-1] - gain
    return np.sqrt(np.maximum(np.minimum(speeding_up, braking), 0.0))


def _eased(distance_m: Array, speeds_mps: Array) -> tuple[Array, Array]:
    """Distance against time, under a moving average that bounds the jerk."""
    steps_s = 2.0 * np.diff(distance_m) / (speeds_mps[:-1] + speeds_mps[1:])
    reached_s = np.concatenate([[0.0], np.cumsum(steps_s)])
    if reached_s[-1] > MAX_DURATION_S:
        raise InputError(f"the path would take longer than the limit of {MAX_DURATION_S:.0f} s")
    times_s = np.linspace(0.0, reached_s[-1], int(reached_s[-1] / _STEP_S) + 2)
    step = np.searchsorted(reached_s[1:-1], times_s)
    mean_mps = (speeds_mps[step] + np.interp(times_s, reached_s, speeds_mps)) / 2.0
    travelled_m = distance_m[step] + mean_mps * (times_s - reached_s[step])
    half = round(EASING_S / 2 / times_s[1])
    travelled_m = uniform_filter1d(np.pad(travelled_m, half, "edge"), 2 * half + 1, mode="nearest")
    return times_s[1] * np.arange(len(travelled_m)), travelled_m
