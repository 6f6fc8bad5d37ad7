import math
import re

import numpy as np
import pytest

from tabv import share
from tabv.onboard.airframe import load_airframe
from tabv.onboard.errors import InputError
from tabv.onboard.mission import load_mission
from tabv.onboard.trajectory import Trajectory, through_waypoints
from tabv.onboard.trajectory.files import parse_path

AIRFRAME = load_airframe(share.AIRFRAME)
BEND = through_waypoints([[1, 2, 0], [3, 2, 0], [4, 3, 0]], 1.0)
WAYPOINTS = "x,y,z,speed\n0,0,0\n2.5,-1,0,0.75\n4,0,0.5\n"
ROWS = [[0, 0, 0, math.inf], [2.5, -1, 0, 0.75], [4, 0, 0.5, math.inf]]


def csv_text(rows, delimiter=","):
    return "".join(delimiter.join(f"{value:.9f}" for value in row) + "\n" for row in rows)


def gcopter(trajectory, order=-1):
    pieces = zip(trajectory.durations_s, trajectory.coefficients, strict=True)
    return "tabv-gcopter,1\n" + csv_text([[d, *c[::order].T.ravel()] for d, c in pieces])


def crazyswarm(trajectory):
    names = [f"{axis}^{power}" for axis in ("x", "y", "z", "yaw") for power in range(8)]
    padded = np.pad(trajectory.coefficients, [(0, 0), (0, 2), (0, 1)])
    rows = [[d, *c.T.ravel()] for d, c in zip(trajectory.durations_s, padded, strict=True)]
    return "# Duration," + ",".join(names) + ",\n" + csv_text(rows).replace("\n", ",\n")


def move(distance, duration):
    """One minimum-jerk piece, from rest to rest."""
    shape = np.array([0, 0, 0, 10, -15, 6]) / duration ** np.arange(6)
    return Trajectory([duration], [np.outer(shape, distance)])


@pytest.fixture
def load(tmp_path):
    def load(text, height=None, keys=None, airframe=AIRFRAME):
        (tmp_path / "path.csv").write_text(text, encoding="utf-8")
        (tmp_path / "mission.yaml").write_text(f"trajectory: path.csv\n{keys}")
        path = tmp_path / ("mission.yaml" if keys else "path.csv")
        return load_mission(path, airframe, height).trajectory

    return load


def test_gcopter_powers_descend():
    trajectory = parse_path(b"tabv-gcopter,1\n2, 1,0,0,5, 0,3,0,6, 0,0,4,7\n")
    assert trajectory.sample(2.0).tolist() == [[8 + 5, 12 + 6, 8 + 7]]


@pytest.mark.parametrize(
    "text", [gcopter(BEND), crazyswarm(BEND), crazyswarm(BEND).split("\n", 1)[1]]
)
def test_a_file_is_moved_to_the_start_and_slowed(load, text):
    trajectory = load(text, keys="timescale: 2")
    times = BEND.dense_times_s()
    np.testing.assert_allclose(
        trajectory.sample(2 * times), BEND.sample(times) - [1, 2, 0], atol=1e-6
    )


def test_height_adds_a_take_off_and_a_landing(load):
    trajectory = load(gcopter(BEND), height=1.5, keys="height: 9")
    points = trajectory.sample(trajectory.dense_times_s())
    assert points[[0, -1]] == pytest.approx(np.array([[0, 0, 0], [3, 1, 0]]), abs=1e-6)
    assert points[(points[:, 0] > 0.01) & (points[:, 0] < 2.99), 2] == pytest.approx(1.5)
    places = [trajectory.piece_at(share * trajectory.duration_s) for share in (0, 1)]
    assert places == ["the take-off", "the landing"]


