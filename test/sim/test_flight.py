"""The in-process driver and the recorder."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from tabv.onboard.airframe import load_airframe
from tabv.onboard.errors import InputError
from tabv.onboard.mission import Mission, Patch, load_mission
from tabv.onboard.signals import Mode, Phase, Progress
from tabv.onboard.trajectory import through_waypoints
from tabv.share import AIRFRAME, MISSIONS, MODELS, find_mission
from tabv.sim.clearance import check_world
from tabv.sim.flight import fly
from tabv.sim.plant import Plant
from tabv.sim.recorder import Recorder
from tabv.stack import make_selector, make_tracker

FILE = load_airframe(AIRFRAME)


def mission(*waypoints, world=()):
    return Mission("test", through_waypoints(np.array([(0.0, 0, 0), *waypoints]), 1.0), world)


def flown(course, seed=0, **options):
    tracker, selector = make_tracker("pid", FILE, MODELS), make_selector("rule", FILE, MODELS)
    return fly(course, FILE, tracker, selector, seed, **options)


def block(x, z, y=(-2, 2), surface="flat", **more):
    return (Patch(surface=surface, x=x, y=y, z=z, **more),)


def test_a_gap_is_flown_from_rest_to_rest():
    course = mission((5, 0, 0), world=block((2, 2.6), -0.3))
    seconds = []
    flight = pickle.loads(pickle.dumps(flown(course, each_second=lambda: seconds.append(1))))
    assert (flight.outcome, flight.reason) == ("completed", "")
    assert [switch.to for switch in flight.switches] == [Mode.AIR, Mode.GROUND]
    assert flight.position_rmse_m < 0.1
    assert len(seconds) == pytest.approx(course.trajectory.duration_s, abs=1.5)
    assert np.diff(flight.time_s) == pytest.approx(0.01)
    assert flight.position_m[0] == pytest.approx([0, 0, 0], abs=1e-4)
    assert flight.rotor_thrust_n[[0, -1]].max() < 0.01
    assert flight.wheel_load_n[0].sum() == pytest.approx(flight.weight_n, rel=0.001)
    over = np.abs(flight.position_m[:, 0] - 2.3).argmin()
    assert (flight.mode[over], flight.floor_m[over]) == pytest.approx((Mode.AIR, -0.3), abs=1e-4)
    assert flight.wheel_clearance_m[over] == pytest.approx(
        flight.position_m[over, 2] + 0.3, abs=0.02
    )


def test_a_seed_decides_the_run_and_a_horizon_ends_it():
    course = mission((3, 0, 0), world=block((-5, 5), 0, surface="grass"))
    first, again, other = (flown(course, seed, until_s=1.0) for seed in (1, 1, 2))
    assert (first.outcome, first.time_s[-1]) == ("completed", pytest.approx(1.0, abs=0.011))
    assert np.array_equal(first.position_m, again.position_m)
    assert first.position_rmse_m != other.position_rmse_m


def test_a_crash_ends_the_run():
    flight = flown(mission((3, 0, 0), world=block((1, 1.1), 0.5, y=(-0.05, 0.05))))
    assert flight.outcome == "crashed"
    assert flight.position_m[-1, 0] == pytest.approx(0.9, abs=0.06)


@pytest.mark.parametrize(
    ("progress", "reason"),
    [
        (Progress(Phase.WAITING, None, ""), "not under way after 0.1 s: still WAITING"),
        (Progress(Phase.WAITING, 0.0, "the pilot took over"), "the pilot took over"),
        (Progress(Phase.DISARMED, 0.0, ""), "disarmed before the trajectory's end"),
        (Progress(Phase.STOPPING, 0.0, ""), "did not land and disarm"),
    ],
)
def test_every_run_comes_to_an_end(progress, reason):
    plant = Plant(FILE, [], 0)
    recorder = Recorder(plant, mission((3, 0, 0)), ready_within_s=0.1)
    recorder.on_progress(progress)
    recorder.record(plant.step())
    while not recorder.ending():
        recorder.record(plant.step())
    summary = recorder.flight().summary()
    assert (summary["outcome"], summary["reason"]) == ("stopped", reason)
    assert summary["ground_power_ratio"] is None


def test_unknown_names_are_refused():
    for make in (make_tracker, make_selector):
        with pytest.raises(InputError, match="choose from learned"):
            make("magic", FILE, MODELS)


@pytest.mark.parametrize(
    "world",
    [
        block((3, 3.02), 1.0),
        block((3, 4), 0.06),
        block((3, 4), 0.5, y=(0.16, 1)),  # only the left wheel
        block((3, 4), 0.3, y=(-0.02, 0.1)),  # only the belly
        block((5.1, 6), 0.5),  # just past the end
        block((3, 6), 0, slope_deg=10, yaw_deg=15),
    ],
)
def test_a_path_through_the_world_is_refused_by_its_piece(world):
    with pytest.raises(InputError, match=r"waypoint 3.* passes through the floor or a wall"):
        check_world(mission((2, 0, 0), (5, 0, 0), world=world), FILE, 0)


def test_a_start_off_the_floor_is_refused():
    with pytest.raises(InputError, match=r"under the start is at z = -0\.30"):
        check_world(mission((2, 0, 0), world=block((-1, 1), -0.3)), FILE, 0)


def test_paths_that_keep_clear_are_accepted():
    course = mission((2, 0, 0), (5, 0, 0))
    for world in (block((3, 4), 0.05, surface="blocks"), block((3, 4), 1.0, y=(0.25, 1))):
        assert check_world(replace(course, world=world), FILE, 0) is None
    for path in MISSIONS.glob("*.yaml"):
        assert check_world(load_mission(find_mission(path), FILE), FILE, 0) is None
