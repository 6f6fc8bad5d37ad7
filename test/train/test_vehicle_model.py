"""The training model, against closed forms."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from tabv import share
from tabv.onboard.airframe import GRAVITY_MPS2, load_airframe
from tabv.train import algebra, rate_loop
from tabv.train.contact import Floor
from tabv.train.vehicle import SUBSTEP_S, Build, Vehicle, axle_motion, substep

AIRFRAME = load_airframe(share.AIRFRAME)
NOMINAL = Build(
    AIRFRAME.mass_kg,
    np.array(AIRFRAME.inertia_kgm2),
    np.array(AIRFRAME.center_of_mass_m),
    AIRFRAME.rotors.time_constant_s,
    np.ones(4),
    0.0,
    np.zeros(3),
    0.5,
)


@jax.jit
def second(height_m, speed_mps, resistance, thrust_n, rates_rps):
    """The axle's motion over one second, under a constant setpoint."""
    floor = Floor(
        jnp.zeros(2),
        jnp.eye(3)[jnp.array([2, 2])],
        *jnp.outer(jnp.array([0.8, resistance, 4000.0]), jnp.ones(2)),
    )
    start = Vehicle(
        jnp.array([0.0, 0.0, height_m]) + NOMINAL.center_of_mass_m,
        jnp.array([speed_mps, 0.0, 0.0]),
        jnp.eye(4)[3],
        jnp.zeros(3),
        jnp.full(2, speed_mps / AIRFRAME.wheels.radius_m),
        jnp.ones(4) * thrust_n / 4,
        rate_loop.at_rest(),
    )

    def step(vehicle, _):
        vehicle = substep(AIRFRAME, NOMINAL, vehicle, floor, thrust_n, rates_rps)
        return vehicle, axle_motion(NOMINAL, vehicle)

    return jax.lax.scan(step, start, length=round(1 / SUBSTEP_S))[1]


@given(st.lists(st.floats(-3, 3), min_size=3, max_size=3))
def test_rotations_agree_with_scipy(angles):
    rotation, step = Rotation.from_rotvec(angles), np.array([0.01, -0.02, 0.015])
    turned = algebra.rotation_matrix(algebra.spin(jnp.array(rotation.as_quat()), step))
    np.testing.assert_allclose(
        turned, (rotation * Rotation.from_rotvec(step)).as_matrix(), atol=1e-5
    )


@pytest.mark.parametrize("lift", [0.0, 0.5])
def test_it_coasts_down_by_its_rolling_resistance(lift):
    motion = second(0.0, 2.0, 0.1, lift * AIRFRAME.weight_n, jnp.zeros(3))
    wheels, speed_mps = AIRFRAME.wheels, motion.velocity_mps[:, 0]
    bearings_n = 2 * wheels.bearing_damping_nms * speed_mps.mean() / wheels.radius_m**2
    pushed_n = lift * AIRFRAME.weight_n * motion.rotation[:, 0, 2].mean()
    drag_n = 0.1 * (1 - lift) * AIRFRAME.weight_n + bearings_n - pushed_n
    assert 2.0 - speed_mps[-1] == pytest.approx(
        drag_n / (AIRFRAME.mass_kg + wheels.mass_kg), rel=0.04
    )


def test_extra_thrust_accelerates_it_upward():
    motion = second(1.0, 0.0, 0.0, 1.2 * AIRFRAME.weight_n, jnp.zeros(3))
    np.testing.assert_allclose(motion.velocity_mps[-1], [0, 0, 0.2 * GRAVITY_MPS2], atol=1e-3)


@pytest.mark.parametrize("axis", range(3))
def test_each_rate_settles_at_its_setpoint(axis):
    wanted = 0.5 * np.eye(3)[axis]
    motion = second(9.0, 0.0, 0.0, AIRFRAME.weight_n, jnp.array(wanted))
    np.testing.assert_allclose(motion.rates_rps[60:].mean(axis=0), wanted, atol=0.03)