def test_a_height_that_does_not_clear_a_dip_is_refused_with_one_that_does(load):
    dip = gcopter(move([2, 0, -0.6], 4.0))
    with pytest.raises(InputError, match=r"piece 1 .*z = -0.10 m.*height of 0.7\d? would do"):
        load(dip, height=0.5)
    assert load(dip, height=0.71).length_m > 2.7


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + WAYPOINTS.replace("\n", "\r\n"),
        WAYPOINTS.replace("\n", "\r"),
        WAYPOINTS.replace(",", ";").replace(".", ","),
        WAYPOINTS.replace(",", "\t").upper(),
        WAYPOINTS.replace(",", "  "),
        "Lap 3, x axis north\n2024-01-02 10:00\n\n" + WAYPOINTS.replace("\n", ",\n,,,\n"),
        "0,0,0\n# the slow leg\n2.5,-1,0,0.75  # carefully\n4,0,0.5",
        'name,Z (m),y_m,x [m],speed\nhome,0,0,0\n"a, b",0,-1,"2,5","0,75"\nend,"0,5",0,4',
    ],
)
def test_waypoints_as_people_save_them(text):
    assert parse_path(text.encode()).rows.tolist() == ROWS


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (WAYPOINTS.encode("utf-16"), "save the file as UTF-8"),
        (WAYPOINTS.encode("utf-16-le"), "save the file as UTF-8"),
        (b"", "no row of numbers"),
        (b"O,0,0\n1,0,0\n2,0,0", "line 1, column 1: 'O' is not a number"),
        (b"0,0,0\n#DIV/0!,0,0\n2,0,0", "line 2, column 1: '#DIV/0!'"),
        (b"0,0,0\n1,,0", "line 2, column 2: a value is missing"),
        (b"0,0,0\n1,5,0,0,0", "line 2: expected 4 values, found 5"),
        (b"0;0,5;0\n1.200;0;0", "line 2: .*one decimal mark"),
        (b"x,y,z,sped\n0,0,0,1", "did you mean 'speed'"),
        (b"x (mm),y,z\n0,0,0", "the unit must be m"),
        (b"1,2,3,4,5,6,7,8,9,10,11,12,13", "tabv-gcopter,1"),
        (b"tabv-gcopter,2\n1,0,0,0", "version '2' is unknown"),
        (b"0,0,0\n" + b"1" * 9000, "line 2: over the limit"),
        pytest.param(b"0,0,0\n" * 150_001, "limit of 150000 lines", id="lines"),
    ],
)
def test_unreadable_tables_are_refused_with_the_cause(data, message):
    with pytest.raises(InputError, match=message):
        parse_path(data)


OUT, BACK = move([2, 0, 0], 4.0), move([-2, 0, 0], 4.0).shifted([2, 0, 0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (gcopter(BEND, order=1), r"piece 2 \(line 3\): discontinuous.*opposite order"),
        (gcopter(Trajectory.joined([OUT, OUT])), "piece 2 .*position jumps by 2 m"),
        ("tabv-gcopter,1\n1,0,0,0,0,0,0\n1,1,0,0,0,0,0", "piece 2 .*velocity jumps by 1 m/s"),
        ("tabv-gcopter,1\n1,0,0,0\n1,nan,0,0", "piece 2 .*NaN"),
        ("tabv-gcopter,1\n1,0,0,0\n0,0,0,0", "piece 2 .*must be positive"),
        ("tabv-gcopter,1\n1,1,0,0,1,0,0,1,0,0", "piece 1 .*must end at rest"),
        (gcopter(Trajectory.joined([OUT, BACK])), "piece 2 .*cusp at floor level"),
        ("tabv-gcopter,1\n1000,1e300,0,0,0,0,0,0,0,0,0,0,0", "piece 1 .*must end at rest"),
    ],
    ids=lambda value: value[:20],
)
def test_broken_pieces_are_refused_by_name(load, text, message):
    with pytest.raises(InputError, match=rf"path\.csv: {message}"):
        load(text)


