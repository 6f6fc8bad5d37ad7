import subprocess
import sys

import numpy as np
import pytest

from tabv import share
from tabv.cli.main import main
from tabv.onboard.airframe import load_airframe
from tabv.onboard.model import Model

EFFORT = "0.012"


def train(*arguments):
    command = [sys.executable, "-m", "tabv.cli.main", "train", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_a_short_run_learns_exports_all_three_models_and_is_resumed(tmp_path):
    done = train("all", "--effort", EFFORT, "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    for role in ("ground", "air", "selector"):
        model = Model(tmp_path / f"{role}.onnx", role, load_airframe(share.AIRFRAME), "cpu")
        assert model.probe_error() < 1e-4
        assert (tmp_path / "curves" / f"{role}.png").stat().st_size > 1000
    losses = np.genfromtxt(tmp_path / "curves" / "selector.csv", delimiter=",", names=True)["loss"]
    assert losses[-1] < 0.6 * losses[0]

    checkpoint = tmp_path / "checkpoints" / "ground.npz"
    before = checkpoint.read_bytes()
    assert train("ground", "--effort", EFFORT, "--out", tmp_path).returncode == 0
    assert checkpoint.read_bytes() == before

    other = train("ground", "--effort", EFFORT, "--seed", 1, "--out", tmp_path)
    assert (other.returncode, "another seed" in other.stderr) == (2, True)


def test_models_from_elsewhere_are_not_overwritten(tmp_path, capsys):
    (tmp_path / "air.onnx").write_bytes(b"precious")
    assert main(["train", "air", "--out", str(tmp_path)]) == 2
    assert "would be overwritten" in capsys.readouterr().err
    assert (tmp_path / "air.onnx").read_bytes() == b"precious"


def test_the_selector_needs_finished_policies(tmp_path, capsys):
    assert main(["train", "selector", "--out", str(tmp_path)]) == 2
    assert "tabv train ground" in capsys.readouterr().err


@pytest.mark.parametrize(
    "option", [["--effort", "0"], ["--effort", "nan"], ["--compare", "nowhere"]]
)
def test_bad_options_are_refused(tmp_path, capsys, option):
    assert main(["train", "all", "--out", str(tmp_path), *option]) == 2
    assert option[0] in capsys.readouterr().err
