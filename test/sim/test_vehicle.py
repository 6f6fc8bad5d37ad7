"""The physics, against answers worked out by hand."""

import math
from dataclasses import replace

import mujoco
import numpy as np
import pytest

from tabv.onboard.airframe import GRAVITY_MPS2 as G
from tabv.onboard.airframe import load_airframe
from tabv.onboard.errors import InputError
from tabv.onboard.mission import Patch
from tabv.share import AIRFRAME
from tabv.sim.build import Build, check_buildable
from tabv.sim.conditions import BENCHMARK, SURFACES
from tabv.sim.model import rolling_radius_m
from tabv.sim.start import stand
from tabv.sim.terrain import Terrain
from tabv.sim.vehicle import Vehicle

FILE = load_airframe(AIRFRAME)
FREE = FILE.model_copy(update={"wheels": FILE.wheels.model_copy(update={"bearing_damping_nms": 0})})
RADIUS_M = FILE.wheels.radius_m
ROLLING_RADIUS_M = rolling_radius_m(FILE.wheels)
ROLLING_MASS_KG = FILE.mass_kg + 2 * FILE.wheels.spin_inertia_kgm2 / ROLLING_RADIUS_M**2
STEP_S = BENCHMARK.physics_step_s
LEVEL = (1, 0, 0, 0)


def nominal(airframe=FILE):
    inertia, center = np.array(airframe.inertia_kgm2), np.array(airframe.center_of_mass_m)
    return Build(airframe, airframe.mass_kg, inertia, center, airframe.rotors.time_constant_s)


def area(surface, **more):
    return Patch(surface=surface, x=(-20, 20), y=(-20, 20), **more)


def run(vehicle, duration_s, lift=0.0):
    """Rows of position, velocity and pitch rate."""
    rows = []
    for _ in range(round(duration_s / vehicle.step_s)):
        vehicle.step([lift * FILE.weight_n / 4] * 4)
        rows.append([*vehicle.position_m, *vehicle.velocity_mps, vehicle.rates_rps[1]])
    return np.array(rows)


def rolling(world, speed_mps, airframe=FREE, yaw_rad=0.0, lift=0.0, step_s=STEP_S):
    vehicle = Vehicle(nominal(airframe), Terrain(world), step_s)
    vehicle.place((0, 0, RADIUS_M), (math.cos(yaw_rad / 2), 0, 0, math.sin(yaw_rad / 2)))
    run(vehicle, 0.4, lift)
    vehicle.data.qvel[:2] = speed_mps * math.cos(yaw_rad), speed_mps * math.sin(yaw_rad)
    vehicle.data.qvel[6:8] = speed_mps / ROLLING_RADIUS_M
    return vehicle


def balanced(airframe):
    """With its centre of mass on the axle, only a torque from the wheels can pitch the body."""
    return airframe.model_copy(update={"center_of_mass_m": (0.0, 0.0, 0.0)})


@pytest.fixture
def levelled(monkeypatch):
    """Rough surfaces keep their seams, and lose their bumps."""
    for name in ("grass", "blocks"):
        monkeypatch.setitem(SURFACES, name, replace(SURFACES[name], relief_m=1e-7))


@pytest.mark.parametrize("seed", range(4))
def test_the_parts_add_up_to_the_drawn_mass_and_inertia(seed):
    build = Build.draw(FILE, BENCHMARK, np.random.default_rng(seed))
    vehicle = Vehicle(build, Terrain([]), STEP_S)
    model, data = vehicle.model, vehicle.data
    mujoco.mj_forward(model, data)
    bodies = [model.body(name).id for name in ("body", "left", "right")]
    masses = model.body_mass[bodies]
    center = masses @ data.xipos[bodies] / masses.sum()
    inertia = -np.diag([0, 2 * FILE.wheels.spin_inertia_kgm2, 0])
    for body, mass in zip(bodies, masses, strict=True):
        axes, arm = data.ximat[body].reshape(3, 3), data.xipos[body] - center
        inertia += axes @ np.diag(model.body_inertia[body]) @ axes.T
        inertia += mass * (arm @ arm * np.eye(3) - np.outer(arm, arm))
    assert masses.sum() == pytest.approx(build.mass_kg)
    assert center == pytest.approx(build.center_of_mass_m)
    np.testing.assert_allclose(inertia, np.diag(build.inertia_kgm2), atol=1e-9)


def test_draws_fill_the_benchmarks_spreads():
    builds = [Build.draw(FILE, BENCHMARK, np.random.default_rng(seed)) for seed in range(300)]
    for offsets, spread in [
        ([b.mass_kg / FILE.mass_kg - 1 for b in builds], 0.10),
        ([b.inertia_kgm2 / FILE.inertia_kgm2 - 1 for b in builds], 0.15),
        ([b.motor_lag_s / FILE.rotors.time_constant_s - 1 for b in builds], 0.25),
        ([b.center_of_mass_m - FILE.center_of_mass_m for b in builds], 0.001),
    ]:
        assert (np.min(offsets), np.max(offsets)) == pytest.approx((-spread, spread), rel=0.04)


