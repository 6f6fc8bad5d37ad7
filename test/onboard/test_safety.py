"""Faults in closed loop: the controller and the baselines, on the MuJoCo vehicle."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
import pytest

from tabv import share
from tabv.baselines.pid import PidTracker
from tabv.baselines.rule import RuleSelector
from tabv.onboard import follow
from tabv.onboard.airframe import load_airframe
from tabv.onboard.controller import Controller
from tabv.onboard.mission import Patch
from tabv.onboard.reference import Reference
from tabv.onboard.signals import Decision, Imu, Mode, Odometry, Phase, Preview, Px4Status, Tof
from tabv.onboard.trajectory import through_waypoints
from tabv.sim.conditions import BENCHMARK
from tabv.sim.plant import Plant

AIRFRAME = load_airframe(share.AIRFRAME)
ROLL = [[0, 0, 0], [9, 0, 0]]
FLY = [[0, 0, 0], [2, 0, 0.8], [9, 0, 0.8]]
GAP = (Patch(surface="flat", x=(2.5, 3.3), y=(-3, 3), z=-0.3),)


def lose(kind):
    return lambda: lambda message, since_s: [] if isinstance(message, kind) else [message]


def spoil(kind, change):
    def tamper(message, since_s):
        return [change(message, since_s) if isinstance(message, kind) else message]

    return lambda: tamper


def shift_odometry(shift_m):
    return spoil(Odometry, lambda pose, t: replace(pose, position_m=pose.position_m + shift_m(t)))


def hold_odometry(due):
    def make():
        held = []

        def tamper(message, since_s):
            if isinstance(message, Odometry):
                held.append((since_s, message))
            passed = [] if isinstance(message, Odometry) else [message]
            while held and due(held[0][0]) <= since_s:
                passed.append(held.pop(0)[1])
            return passed

        return tamper

    return make


def stick_tof(range_m):
    return spoil(Tof, lambda tof, t: Tof(tof.time_s, range_m))


GARBAGE = (655.35, 0.0, math.nan)
FAULTS = {  # each with a word of the fault that it must raise
    "odometry-loss": (lose(Odometry), "odometry is missing"),
    "odometry-late": (hold_odometry(lambda since_s: since_s + 1.3), "odometry is missing"),
    "odometry-nan": (shift_odometry(lambda t: math.nan), "odometry is missing"),
    "odometry-jump": (shift_odometry(lambda t: np.array([0.0, 0.6, 0.8])), "odometry jumped"),
    "odometry-runaway": (shift_odometry(lambda t: np.array([-0.4, 0, 0.3]) * t * t), "running"),
    "imu-loss": (lose(Imu), "IMU is missing"),
    "tof-loss": (lose(Tof), "ToF is silent"),
    "tof-stuck": (stick_tof(AIRFRAME.ride_range_m), "ToF is stuck"),
    "tof-garbage": (spoil(Tof, lambda tof, t: Tof(tof.time_s, GARBAGE[int(t * 97) % 3])), "valid"),
    "reference-loss": (lose(Preview), "reference is missing"),
    "selector-loss": (lose(Decision), "selector is silent"),
}


@dataclass
class Run:
    plant: Plant
    controller: Controller
    fault: str = ""
    track_m: list = field(default_factory=list)  # from the fault on, above the resting height
    modes: set = field(default_factory=set)  # likewise

    def assert_safely_down(self):
        vehicle = self.plant.vehicle
        assert not vehicle.crash
        assert abs(self.track_m[-1][2]) < 0.02
        assert math.hypot(*vehicle.velocity_mps) < 0.25


def run(
    waypoints,
    fault=None,
    at_s=2.5,
    world=(),
    speed_mps=1.5,
    seed=0,
    jump_s=0.0,
    conditions=BENCHMARK,
    brains=lambda: (PidTracker(AIRFRAME), RuleSelector(AIRFRAME)),
):
    """Fly until disarmed. From `at_s` on, messages pass through the fault and clocks jump."""
    plant, (tracker, selector) = Plant(AIRFRAME, world, seed, conditions), brains()
    controller = Controller(AIRFRAME, tracker)
    reference = Reference(through_waypoints(waypoints, speed_mps))
    tamper = fault() if fault else lambda message, since_s: [message]
    result, state, start_s = Run(plant, controller), None, None
    readers = {
        Imu: controller.on_imu,
        Odometry: lambda pose: controller.on_odometry(pose, now_s),
        Tof: lambda tof: (controller.on_tof(tof), selector.on_tof(tof)),
        Px4Status: controller.on_px4,
        Preview: controller.on_preview,
        Decision: controller.on_decision,
    }
    for tick in range(8000):
        messages = plant.step()
        since_s = plant.time_s - at_s - (start_s or math.inf)
        now_s = plant.time_s + jump_s * (since_s >= 0.0)
        messages = [replace(m, time_s=m.time_s + now_s - plant.time_s) for m in messages]
        if tick % 4 == 0:
            messages.append(preview := reference.tick(now_s, start_s))
            messages += [selector.tick(now_s, state, preview)] if state else []
        for message in messages:
            for passed in tamper(message, since_s) if since_s >= 0.0 else [message]:
                readers[type(passed)](passed)
        output = controller.tick(now_s)
        state, start_s, result.fault = output.state, output.progress.start_s, output.progress.fault
        if output.setpoint is not None:
            plant.send(output.setpoint)
        if output.request is not None:
            plant.request(output.request)
        if output.progress.phase is Phase.READY:
            controller.start()
        if since_s >= 0.0:
            x, y, z = plant.vehicle.position_m
            result.track_m.append((x, y, z - AIRFRAME.wheels.radius_m))
            result.modes.add(controller.mode)
        if output.progress.phase is Phase.DISARMED or plant.vehicle.crash:
            return result
    raise AssertionError(f"still {output.progress}")


@pytest.fixture(autouse=True)
def short_rest(monkeypatch):
    """These paths are too short to need an exact heading."""
    monkeypatch.setattr(follow, "REST_S", 1.0)


@pytest.mark.parametrize("name", FAULTS)
def test_a_rolling_vehicle_brakes_and_stays_down(name):
    fault, words = FAULTS[name]
    result = run(ROLL, fault)
    result.assert_safely_down()
    assert words in result.fault
    assert result.modes == {Mode.GROUND}
    assert math.dist(result.track_m[0], result.track_m[-1]) < 2.0


@pytest.mark.parametrize("name", ["odometry-jump", "imu-loss", "tof-stuck"])
def test_a_flying_vehicle_lands(name):
    fault, words = FAULTS[name]
    result = run(FLY, fault, at_s=3.0)
    result.assert_safely_down()
    assert words in result.fault
    assert np.diff(result.track_m, axis=0)[:, 2].min() / 0.005 > -1.0


def test_a_clock_jump_in_the_air_ends_in_a_landing():
    result = run(FLY, at_s=3.0, jump_s=-50.0)
    result.assert_safely_down()
    assert "clock jumped" in result.fault


def test_an_odometry_stall_is_ridden_through():
    result = run([[0, 0, 0], [4, 0, 0]], hold_odometry(lambda since_s: 0.3), at_s=1.95)
    result.assert_safely_down()
    assert not result.fault
    assert result.track_m[-1][0] == pytest.approx(4.0, abs=0.1)


@pytest.mark.parametrize(
    ("name", "at_s"), [("selector-loss", 3.1), ("reference-loss", 2.7), ("tof-loss", 3.35)]
)
def test_a_stop_at_a_gap_ends_beyond_it(name, at_s):
    result = run(ROLL, FAULTS[name][0], at_s, world=GAP, speed_mps=1.0)
    result.assert_safely_down()
    assert result.track_m[-1][0] > 3.3
    assert min(z for _, _, z in result.track_m) > -0.08


def test_a_fall_gets_thrust_when_the_selector_misses_it():
    cliff = (Patch(surface="flat", x=(1.5, 30), y=(-3, 3), z=-1.0),)
    stubborn = spoil(Decision, lambda decision, t: Decision(decision.time_s, Mode.GROUND, 0.0))
    result = run(ROLL, stubborn, at_s=0.0, world=cliff)
    assert not result.plant.vehicle.crash
    assert "fell" in result.fault
    assert result.track_m[-1][2] == pytest.approx(-1.0, abs=0.02)


def test_a_mission_that_ends_in_the_air_holds_and_lands_with_weak_thrust():
    weak = replace(BENCHMARK, mass_spread=0.0, thrust_sag=0.15, thrust_sag_time_s=1.0)
    asked_n = []

    class Tracker(PidTracker):
        def command(self, state, preview, mode):
            command = super().command(state, preview, mode)
            asked_n.extend([command[0]] if state.position_m[2] > 0.55 else [])
            return command

    def brains():
        return Tracker(AIRFRAME), RuleSelector(AIRFRAME)

    result = run([[0, 0, 0], [0, 0, 0.6]], at_s=0.0, speed_mps=0.8, conditions=weak, brains=brains)
    assert np.mean(asked_n[-200:-100]) == pytest.approx(AIRFRAME.weight_n, rel=0.09)  # not 1.18
    result.assert_safely_down()
    assert not result.fault
    assert sum(abs(z - 0.6) < 0.1 for _, _, z in result.track_m) * 0.005 > 2.0
