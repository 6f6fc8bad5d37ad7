"""Parameters, the simulation's network, and finding what is shipped."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tabv import share
from tabv.nodes import network
from tabv.nodes.parameters import DEFAULTS, check_parameters
from tabv.onboard.errors import InputError
from tabv.onboard.limits import Limits

SHIPPED = {"use_sim_time": False, **YAML(typ="safe").load(DEFAULTS)["/**"]["ros__parameters"]}


def test_the_shipped_limits_are_those_of_the_in_process_simulation():
    assert {name: SHIPPED[name] for name in Limits.model_fields} == Limits().model_dump()


def test_a_flight_has_no_default_mission():
    parameters = check_parameters(SHIPPED)
    with pytest.raises(InputError, match="parameter mission"):
        parameters.load_mission(parameters.load_airframe())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"fence_radius": 5.0}, "fence_radius: unknown name; did you mean 'fence_radius_m'"),
        ({"provider": "gpu"}, "provider: .*'cuda'.*not 'gpu'"),
        ({"tof_topic": "my tof"}, "tof_topic"),
        ({"height": "nan"}, "height"),
    ],
)
def test_a_bad_parameter_is_named(change, message):
    with pytest.raises(InputError, match=message):
        check_parameters(SHIPPED | change)


def test_a_simulation_avoids_every_domain_in_use(monkeypatch):
    first = network.claim_simulation_network()
    free = [d for d in network.SIMULATION_DOMAINS if d < int(first["ROS_DOMAIN_ID"])]
    monkeypatch.setenv("ROS_DOMAIN_ID", str(free[-1]))
    monkeypatch.setattr(network, "SIMULATION_DOMAINS", [int(first["ROS_DOMAIN_ID"]), *free[-2:]])
    with socket.socket(type=socket.SOCK_DGRAM) as other_ros:
        other_ros.bind(("127.0.0.1", 7400 + 250 * free[-2] + 14))
        with pytest.raises(InputError, match="no free DDS domain"):
            network.claim_simulation_network()
    assert network.claim_simulation_network()["ROS_DOMAIN_ID"] == str(free[-2])


def test_only_a_claimed_network_counts_as_a_simulations():
    claimed = network.claim_simulation_network()
    assert network.is_simulation_network(claimed)
    assert not network.is_simulation_network(claimed | {"ROS_DOMAIN_ID": "0"})
    assert not network.is_simulation_network({"ROS_DOMAIN_ID": claimed["ROS_DOMAIN_ID"]})


def test_a_mission_is_a_file_first_and_a_shipped_name_second(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert share.find_mission("hop") == share.MISSIONS / "hop.yaml"
    Path("hop").touch()
    assert share.find_mission("hop") == Path("hop")
    with pytest.raises(InputError, match=r"lnog: no such file.*long"):
        share.find_mission("lnog")


@pytest.mark.parametrize(
    "site", ["lib/python3.12/site-packages", "local/lib/python3/dist-packages"]
)
def test_an_installed_package_finds_its_share_folder(tmp_path, site):
    shutil.copytree(Path(share.__file__).parent, tmp_path / site / "tabv")
    (tmp_path / "share/tabv_bringup/config").mkdir(parents=True)
    (tmp_path / "share/tabv_bringup/package.xml").touch()
    found = subprocess.check_output(
        [sys.executable, "-c", "import tabv.share; print(tabv.share.ROOT)"],
        env={**os.environ, "PYTHONPATH": str(tmp_path / site)},
        text=True,
    )
    assert Path(found.strip()) == tmp_path / "share/tabv_bringup"
