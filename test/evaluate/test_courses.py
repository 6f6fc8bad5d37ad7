import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tabv import share
from tabv.evaluate.suites import SUITES
from tabv.evaluate.trials.course import Draw
from tabv.evaluate.trials.paths import Climb, Straight, figure_eight, lap_s
from tabv.evaluate.trials.scenarios import SCENARIOS
from tabv.evaluate.trials.switching import DROPS_M
from tabv.onboard.airframe import load_airframe
from tabv.onboard.signals import Mode
from tabv.sim.clearance import check_world
from tabv.sim.terrain import Terrain

AIRFRAME = load_airframe(share.AIRFRAME)
quick = settings(derandomize=True, max_examples=15, deadline=None)
seeds = st.integers(0, 10_000)


def course(name, seed=0):
    return SCENARIOS[name](Draw(AIRFRAME, seed))


def floor_along_x(world, y_m=0.0):
    x_m = np.arange(0.0, 8.0, 0.001)
    return x_m, Terrain(world).base_heights_m(x_m, np.full_like(x_m, y_m))


@pytest.mark.parametrize("peak_mps", [0.8, 1.8])
def test_the_figure_of_eight_is_one_lap_from_rest_at_its_peak_speed(peak_mps):
    trajectory = figure_eight(peak_mps, lap_s(peak_mps))
    times_s = np.linspace(0.0, lap_s(peak_mps), 2000)
    x, y, _ = trajectory.sample(times_s).T
    speeds_mps = np.linalg.norm(trajectory.sample(times_s, 1), axis=1)
    np.testing.assert_allclose(y**2, x**2 * (1 - x**2 / 16), atol=1e-4)
    assert [x.max(), x.min(), x[-1], y[-1]] == pytest.approx([4, -4, 0, 0], abs=1e-3)
    assert [speeds_mps[0], speeds_mps.max()] == pytest.approx([0, peak_mps], abs=1e-3)


@quick
@given(st.floats(0.5, 1.8), st.floats(0.5, 1.5), st.floats(0.3, 0.8))
def test_a_straight_keeps_its_timetable_and_a_climb_its_peak(speed_mps, rise_m, peak_mps):
    line = Straight(speed_mps)
    trajectory = line.stopping_at(25.0, [Climb(1.0, rise_m, peak_mps)])
    assert trajectory.sample(line.reaches_s(4.0))[0, 0] == pytest.approx(4.0, abs=1e-4)
    assert trajectory.sample(trajectory.duration_s)[0] == pytest.approx([25, 0, rise_m])
    fastest = trajectory.sample(trajectory.dense_times_s(), 1).max(axis=0)
    assert fastest == pytest.approx([speed_mps, 0, peak_mps], abs=1e-3)


@quick
@given(seeds)
def test_support_loss_draws_the_edge_and_the_drop_as_stated(seed):
    mission = course("support-loss", seed).mission
    (x_m, centre_m), (_, beside_m) = (floor_along_x(mission.world, y) for y in (0.0, 1.0))
    edge_m, beside_edge_m = x_m[centre_m.argmin()], x_m[beside_m.argmin()]
    assert 2.5 <= edge_m <= 3.501
    assert abs(edge_m - beside_edge_m) <= math.tan(math.radians(20)) + 0.001
    assert centre_m[-1] == -DROPS_M[seed % 5]
    assert mission.trajectory.length_m == pytest.approx(6.5)


@quick
@given(seeds)
def test_the_hard_scenarios_draw_their_floors_as_stated(seed):
    _, gap_m = floor_along_x(course("narrow-gap", seed).mission.world)
    assert 299 <= np.count_nonzero(gap_m == -0.3) <= 501
    _, ramp_m = floor_along_x(course("gradual-loss", seed).mission.world)
    assert 5 <= math.degrees(math.atan(-np.diff(ramp_m).min() / 0.001)) <= 15
    assert ramp_m[-1] == -0.3


@pytest.mark.parametrize(
    ("name", "flights"),
    [
        ("mission", 4),
        ("stairs", 4),
        ("hybrid", 1),
        ("landing-high", 1),
        ("landing-low", 1),
        ("vertical-takeoff", 1),
        ("ramp", 0),
        ("hairpin", 0),
    ],
)
def test_the_switches_called_for(name, flights):
    assert [event.to for event in course(name).events] == [Mode.AIR, Mode.GROUND] * flights


def test_every_scenario_is_in_a_suite_and_clears_its_world():
    assert {row.scenario for rows in SUITES.values() for row in rows} == set(SCENARIOS)
    for name in SCENARIOS:
        check_world(course(name).mission, AIRFRAME, seed=0)


def test_each_drop_gets_fifty_of_the_support_loss_trials():
    batches = [row.seeds(0, None) for row in SUITES["switching"] if row.drop is not None]
    assert [len(batch) for batch in batches] == [50] * 5
    assert sorted(seed for batch in batches for seed in batch) == list(range(250))
