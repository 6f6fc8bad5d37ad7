import math
from dataclasses import replace

import numpy as np
import pytest

from tabv import share
from tabv.evaluate.trials import labels
from tabv.evaluate.trials.course import Draw
from tabv.evaluate.trials.methods import Setup
from tabv.evaluate.trials.scenarios import SCENARIOS
from tabv.evaluate.trials.score import score
from tabv.evaluate.trials.trial import Trial
from tabv.logs.flight import Switch
from tabv.onboard.airframe import load_airframe
from tabv.onboard.signals import Mode
from tabv.sim.terrain import Terrain

SETUP = Setup(load_airframe(share.AIRFRAME), share.MODELS)


def flown(scenario):
    flight, _ = Trial(scenario, "pid", 1003).fly(SETUP)
    return SCENARIOS[scenario](Draw(SETUP.airframe, 1003)), flight


@pytest.fixture(scope="module")
def ledge():
    return flown("support-loss")


def test_the_delay_counts_from_the_first_frame_with_the_sensor_over_the_drop(ledge):
    course, flight = ledge
    terrain, (switch,) = Terrain(course.mission.world), flight.switches
    over = [terrain.height_m(x, y) < 0.0 for x, y, _ in flight.tof_position_m]
    frames_before = math.floor((switch.time_s - flight.time_s[over][0]) / 0.02 + 1e-6)
    assert score(course, flight).failure == ""
    for shift in (-5, 0, 0.25, 2):
        moved = replace(flight, switches=(Switch(switch.time_s + 0.02 * shift, Mode.AIR),))
        assert score(course, moved).delays_ms == [20.0 * (frames_before + shift)]


@pytest.mark.parametrize(
    ("after_s", "reason"),
    [
        ((), "no switch to Air"),
        ((-1.0,), "an extra switch to Air"),
        ((0.0, 1.0), "an extra switch to Ground"),
        ((0.0, 1.0), "m above the floor"),
    ],
)
def test_wrong_switches_fail(ledge, after_s, reason):
    course, flight = ledge
    edge_s = flight.switches[0].time_s
    switches = tuple(Switch(edge_s + s, Mode(1 - n % 2)) for n, s in enumerate(after_s))
    found = score(course, replace(flight, switches=switches))
    assert reason in found.failure
    assert found.delays_ms == []


def test_a_late_switch_a_fall_and_a_crash_fail(ledge):
    course, flight = ledge
    hurried = replace(course, events=(replace(course.events[0], latest_s=1.0),))
    assert "a late switch" in score(hurried, flight).failure
    for sunk_m, failure in ((0.049, ""), (0.051, "fell 0.051 m")):
        sunk = replace(flight, position_m=flight.reference_m - [0, 0, sunk_m])
        assert score(course, sunk).failure == failure
    crashed = score(course, replace(flight, outcome="crashed", reason="roll"))
    assert "crashed" in crashed.failure
    assert not crashed.completed


def test_a_landing_is_scored_apart_from_its_scripted_take_off():
    course, flight = flown("landing")
    assert [switch.to for switch in flight.switches] == [Mode.AIR, Mode.GROUND]
    assert score(course, flight).failure == ""
    landed, left = course.events[0].label(flight).argmax(), labels.takeoff(flight).argmax()
    assert flight.reference_m[left - 1, 2] <= 0.02 < flight.reference_m[left, 2]
    assert landed > left
    assert flight.reference_m[landed, 2] < 0.02
    assert np.abs(flight.velocity_mps[landed, 2]) < 0.1
