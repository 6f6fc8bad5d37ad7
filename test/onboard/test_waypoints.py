import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tabv.onboard.errors import InputError
from tabv.onboard.reference import Reference
from tabv.onboard.trajectory import Trajectory, through_waypoints
from tabv.onboard.trajectory.heading import heading_profile

LEGS = st.lists(
    st.tuples(
        st.floats(0.3, 8.0) | st.just(0.0),  # length over the ground
        st.floats(-math.pi, math.pi),  # direction
        st.sampled_from([0.0, 0.0, 0.0, 0.5, 1.5]),  # height at its end
        st.sampled_from([0.5, 9.0, 9.0]),  # speed cap
    ),
    min_size=1,
    max_size=6,
)


def waypoints_along(legs):
    rows = [(0.0, 0.0, 0.0, 9.0), (1.0, 0.0, 0.0, 9.0)]
    for length, direction, z, cap in legs:
        x, y = rows[-1][:2]
        rows.append((x + length * math.cos(direction), y + length * math.sin(direction), z, cap))
    return np.array(rows)


def motion(trajectory):
    times = trajectory.dense_times_s()
    return times, *(trajectory.sample(times, derivative) for derivative in range(3))


def misalignment_rad(trajectory, times, velocity):
    headings = np.interp(times, *heading_profile(trajectory))
    return np.abs(np.angle((velocity[:, 0] + 1j * velocity[:, 1]) * np.exp(-1j * headings)))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(LEGS, st.floats(0.3, 2.2))
def test_every_leg_keeps_its_promises(legs, speed):
    rows = waypoints_along(legs)
    trajectory = through_waypoints(rows, speed)
    times, position, velocity, acceleration = motion(trajectory)
    leg = np.array([int(trajectory.piece_at(time).split()[-1]) - 1 for time in times])
    before, after = rows[leg - 1], rows[leg]

    assert all(np.abs(position - row[:3]).max(axis=1).min() < 1e-9 for row in rows)
    assert np.abs(np.r_[velocity[[0, -1]], acceleration[[0, -1]]]).max() < 1e-9
    assert (np.linalg.norm(velocity, axis=1) <= np.minimum(after[:, 3], speed)).all()
    assert (position[:, 2] >= np.minimum(before[:, 2], after[:, 2]) - 1e-5).all()
    level = before[:, 2] == after[:, 2]
    assert np.abs(position[level, 2] - after[level, 2]).max() < 1e-12
    assert np.hypot(acceleration[:, 0], acceleration[:, 1]).max() < 1.7


@settings(derandomize=True, max_examples=60, deadline=None)
@given(LEGS, st.floats(0.3, 2.2))
def test_it_never_rolls_backward_or_sideways(legs, speed):
    trajectory = through_waypoints(waypoints_along(legs), speed)
    times, position, velocity, _ = motion(trajectory)
    may_roll = (position[:, 2] < 0.05) | (velocity[:, 2] == 0.0)
    rolling = may_roll & (np.hypot(velocity[:, 0], velocity[:, 1]) > 0.06)
    assert misalignment_rad(trajectory, times, velocity)[rolling].max() < 0.05
    heading_times, headings = heading_profile(trajectory)
    assert np.abs(np.diff(headings) / np.diff(heading_times)).max() < 1.51


def test_long_legs_are_straight_and_at_cruise_and_the_corner_is_slow():
    _, position, velocity, _ = motion(through_waypoints([[0, 0, 0], [20, 0, 0], [20, 20, 0]], 1.5))
    speeds = np.linalg.norm(velocity, axis=1)
    middle = (position[:, 0] > 2.0) & (position[:, 0] < 17.5)
    assert np.abs(position[middle, 1]).max() < 1e-3
    assert speeds[middle].min() > 1.48
    assert 0.2 < speeds[np.linalg.norm(position - [20, 0, 0], axis=1).argmin()] < 0.7


def test_a_ramp_is_followed_closely():
    rise = 4.0 * math.tan(math.radians(10.0))
    rows = np.array([[0, 0, 0], [2, 0, 0], [6, 0, rise], [8, 0, rise]])
    _, position, _, _ = motion(through_waypoints(rows, 1.5))
    assert np.abs(position[:, 2] - np.interp(position[:, 0], rows[:, 0], rows[:, 2])).max() < 0.026


def test_a_touchdown_is_soft():
    trajectory = through_waypoints([[0, 0, 0], [3, 0, 1], [6, 0, 0], [9, 0, 0]], 1.5)
    _, position, velocity, acceleration = motion(trajectory)
    touchdown = np.abs(position[:, 0] - 6.0).argmin()
    assert [velocity[touchdown, 2], acceleration[touchdown, 2]] == pytest.approx([0, 0], abs=1e-9)
    assert velocity[touchdown, 0] > 1.4


def test_a_repeated_waypoint_is_a_pause():
    trajectory = through_waypoints([[0, 0, 0], [3, 0, 0], [3, 0, 0], [6, 0, 0]], 1.0)
    assert not trajectory.sample(trajectory.duration_s / 2 + np.array([-0.2, 0.2]), 1).any()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[0, 0, 0]], "from 2 to 2000 waypoints"),
        ([[0, 0, 0], [0, 0, 0]], "two different"),
        ([[0, 0, 0], [1, math.nan, 0]], "waypoint 2: .*NaN"),
        ([[0, 0, 0], [1, 0, 0, 0]], "waypoint 2: a speed of 0"),
        ([[0, 0, 0], [1e9, 0, 0]], "waypoint 2: .*10000 m"),
        ([[0, 0, 0], [400, 0, 0, 0.1]], "3600 s"),
    ],
)
def test_bad_waypoints_are_refused(rows, message):
    with pytest.raises(InputError, match=message):
        through_waypoints(rows, 1.0)


def test_the_heading_does_not_chase_reversals_in_the_air():
    times = np.linspace(0.0, 12.0, 400)
    phase, zero = math.pi * times, 0 * times
    sway = Trajectory.from_samples(
        times,
        np.c_[zero, -0.2 * np.cos(phase), zero + 1],
        np.c_[zero, 0.2 * math.pi * np.sin(phase), zero],
    )
    assert heading_profile(sway)[1] == pytest.approx(math.pi / 2)


def test_the_heading_unwraps_round_a_circle():
    angles = np.linspace(0.0, 2 * math.tau, 41)
    laps = through_waypoints(np.c_[2 * np.sin(angles), 2 - 2 * np.cos(angles), 0 * angles], 1.5)
    _, headings = heading_profile(laps)
    assert headings[-1] - headings[0] == pytest.approx(2 * math.tau, abs=0.4)
    assert laps.duration_s < laps.length_m / 1.5 + 3.0


def test_the_reference_waits_facing_the_path_then_runs_on_its_clock():
    trajectory = through_waypoints([[0, 0, 0], [0, 0, 1], [0, 4, 1]], 1.0)
    reference = Reference(trajectory)
    waiting = reference.tick(7.0, None)
    assert waiting.end_s == math.inf
    assert waiting.samples == pytest.approx(np.tile([0, 0, 0, 0, 0, 0, math.pi / 2], (76, 1)))

    start = 1.8e9
    running = reference.tick(start + 4.013, start)
    assert running.end_s == start + trajectory.duration_s
    row = running.at(np.array([start + 4.5]))[0]
    assert row[:6] == pytest.approx(
        np.r_[trajectory.sample(4.5)[0], trajectory.sample(4.5, 1)[0]], abs=1e-3
    )
    assert reference.tick(start + 99.0, start).samples[0] == pytest.approx(
        [0, 4, 1, 0, 0, 0, math.pi / 2]
    )