@pytest.mark.parametrize(("mass_kg", "key"), [(0.7, "mass_kg"), (0.3, "inertia_kgm2")])
def test_wheels_that_leave_nothing_for_the_body_are_refused(mass_kg, key):
    check_buildable(FILE)
    wheels = FILE.wheels.model_copy(update={"mass_kg": mass_kg})
    with pytest.raises(InputError, match=key):
        check_buildable(FILE.model_copy(update={"wheels": wheels}))


@pytest.mark.parametrize("lift", [0.0, 0.5])
@pytest.mark.parametrize(
    ("surface", "resistance"), [("flat", 0.01), ("soft", 0.15), ("grass", 0.08), ("blocks", 0.01)]
)
def test_coasting_meets_rolling_resistance_and_spares_the_body(levelled, surface, resistance, lift):
    rows = run(rolling([area(surface)], 2.0, balanced(FREE), lift=lift), 1.1, lift)
    expected_mps2 = resistance * (1 - lift) * FILE.weight_n / ROLLING_MASS_KG
    assert rows[39, 3] - rows[-1, 3] == pytest.approx(expected_mps2, rel=0.03, abs=0.002)
    assert np.abs(rows[:, 6]).max() < 0.01


def test_bearings_drag_the_body_along_with_the_wheels():
    rows = run(rolling([], 1.5, balanced(FILE)), 0.1)
    torque_nm = 2 * FILE.wheels.bearing_damping_nms * 1.5 / ROLLING_RADIUS_M
    assert rows[-1, 6] == pytest.approx(torque_nm / FILE.inertia_kgm2[1] * 0.1, rel=0.03)


@pytest.mark.parametrize(
    ("surface", "friction"), [("flat", 0.8), ("soft", 0.6), ("grass", 0.5), ("blocks", 0.8)]
)
def test_a_sideways_push_is_held_up_to_the_friction(levelled, surface, friction):
    def pushed(share):
        vehicle = rolling([area(surface)], 0.0)
        vehicle.data.xfrc_applied[1, 1] = share * friction * FILE.weight_n
        return run(vehicle, 1.0)

    assert abs(pushed(0.85)[-1, 1]) < 0.005
    assert 2 * pushed(1.15)[-1, 1] == pytest.approx(0.15 * friction * G, rel=0.15)


@pytest.mark.parametrize(("lift", "sink_m"), [(0.0, 0.010), (0.5, 0.005)])
def test_soft_ground_sinks_with_the_load(lift, sink_m):
    heights_m = run(rolling([area("soft")], 0.0, lift=lift), 0.5, lift)[100:, 2]
    assert heights_m == pytest.approx(RADIUS_M - sink_m, abs=0.0002)


@pytest.mark.parametrize("yaw_deg", [0, 30, 85])
@pytest.mark.parametrize("surface", SURFACES)
def test_seams_in_a_level_floor_are_not_felt(levelled, surface, yaw_deg):
    strips = [
        Patch(surface=surface, x=(x, x + 0.2), y=(-3, 3), yaw_deg=yaw_deg) for x in (0.3, 0.7, 1.1)
    ]
    rows = run(rolling([area(surface), *strips], 2.0, yaw_rad=0.02), 1.0)
    slowing_mps = SURFACES[surface].rolling_resistance * FILE.weight_n / ROLLING_MASS_KG
    assert np.ptp(rows[:, 2]) < (0.001 if surface == "soft" else 0.0002)
    assert rows[-1, 3] == pytest.approx(2.0 - slowing_mps, abs=0.02)
    assert rows[-1, 1] == pytest.approx(0.02 * rows[-1, 0], abs=0.006)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("surface", SURFACES)
def test_it_starts_at_the_origin_and_stays_there(surface, seed):
    build = Build.draw(FILE, BENCHMARK, np.random.default_rng(seed))
    vehicle = stand(build, [area(surface)], seed, STEP_S)
    start_m = (0.0, 0.0, vehicle.position_m[2])
    run(vehicle, STEP_S, lift=1e-9)  # wakes it
    assert np.abs(run(vehicle, 3.0)[:, :3] - start_m).max() < 0.001
    assert abs(vehicle.rotation[1]) < math.radians(0.2)


def test_a_start_on_a_slope_is_refused():
    with pytest.raises(InputError, match="rolls away"):
        stand(nominal(), [Patch(surface="flat", x=(-0.2, 2), y=(-1, 1), slope_deg=5)], 0, STEP_S)


def test_it_rolls_up_a_ramp_as_far_as_its_energy_lasts():
    ramp = Patch(surface="flat", x=(0.3, 5), y=(-1, 1), slope_deg=4)
    rows = run(rolling([ramp], 1.5, balanced(FREE)), 3.0)
    x_m, _, z_m = rows[rows[:, 2].argmax(), :3]
    spent_j = FILE.weight_n * (z_m - RADIUS_M + 0.01 * x_m)
    assert spent_j == pytest.approx(0.5 * ROLLING_MASS_KG * 1.5**2, rel=0.02)