def test_a_cusp_is_fine_in_the_air_or_with_a_pause(load):
    assert load(gcopter(Trajectory.joined([OUT, BACK])), height=1.0).length_m == pytest.approx(6.0)
    paused = Trajectory.joined([OUT, Trajectory([3.0], [[[2, 0, 0]]]), BACK])
    assert load(gcopter(paused)).length_m == pytest.approx(4.0)


WEAK = AIRFRAME.model_copy(update={"mass_kg": AIRFRAME.max_thrust_n / 9.81 / 1.35})


@pytest.mark.parametrize(
    ("trajectory", "options", "cause"),
    [
        (move([20, 0, 0], 12.0), {}, "speed at floor level"),
        (move([20, 0, 0], 8.0), {"height": 1.0}, "speed reaches 4.69"),
        (move([1, 0, 0], 1.2), {}, "acceleration at floor level"),
        (move([0, 0, 1], 0.8), {"height": 1.0}, "acceleration reaches"),
        (move([0.03, 0, 0], 0.2), {"height": 1.0}, "tilt rate"),
        (move([0, 0, 2], 1.6), {"airframe": WEAK}, "thrust"),
        (through_waypoints([[0, 0, 0], [1, 0, 0], [1, 1, 0]], 0.2).slowed(0.3), {}, "turn rate"),
    ],
)
def test_too_quick_a_path_is_refused_with_a_timescale_that_works(load, trajectory, options, cause):
    with pytest.raises(InputError, match=rf"piece \d+ \(line \d+\): its {cause}") as refusal:
        load(gcopter(trajectory), **options)
    timescale = float(re.search(r"timescale: ([\d.]+)", str(refusal.value))[1])
    assert load(gcopter(trajectory), keys=f"timescale: {timescale}", **options).length_m > 0
    with pytest.raises(InputError):
        load(gcopter(trajectory), keys=f"timescale: {timescale - 0.2}", **options)


def test_speed_caps_a_polynomial_file_too(load):
    with pytest.raises(InputError, match=r"`speed` caps.*timescale: 1.9"):
        load(gcopter(OUT), keys="speed: 0.5")


def poses(times, noise=0.0):
    points = BEND.sample(times) + np.random.default_rng(1).normal(0.0, noise, (len(times), 3))
    return np.c_[times + 1.4e9, points, np.tile([0, 0, 0, 1], (len(times), 1))]


@pytest.mark.parametrize("euroc", [False, True])
def test_a_noisy_recording_can_be_driven_again(load, euroc):
    times = np.arange(-3.0, BEND.duration_s + 3.0, 0.1)
    rows = poses(times, noise=0.005)
    text = "# timestamp tx ty tz qx qy qz qw\n" + csv_text(rows, " ")
    if euroc:
        rows[:, 0] *= 1e9
        names = [
            "#timestamp",
            *(f" p_RS_R_{a} [m]" for a in "xyz"),
            *(f" q_RS_{a} []" for a in "wxyz"),
        ]
        text = ",".join(names) + "\n" + csv_text(rows)
    errors = load(text).sample(times + 3.0) - (BEND.sample(times) - [1, 2, 0])
    assert np.linalg.norm(errors, axis=1).max() < 0.05


def test_a_recording_that_starts_and_ends_on_the_move_is_eased(load):
    times = np.arange(1.5, BEND.duration_s - 1.5, 0.01)
    trajectory = load(csv_text(poses(times), " "))
    travel = BEND.sample(times[-1]) - BEND.sample(times[0])
    assert trajectory.sample(trajectory.duration_s) == pytest.approx(travel, abs=0.005)


@pytest.mark.parametrize(
    ("column", "step", "message"), [(0, -1.0, "line 31: the time"), (1, 1.0, "jump")]
)
def test_a_broken_recording_is_refused(load, column, step, message):
    rows = poses(np.arange(0.0, BEND.duration_s, 0.1))
    rows[30:, column] += step
    with pytest.raises(InputError, match=message):
        load(csv_text(rows, " "))
