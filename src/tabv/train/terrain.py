"""Random floors, as profiles along the path: no network sees more of a floor than that."""

from enum import IntEnum
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.ndimage import grey_dilation, map_coordinates

from tabv.onboard.airframe import Airframe
from tabv.onboard.floor_anchor import SLOPE as ANCHOR_SLOPE
from tabv.onboard.signals import Array
from tabv.train.paths import MAX_ROLLING_SPEED_MPS, TIMES_S, wander

CELL_M = 0.01
DISTANCES_M = np.arange(-1.0, MAX_ROLLING_SPEED_MPS * TIMES_S[-1], CELL_M)


class Kind(IntEnum):
    HARD = 0  # flat, and easy to roll on
    SOFT = 1  # flat, and hard to roll on
    ROLLING = 2  # continuous rough
    STEPPED = 3  # discrete rough


# The paper's mix: 50% flat, 25% continuous, 20% discrete, and 5% that change part-way.
SHARES = np.array([0.3, 0.2, 0.25, 0.2]) / 0.95
TRANSITION_SHARE = 0.05
TOP_SPEEDS_MPS = (MAX_ROLLING_SPEED_MPS, 2.0, 1.9, 1.5)
_RESISTANCES = ((0.003, 0.03), (0.03, 0.2), (0.01, 0.12), (0.003, 0.05))


class Surface(NamedTuple):
    heights_m: Array  # a row for each of `lines_m`
    material: Array  # rows of friction, rolling resistance, stiffness and kind
    relief_m: Array  # peak to valley


def lines_m(airframe: Airframe) -> Array:
    """How far left of the path run the left wheel's faces, the right wheel's, and the beam."""
    half_m, rim_m = 0.5 * airframe.wheels.track_m, 0.5 * airframe.wheels.width_m
    beam_m = airframe.tof.position_m[1]
    return np.array([half_m + rim_m, half_m - rim_m, rim_m - half_m, -rim_m - half_m, beam_m])


def draw_surface(rng: Generator, airframe: Airframe, patchy: bool) -> Surface:
    """A patchy surface is strewn with steps, whose first looks like the start of a fall."""
    first = _uniform_surface(rng, airframe, _draw_kind(rng))
    if patchy:
        second = _uniform_surface(rng, airframe, Kind.STEPPED)
        other = wander(rng, DISTANCES_M, 0.4, 1.5) > 0.2
    elif rng.random() < TRANSITION_SHARE:
        second = _uniform_surface(rng, airframe, _draw_kind(rng))
        other = rng.uniform(1.0, 7.0) < DISTANCES_M
    else:
        return first
    return Surface(*(np.where(other, b, a) for a, b in zip(first, second, strict=True)))


def wheel_tracks(airframe: Airframe, heights_m: Array) -> Array:
    """For each cell and wheel: its centre's resting height, and the slopes ahead and to the left.

    Heights are above the ride height, so that a wheel on a floor at zero is at zero.
    """
    radius_m = airframe.wheels.radius_m
    reach = int(radius_m / CELL_M - 1e-6)
    rim_m = np.sqrt(radius_m**2 - (CELL_M * np.arange(-reach, reach + 1)) ** 2) - radius_m
    faces_m = grey_dilation(heights_m[:4], structure=rim_m[None], mode="nearest").reshape(2, 2, -1)
    rest_m = faces_m.max(axis=1)
    ahead = np.diff(rest_m, append=rest_m[:, -1:]) / CELL_M
    left = np.clip((faces_m[:, 0] - faces_m[:, 1]) / airframe.wheels.width_m, -1.5, 1.5)
    return np.stack([rest_m, ahead, left]).T


def anchored_m(airframe: Airframe, heights_m: Array) -> Array:
    """A rough floor as the estimator places it: zero at the start, and then slowly recentred."""
    stride, start = 10, int(np.searchsorted(DISTANCES_M, 0.0))
    axle_m = wheel_tracks(airframe, heights_m)[start::stride, :, 0].mean(axis=1).tolist()
    most_m = ANCHOR_SLOPE * stride * CELL_M
    level_m = accumulate(axle_m, lambda old, new: min(max(new, old - most_m), old + most_m))
    return heights_m - np.interp(DISTANCES_M, DISTANCES_M[start::stride], list(level_m))


def _draw_kind(rng: Generator) -> Kind:
    return Kind(rng.choice(len(Kind), p=SHARES))


def _uniform_surface(rng: Generator, airframe: Airframe, kind: Kind) -> Surface:
    offsets_m = lines_m(airframe)[:, None]
    heights_m = np.zeros((len(offsets_m), len(DISTANCES_M)))
    if kind >= Kind.ROLLING:
        heading_rad = rng.uniform(0.0, 7.0) + 0.6 * wander(rng, DISTANCES_M, 2.0, 5.0)
        cos, sin = np.cos(heading_rad), np.sin(heading_rad)
        points_m = CELL_M * np.cumsum([cos, sin], axis=1)[:, None] + offsets_m * [[-sin], [cos]]
        if kind == Kind.ROLLING:
            grid = rng.uniform(-0.5, 0.5, (64, 64)) * rng.triangular(0.005, 0.03, 0.036)
            cell_m, order = rng.choice([0.1, 0.2, 0.4, 0.8], p=[0.3, 0.4, 0.2, 0.1]), 1
        else:
            levels = np.linspace(-0.5, 0.5, rng.integers(3, 6))
            grid = rng.choice(levels, (64, 64)) * rng.triangular(0.02, 0.04, 0.06)
            cell_m, order = rng.uniform(0.2, 0.5), 0
        heights_m = map_coordinates(grid, points_m / cell_m, order=order, mode="grid-wrap")
    stiffness_per_s2 = rng.uniform(700.0 if kind == Kind.SOFT else 2500.0, 6000.0)
    material = [rng.uniform(0.4, 1.0), rng.uniform(*_RESISTANCES[kind]), stiffness_per_s2, kind]
    everywhere = np.ones_like(DISTANCES_M)
    return Surface(heights_m, np.outer(material, everywhere), np.ptp(heights_m) * everywhere)
