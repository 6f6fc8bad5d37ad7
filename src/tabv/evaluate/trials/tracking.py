"""The tracking scenarios: the figure of eight, the missions, and paths beyond the benchmark."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tabv import share
from tabv.evaluate.trials.course import Course, Draw, called_for
from tabv.evaluate.trials.paths import Climb, Straight, figure_eight, lap_s
from tabv.onboard.mission import Mission, Patch, load_mission
from tabv.onboard.trajectory import Trajectory, through_waypoints
from tabv.sim.conditions import BENCHMARK

FALSE_TAKEOFF_RUN_M = 25.0
LONG_MISSION = share.MISSIONS / "long.yaml"

# Each is a peak speed and waypoints, on a flat floor.
WAYPOINT_PATHS: dict[str, tuple[float, list[tuple[float, float, float]]]] = {
    "hybrid": (
        1.5,
        [(0, 0, 0), (4, 0, 0), (7, 1, 1.0), (8, 3, 1.5), (6, 5, 1.0), (2, 5, 0), (-2, 5, 0)],
    ),
    "slalom": (
        1.5,
        [
            (0, 0, 0),
            (1.5, 0, 0),
            *((3.5 + 2 * n, 0.5 * (-1) ** n, 0) for n in range(5)),
            (13.5, 0, 0),
        ],
    ),
    "stop-and-restart": (1.5, [(0, 0, 0), (4, 0, 0), (4, 0, 0), (8, 0, 0)]),
    "hairpin": (
        1.5,
        [(0, 0, 0), (3, 0, 0), (4, 0, 0), (4.5, 0.5, 0), (4, 1, 0), (3, 1, 0), (0, 1, 0)],
    ),
    "vertical-takeoff": (1.0, [(0, 0, 0), (0, 0, 1), (0, 0, 1), (0, 0, 0)]),
}


def ground(surface: str, peak_mps: float, _: Draw) -> Course:
    """One lap, held in Ground mode."""
    return replace(_rolling_eight(surface, peak_mps, lap_s(peak_mps)), selector_from_s=math.inf)


def false_takeoffs(surface: str, peak_mps: float, _: Draw) -> Course:
    """The same figure with the selector in charge, for a little more than a lap."""
    trajectory = figure_eight(peak_mps, 1.2 * lap_s(peak_mps))
    times_s = trajectory.dense_times_s()
    covered_m = np.linalg.norm(np.diff(trajectory.sample(times_s), axis=0), axis=1).cumsum()
    until_s = float(np.interp(FALSE_TAKEOFF_RUN_M, covered_m, times_s[1:]))
    return _rolling_eight(surface, peak_mps, until_s)


def air(_: Draw) -> Course:
    """A vertical take-off and a second's hover, and then the lap that is scored."""
    height_m, peak_mps = 1.5, 2.0
    climb = Climb(0.0, height_m, 1.0)
    hover_s = climb.end_s + 1.0
    times_s = np.linspace(0.0, hover_s, 80)
    up = [np.outer(values, [0.0, 0.0, 1.0]) for values in climb.at(times_s)]
    lap = figure_eight(peak_mps, lap_s(peak_mps)).shifted([0.0, 0.0, height_m])
    mission = Mission("air", Trajectory.joined([Trajectory.from_samples(times_s, *up), lap]))
    return Course(
        mission, called_for(mission), until_s=hover_s + lap_s(peak_mps), tracked_from_s=hover_s
    )


def waypoint_path(name: str, _: Draw) -> Course:
    speed_mps, waypoints = WAYPOINT_PATHS[name]
    return _to_the_disarm(name, through_waypoints(waypoints, speed_mps))


def ramp(_: Draw) -> Course:
    """Up 10°, along the top and down again, with a reference that follows the floor."""
    top_m = 2.0 * math.tan(math.radians(10.0))
    profile = ((0, 0), (2, 0), (4, top_m), (6, top_m), (8, 0), (10, 0))
    world = (
        Patch(surface="flat", x=(2, 4), y=(-2, 2), slope_deg=10.0),
        Patch(surface="flat", x=(4, 6), y=(-2, 2), z=top_m),
        Patch(surface="flat", x=(6, 8), y=(-2, 2), z=top_m, slope_deg=-10.0),
    )
    return _to_the_disarm("ramp", through_waypoints([(x, 0, z) for x, z in profile], 1.0), world)


def misjudged_landing(above_floor_m: float, _: Draw) -> Course:
    """The reference lands at 0, on a floor that is not quite there."""
    line = Straight(1.0)
    climbs = [Climb(line.reaches_s(1.5), 0.8, 0.6), Climb(line.reaches_s(4.5), -0.8, 0.6)]
    floor = Patch(surface="flat", x=(4, 12), y=(-2, 2), z=-above_floor_m)
    return _to_the_disarm("misjudged-landing", line.stopping_at(9.5, climbs), (floor,))


def long_mission(draw: Draw) -> Course:
    mission = load_mission(LONG_MISSION, draw.airframe)
    return Course(mission, called_for(mission))


def drifting_mission(draw: Draw) -> Course:
    """Odometry height drifts 0.2 m in 100 m: up on even seeds, and down on odd ones."""
    drift = 0.002 * (-1) ** draw.seed
    return replace(long_mission(draw), conditions=replace(BENCHMARK, odometry_height_drift=drift))


def _rolling_eight(surface: str, peak_mps: float, until_s: float) -> Course:
    floor = Patch.model_validate({"surface": surface, "x": (-5.5, 5.5), "y": (-3.5, 3.5)})
    mission = Mission(f"{surface}-{peak_mps}", figure_eight(peak_mps, until_s), (floor,))
    return Course(mission, until_s=until_s)


def _to_the_disarm(name: str, trajectory: Trajectory, world: Sequence[Patch] = ()) -> Course:
    mission = Mission(name, trajectory, tuple(world))
    return Course(mission, called_for(mission))
