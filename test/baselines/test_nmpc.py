import casadi as ca
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import lsq_linear
from scipy.spatial.transform import Rotation

from tabv import share
from tabv.baselines import nmpc_model as model
from tabv.baselines.actuation import euler
from tabv.baselines.nmpc_solver import STEP_S, STEPS, RealTimeIteration
from tabv.onboard.airframe import GRAVITY_MPS2, load_airframe
from tabv.onboard.signals import State

AIRFRAME = load_airframe(share.AIRFRAME)
quick = settings(derandomize=True, max_examples=25, deadline=None)
triples = st.tuples(*[st.floats(-1.2, 1.2)] * 3)


def attitude(roll, pitch, yaw):
    return Rotation.from_euler("ZXY", [yaw, roll, pitch])


def step(state, command, step_s, contact):
    after = model.step(AIRFRAME, ca.DM(state), ca.DM(command), ca.DM.zeros(4), step_s, contact, 1)
    return np.array(after).ravel()


@quick
@given(triples, triples)
def test_euler_angles_and_rates_match_scipy(angles, rates):
    before, after = attitude(*angles), attitude(*np.add(angles, 1e-6 * np.array(rates)))
    body_rps = (before.inv() * after).as_rotvec() / 1e-6
    found = euler(State(0.0, np.zeros(3), np.zeros(3), before.as_matrix(), body_rps))
    np.testing.assert_allclose(found, [angles, rates], atol=1e-4)


@quick
@given(triples)
def test_in_flight_thrust_acts_along_the_body_axis(angles):
    after = step([0] * 6 + [*angles, 0, 0, 0, 1.3], [1.3, 0, 0, 0], 0.05, contact=False)
    acceleration = GRAVITY_MPS2 * (attitude(*angles).apply([0, 0, 1.3]) - [0, 0, 1])
    np.testing.assert_allclose(after[3:6], 0.05 * acceleration, atol=1e-9)
    np.testing.assert_allclose(after[:3], 0.05**2 / 2 * acceleration, atol=1e-9)


@quick
@given(triples, triples, triples)
def test_in_contact_nothing_slips_sideways_or_leaves_the_floor(velocity, angles, rates):
    after = step([0, 0, 0, *velocity, *angles, *rates, 0.4], [0.5, 1, -1], 0.05, contact=True)
    axle = attitude(*after[6:9]).apply([0, 1, 0])
    assert [after[3:6] @ axle, after[2], after[5], axle[2]] == pytest.approx([0] * 4, abs=1e-9)


def test_yaw_acceleration_is_bounded_by_rotor_drag():
    after = step([0] * 12 + [0.3], [0.3, 0, 100, 0], 0.05, contact=False)
    torque_nm = AIRFRAME.rotors.torque_per_thrust_m * 0.3 * AIRFRAME.weight_n
    expected_rps = 0.05 * torque_nm / AIRFRAME.inertia_kgm2[2]
    assert after[model.YAW_RATE] == pytest.approx(expected_rps, rel=1e-3)


def cart(speed_limit):
    def dynamics(state, command, disturbance, step_s):
        return state + step_s * ca.vertcat(state[1], command + disturbance)

    weights = np.tile([1.0, 0.0], (STEPS, 1))
    return RealTimeIteration(dynamics, 1, weights, [0.05], ([-2.0], [3.0]), {1: speed_limit})


def drive_to_one(solver, speed=0.0):
    wanted = np.tile([1.0, 0.0], (STEPS, 1))
    return solver.iterate(np.array([0.0, speed]), np.zeros(1), wanted, np.zeros((STEPS, 1)))


def test_one_iteration_solves_a_linear_problem_as_bounded_least_squares_does():
    solver = cart(speed_limit=100.0)
    drive_to_one(solver)
    lags = np.subtract.outer(np.arange(STEPS), np.arange(STEPS)).clip(0)
    rows = np.vstack([STEP_S**2 * lags, 0.05 * np.eye(STEPS)])
    best = lsq_linear(rows, np.repeat([1.0, 0.0], STEPS), (-2.0, 3.0), method="bvls").x
    assert best.max() == pytest.approx(3.0)
    np.testing.assert_allclose(solver.plan[:, 0], best, atol=1e-5)


def test_the_plan_keeps_to_a_state_limit():
    solver = cart(speed_limit=0.5)
    drive_to_one(solver)
    assert (STEP_S * solver.plan.cumsum())[3::2].max() == pytest.approx(0.5, abs=1e-5)


def test_an_infeasible_problem_gives_the_calm_command():
    assert drive_to_one(cart(speed_limit=0.5), speed=50.0) == [0.0]
