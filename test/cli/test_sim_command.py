import json
import subprocess
import sys

import numpy as np
import pytest

from tabv.cli.main import main

BASELINES = ("--controller", "pid", "--selector", "rule")
ROLL = "speed: 1.0\nwaypoints:\n  - [0, 0, 0]\n  - [1.5, 0, 0]\n"


@pytest.fixture
def sim(tmp_path, capfd, monkeypatch):
    def run(mission, *options):
        monkeypatch.chdir(tmp_path)
        (tmp_path / "course.yaml").write_text(mission)
        return main(["sim", "course.yaml", *BASELINES, *options]), *capfd.readouterr()

    return run


def test_json_is_all_that_is_printed_and_agrees_with_the_track(sim, tmp_path):
    status, out, _ = sim(ROLL, "--json", "--out", "run")
    summary = json.loads(out)
    assert (status, summary["outcome"], summary["switches"]) == (0, "completed", [])
    track = np.loadtxt(tmp_path / "run/track.csv", delimiter=",", skiprows=1, usecols=range(7))
    assert track[[0, -1], 0] == pytest.approx([0, summary["duration_s"]], abs=0.01)
    rmse_m = np.sqrt(((track[:, 1:4] - track[:, 4:]) ** 2).sum(axis=1).mean())
    assert summary["position_rmse_m"] == pytest.approx(rmse_m, abs=1e-5)
    assert f"{rmse_m:.3f} m" in (tmp_path / "run/report.html").read_text()
    assert (tmp_path / "run/bag/metadata.yaml").is_file()


def test_a_run_that_does_not_complete_exits_with_1(sim):
    status, out, _ = sim(ROLL + "world: [{surface: flat, x: [0.6, 3], y: [0.05, 3], z: -2}]")
    assert status == 1
    assert out.startswith(("course: crashed at", "course: stopped: "))


@pytest.mark.parametrize(
    ("more", "options", "message"),
    [
        ("wrold: []", (), "course.yaml: line 5"),
        (
            "world: [{surface: flat, x: [1, 2], y: [-1, 1], z: 0.4}]",
            (),
            "course.yaml: the leg to waypoint 2 (line 4) passes through the floor",
        ),
        ("", ("--airframe", "absent.yaml"), "absent.yaml"),
        ("", ("--out", "course.yaml"), "course.yaml: cannot write"),
        ("", ("--controller", "learned", "--models", "absent"), "absent"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(sim, more, options, message):
    status, out, err = sim(ROLL + more, "--json", *options)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_a_missing_extra_is_named(sim, monkeypatch):
    monkeypatch.setitem(sys.modules, "tqdm", None)
    status, _, err = sim(ROLL)
    assert status == 2 and "tqdm is not installed" in err


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "tabv.cli.main", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "sim" in result.stdout and "argparse" in imported
    assert not imported & {"numpy", "pydantic", "mujoco", "jax", "matplotlib", "rclpy"}