def test_a_pit_is_a_hole_with_a_wall_at_its_far_side():
    vehicle = rolling([Patch(surface="flat", x=(0.3, 1.0), y=(-2, 2), z=-0.3)], 1.0)
    rows = run(vehicle, 2.0)
    assert rows[-1, 2] == pytest.approx(RADIUS_M - 0.3, abs=0.002)
    assert rows[:, 0].max() == pytest.approx(1.0 - RADIUS_M, abs=0.01)


def test_a_step_of_1_ms_gives_the_same_ride_over_blocks_and_grass():
    def mean_coast_m(surface, step_s):
        worlds = [[Patch(surface=surface, x=(0.3, 9), y=(-3, 3 + n))] for n in range(8)]
        return np.mean([run(rolling(world, 1.2, step_s=step_s), 0.8)[-1, 0] for world in worlds])

    for surface in ("grass", "blocks"):
        assert mean_coast_m(surface, STEP_S) == pytest.approx(mean_coast_m(surface, 0.001), 0.02)


def test_a_bend_needs_no_yaw_torque_and_keeps_the_loads_steady():
    vehicle = rolling([], 1.5, balanced(FREE))
    vehicle.data.qvel[5] = 1.0
    vehicle.data.qvel[6:8] += np.array([-0.5, 0.5]) * FILE.wheels.track_m / ROLLING_RADIUS_M
    run(vehicle, 0.1)
    first_rps, loads_n = vehicle.rates_rps[2], []
    for _ in range(200):
        run(vehicle, STEP_S)
        loads_n.append(vehicle.wheel_loads_n)
    assert np.ptp(loads_n, axis=0).max() < 0.3
    # Rolling resistance on the outer wheel, which carries more, is all that slows the turn.
    drag_nm = 0.01 * np.diff(np.mean(loads_n, axis=0))[0] * FILE.wheels.track_m / 2
    spin_kgm2 = (ROLLING_MASS_KG - FILE.mass_kg) * (FILE.wheels.track_m / 2) ** 2
    slowing_rps2 = (first_rps - vehicle.rates_rps[2]) / 0.5
    assert slowing_rps2 * (FILE.inertia_kgm2[2] + spin_kgm2) == pytest.approx(drag_nm, abs=0.001)


@pytest.mark.parametrize("aside_m", [0.0, 0.0005, 0.002])
def test_a_wheel_dropped_along_a_seam_does_not_wedge(aside_m):
    edge = Patch(surface="flat", x=(-3, 3), y=(FILE.wheels.track_m / 2, 1))
    vehicle = Vehicle(nominal(FREE), Terrain([edge]), STEP_S)
    vehicle.place((0, aside_m, RADIUS_M + 0.01), LEVEL, (1, 0, -1.3))
    assert run(vehicle, 0.8)[-1, 3] > 0.86
    assert vehicle.hub_m(0)[2] == pytest.approx(RADIUS_M, abs=0.0002)


def test_rotors_lag_by_their_time_constant():
    vehicle = rolling([], 0.0)
    run(vehicle, FILE.rotors.time_constant_s, lift=1.0)
    assert sum(vehicle.thrusts_n) == pytest.approx(FILE.weight_n * (1 - 1 / math.e))


@pytest.mark.parametrize(("speed_mps", "crash"), [(1.4, ""), (1.6, "touched down at")])
def test_a_hard_touchdown_is_a_crash(speed_mps, crash):
    vehicle = Vehicle(nominal(), Terrain([]), STEP_S)
    vehicle.place((0, 0, RADIUS_M + speed_mps**2 / (2 * G)), LEVEL, (2.0, 0, 0))
    run(vehicle, 0.5)
    assert vehicle.crash.startswith(crash) and bool(vehicle.crash) == bool(crash)


@pytest.mark.parametrize(("roll_deg", "crashed"), [(58, False), (62, True)])
def test_too_much_roll_is_a_crash(roll_deg, crashed):
    vehicle, half_rad = Vehicle(nominal(), Terrain([]), STEP_S), math.radians(roll_deg) / 2
    vehicle.place((0, 0, 2), (math.cos(half_rad), math.sin(half_rad), 0, 0))
    run(vehicle, 0.01)
    assert ("roll" in vehicle.crash) == crashed


@pytest.mark.parametrize("surface", ["flat", "soft"])
@pytest.mark.parametrize(
    ("y", "z"), [((-0.02, 0.02), 0.14), ((0.1, 0.12), 0.3)], ids=["box", "rotor"]
)
def test_a_post_between_the_wheels_is_a_crash(surface, y, z):
    vehicle = rolling([Patch(surface=surface, x=(0.4, 0.5), y=y, z=z)], 0.8)
    run(vehicle, 0.6)
    assert "body or a rotor" in vehicle.crash


def test_unstable_physics_is_reported():
    vehicle = rolling([], 0.0)
    vehicle.data.qvel[3] = 1e6
    run(vehicle, STEP_S)
    assert vehicle.crash == "the simulation diverged"
