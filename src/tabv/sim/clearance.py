"""Refuses a mission that its own world makes impossible, before anything moves."""

import numpy as np

from tabv.onboard.airframe import Airframe
from tabv.onboard.errors import InputError
from tabv.onboard.mission import Mission
from tabv.onboard.signals import Array
from tabv.sim.plant import Plant
from tabv.sim.terrain import Terrain

# How far under the floor a reference may lie. The relief of rough ground is not counted.
TOLERANCE_M = 0.05

_ROUNDING_M = 0.003  # and what a wheel's rim gains on its hub on a gentle slope
_BATCH = 256
_RIM_ANGLES_RAD = np.radians([-90, -60, -30, 0, 30, 60, 90])


def check_world(mission: Mission, airframe: Airframe, seed: int) -> None:
    terrain, trajectory = Terrain(mission.world), mission.trajectory
    points_m = _underside_m(airframe)
    _check_start(terrain, airframe)
    times_s = trajectory.dense_times_s()
    positions_m = trajectory.sample(times_s)
    forward = _headings(trajectory.sample(times_s, 1))
    for first in range(0, len(times_s), _BATCH):
        (x, y, z), (cos, sin) = (
            a[first : first + _BATCH].T[..., None] for a in (positions_m, forward)
        )
        ahead, left, up = points_m.T
        floor_m = terrain.base_heights_m(x + cos * ahead - sin * left, y + sin * ahead + cos * left)
        depth_m = floor_m - (z + up)
        if (under := np.argwhere(depth_m > TOLERANCE_M + _ROUNDING_M)).size:
            row, point = under[0]
            time_s = times_s[first + row]
            raise InputError(
                f"{trajectory.piece_at(time_s)} passes through the floor or a wall: at "
                f"{time_s:.2f} s the path is at ({x[row, 0]:.2f}, {y[row, 0]:.2f}, "
                f"{z[row, 0]:.2f}), and the floor at its wheels is at z = {floor_m[row, point]:.2f}"
                f" m. A path may lie at most {TOLERANCE_M} m under the floor: raise it, or fly "
                "all of it higher with --height"
            )
    Plant(airframe, mission.world, seed)  # refuses a start where the vehicle cannot rest


def _check_start(terrain: Terrain, airframe: Airframe) -> None:
    for side in (-0.5, 0.5):
        y = side * airframe.wheels.track_m
        ground = terrain.ground_at(0.0, y)
        floor_m = ground.base_m(ground.local(0.0, y)[0])
        if abs(floor_m) > TOLERANCE_M:
            raise InputError(
                f"world: the floor under the start is at z = {floor_m:.2f} m, but heights count "
                "from where the vehicle rests, so it must be at 0"
            )


def _underside_m(airframe: Airframe) -> Array:
    """Points of the wheels' rims and of the belly: ahead, left, and above the wheels' bottom."""
    radius_m, track_m = airframe.wheels.radius_m, airframe.wheels.track_m
    rims = [
        (radius_m * np.sin(angle), side * track_m, radius_m * (1 - np.cos(angle)))
        for angle in _RIM_ANGLES_RAD
        for side in (-0.5, 0.5)
    ]
    belly_m = radius_m - airframe.body_size_m[2] / 2
    return np.array([*rims, *((0.0, side * track_m, belly_m) for side in (-0.25, 0.0, 0.25))])


def _headings(velocities_mps: Array) -> Array:
    """Unit vectors along the path. Where it has no horizontal direction, the last one holds."""
    flat_mps = velocities_mps[:, :2]
    speeds_mps = np.linalg.norm(flat_mps, axis=1)
    moving = speeds_mps > 0.02
    if not moving.any():
        return np.tile([1.0, 0.0], (len(moving), 1))
    held = np.maximum.accumulate(np.where(moving, np.arange(len(moving)), moving.argmax()))
    return flat_mps[held] / speeds_mps[held, None]
