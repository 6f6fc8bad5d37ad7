"""The measures, the track file and the report, on a flight made up to have known answers."""

import csv
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tabv.logs.flight import Flight, Switch
from tabv.logs.output import write_outputs, write_track
from tabv.onboard.errors import InputError
from tabv.onboard.frames import heading_rad
from tabv.onboard.mission import Mission, Patch
from tabv.onboard.signals import Mode
from tabv.onboard.trajectory import Trajectory

LINE = Trajectory(np.array([4.0]), np.array([[[0.0, 0, 0], [1, 0, 0]]]))
WORLD = (Patch(surface="flat", x=(2, 3), y=(-9, 9), z=-0.3, yaw_deg=10),)


@pytest.fixture
def flight():
    """Waits for 1 s, rolls for 1 s at a quarter of hover thrust, then flies. Off 1 m unscored."""
    time_s = np.arange(-100, 500) / 100
    ones, scored = np.ones((600, 1)), ((time_s >= 0) & (time_s <= 4))[:, None]
    position_m = LINE.sample(time_s) + np.where(scored, [0, 0.03, 0.04], 1.0)
    attitude = Rotation.from_euler("ZXY", [130, 20, 110], degrees=True).as_matrix()
    return Flight(
        mission=Mission("line", LINE, WORLD),
        outcome="completed",
        reason="",
        weight_n=16.0,
        tof_limits_m=(0.03, 20.0),
        switches=(Switch(2.0, Mode.AIR),),
        time_s=time_s,
        position_m=position_m,
        velocity_mps=(time_s >= 1)[:, None] * [1.0, 0, 0],
        rotation=np.tile(attitude, (600, 1, 1)),
        tof_position_m=position_m,
        floor_m=0 * time_s,
        wheel_clearance_m=ones * [0, 0],
        wheel_load_n=ones * [6, 6],
        rotor_thrust_n=np.where((time_s >= 1) & (time_s < 2), 1.0, 4.0)[:, None] * np.ones(4),
        reference_m=LINE.sample(time_s),
        reference_mps=ones * [1.0, 0, 0],
        estimate_m=np.full((600, 3), np.nan),
        mode=1.0 * (time_s >= 2),
        p_air=1.0 * (time_s >= 2),
        tof_range_m=np.resize([0.12, np.nan, np.inf, 655.35], 600),
    )


def test_the_summary_scores_only_the_trajectorys_span(flight):
    assert json.loads(json.dumps(flight.summary())) == {
        "outcome": "completed",
        "reason": "",
        "length_m": pytest.approx(4.0),
        "duration_s": 4.0,
        "position_rmse_m": pytest.approx(0.05),
        "velocity_rmse_mps": pytest.approx((100 / 401) ** 0.5),
        "ground_power_ratio": pytest.approx(0.25**1.5),
        "switches": [{"time_s": 2.0, "to": "air"}],
    }


def test_the_track_covers_the_span(flight, tmp_path):
    write_track(flight, tmp_path / "track.csv")
    lines = (tmp_path / "track.csv").read_text().splitlines()
    assert lines[0].startswith("time_s,x,y,z,ref_x,ref_y,ref_z,mode,")
    first, *_, last = rows = list(csv.DictReader(lines))
    assert (len(rows), first["time_s"], first["mode"], last["mode"]) == (
        401,
        "0.0",
        "ground",
        "air",
    )
    names = ("x", "y", "ref_x", "roll_deg", "pitch_deg", "heading_deg", "thrust_n", "power_ratio")
    heading_deg = np.degrees(heading_rad(flight.rotation[0]))
    expected = [4, 0.03, 4, 20, 110, heading_deg, 16, 1]
    assert [float(last[name]) for name in names] == pytest.approx(expected)


def test_the_report_stands_alone_and_keeps_text_as_text(flight, tmp_path):
    text = "<script>{{ 7 * 7 }}$\\frac$"
    odd = replace(
        flight, mission=replace(flight.mission, name=text), outcome="stopped", reason=text
    )
    page = write_outputs(odd, tmp_path / "new" / "folder", {"airframe": text}).read_text()
    assert "<script" not in page and page.count("&lt;script&gt;{{ 7 * 7 }}") == 4
    assert not re.search(r"""(src|href)=["'](?!#)|url\((?!#)""", page)
    for shown in ("0.050 m", "Height", "Position error", "P(air)", "ToF", "Thrust and power"):
        assert shown in page


def test_a_run_that_never_started_still_gets_its_report(flight, tmp_path):
    early = replace(flight, time_s=flight.time_s - 10, outcome="stopped", switches=())
    assert "not measured" in write_outputs(early, tmp_path).read_text()
    assert len((tmp_path / "track.csv").read_text().splitlines()) == 1


def test_a_file_that_cannot_be_written_is_named(flight, tmp_path):
    (tmp_path / "track.csv").mkdir()
    with pytest.raises(InputError, match=r"track\.csv: cannot write"):
        write_outputs(flight, tmp_path)
