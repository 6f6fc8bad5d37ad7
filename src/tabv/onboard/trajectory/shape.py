"""The shape of a path between two stops, before it has any timing."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PPoly

from tabv.onboard.signals import Array
from tabv.onboard.trajectory.minco import free_states, minimum_jerk
from tabv.onboard.trajectory.polynomial import subdivide

CORNER_M = 1.5  # farther than this from a waypoint, a leg is straight in plan
CLIMB_BLEND_M = 2.5  # the same in height
MAX_BULGE_M = 0.3  # a leg that would bulge more than this is given a straight middle
RAMP_SLOPE = 0.213  # 12 degrees: a leg up to this steep may be a ramp, so it must hug its line
RAMP_ERROR_M = 0.025
_ERROR_PER_RISE = 0.198  # a quintic that starts level and joins a line strays this much of its rise


@dataclass(frozen=True)
class Shape:
    """A curve of progress: metres over the ground or, on steep legs, metres of height."""

    waypoint_progress_m: Array
    plan: PPoly
    height: PPoly

    def at(self, progress_m: Array, derivative: int = 0) -> Array:
        return np.hstack([self.plan(progress_m, derivative), self.height(progress_m, derivative)])

    def dense_progress_m(self) -> Array:
        """Fine enough to resolve every bend, however short its legs."""
        knots_m = np.unique(np.concatenate([self.plan.x, self.height.x]))
        knots_m = knots_m[np.diff(knots_m, append=np.inf) > 1e-6]
        return subdivide(knots_m, np.maximum(np.ceil(np.diff(knots_m) / 0.04), 24))


def shape_through(points_m: Array, spans_m: Array) -> Shape:
    """A smooth curve through the points. `spans_m` is the progress that each leg makes."""
    progress_m = np.concatenate([[0.0], np.cumsum(spans_m)])
    plan = _plan(progress_m, points_m[:, :2])
    return Shape(progress_m, plan, _height(progress_m, points_m[:, 2:]))


def _plan(progress_m: Array, points_m: Array) -> PPoly:
    """Close waypoints are taken as samples of a curve, and distant ones as corners."""
    spans_m = np.diff(progress_m)
    directions = np.diff(points_m, axis=0) / spans_m[:, None]
    states = free_states(points_m)
    in_line = 1 + np.flatnonzero(np.linalg.norm(np.diff(directions, axis=0), axis=1) < 1e-6)
    states[in_line, 1], states[in_line, 2] = directions[in_line], 0.0
    # A short leg bends sharply, and must not fling its long neighbour wide.
    neighbours_m = np.pad(spans_m, 1, constant_values=np.inf)
    blends_m = np.minimum(CORNER_M, 2.0 * np.stack([neighbours_m[:-2], neighbours_m[2:]]))
    checks_m = progress_m[:-1] + spans_m * np.linspace(0.2, 0.8, 7)[:, None]
    on_legs_m = points_m[:-1] + directions * (checks_m - progress_m[:-1])[:, :, None]
    for _ in range(4):  # straightening one leg can make its neighbour bulge
        plan = _blend(progress_m, states, blends_m)
        bulging = np.linalg.norm(plan(checks_m) - on_legs_m, axis=2).max(axis=0) > MAX_BULGE_M
        if not bulging.any():
            break
        blends_m = np.where(bulging, np.minimum(0.8 * blends_m, 0.4 * spans_m), blends_m)
    return plan


def _height(progress_m: Array, heights_m: Array) -> PPoly:
    """Level legs stay level, and no leg leaves the range between its ends."""
    slopes = np.diff(heights_m[:, 0]) / np.diff(progress_m)
    ramp_blends_m = RAMP_ERROR_M / (_ERROR_PER_RISE * np.maximum(np.abs(slopes), 1e-9))
    blends_m = np.where(
        np.abs(slopes) <= RAMP_SLOPE, np.minimum(ramp_blends_m, CLIMB_BLEND_M), CLIMB_BLEND_M
    )
    before, after = slopes[:-1], slopes[1:]
    onward = before * after > 0.0
    states = free_states(heights_m)
    inner = states[1:-1, :, 0]
    # The harmonic mean is under twice the gentler slope, which keeps both legs monotonic.
    inner[:, 1] = np.divide(
        2.0 * before * after, before + after, out=np.zeros(len(inner)), where=onward
    )
    inner[:, 2] = 0.0
    # A summit may curve, as much as the flatter of its legs would as a parabola.
    summit = (before > 0.0) & (after < 0.0)
    bends = 2.0 * np.abs(slopes) / np.diff(progress_m)
    inner[summit, 2] = -np.minimum(bends[:-1], bends[1:])[summit]
    return _blend(progress_m, states, np.stack([blends_m, blends_m]))


def _blend(progress_m: Array, states: Array, blends_m: Array) -> PPoly:
    """A minimum-jerk curve, held to each long leg's line but for `blends_m[end, leg]`."""
    spans_m = np.diff(progress_m)
    slopes = np.diff(states[:, 0], axis=0) / spans_m[:, None]
    states[[0, -1], 1] = slopes[[0, -1]]
    states[[0, -1], 2] = 0.0
    long = 0.45 * spans_m > blends_m.min(axis=0)
    leaving_m, arriving_m = np.minimum(blends_m, 0.45 * spans_m)
    all_progress_m, all_states = [progress_m], [states]
    for along_m in (leaving_m, spans_m - arriving_m):
        on_line = states[:-1, 0] + slopes * along_m[:, None]
        all_progress_m.append((progress_m[:-1] + along_m)[long])
        all_states.append(np.stack([on_line, slopes, np.zeros_like(slopes)], axis=1)[long])
    knots_m = np.concatenate(all_progress_m)
    order = np.argsort(knots_m)
    coefficients = minimum_jerk(np.diff(knots_m[order]), np.concatenate(all_states)[order])
    return PPoly(coefficients.transpose(1, 0, 2)[::-1], knots_m[order])
