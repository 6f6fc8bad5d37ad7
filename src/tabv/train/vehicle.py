"""The differentiable vehicle: one rigid body, two free wheels and four lagged rotors."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from tabv.onboard.airframe import GRAVITY_MPS2, Airframe
from tabv.onboard.observation import Motion, Tensor
from tabv.train import rate_loop
from tabv.train.algebra import cross, dot, rotate, rotation_matrix, spin
from tabv.train.contact import Floor, wheel_contact

SUBSTEP_S = 0.005
SIDES: Tensor = np.array([1.0, -1.0], np.float32)  # the left wheel, then the right


class Build(NamedTuple):
    """What is randomised about one vehicle, and hidden from the policies."""

    mass_kg: Array
    inertia_kgm2: Array
    center_of_mass_m: Array
    motor_lag_s: Array
    rotor_gains: Array
    drag_per_s: Array
    push_mps2: Array  # a steady outside force per mass, in the world frame
    delay_share: Array  # 0 to 1: the setpoint arrives one to three substeps late


class Vehicle(NamedTuple):
    position_m: Array  # of the centre of mass
    velocity_mps: Array
    quaternion_xyzw: Array
    rates_rps: Array
    wheel_rates_rps: Array
    thrusts_n: Array
    loop: rate_loop.RateLoop


def draw_build(airframe: Airframe, key: Array) -> Build:
    u = jax.random.uniform(key, (18,), minval=-1.0, maxval=1.0)
    return Build(
        mass_kg=airframe.mass_kg * (1.0 + 0.13 * u[0]),
        inertia_kgm2=jnp.array(airframe.inertia_kgm2) * (1.0 + 0.2 * u[1:4]),
        center_of_mass_m=jnp.array(airframe.center_of_mass_m) + 0.002 * u[4:7],
        motor_lag_s=airframe.rotors.time_constant_s * (1.0 + 0.35 * u[7]),
        rotor_gains=1.0 + 0.03 * u[8:12],
        drag_per_s=0.2 * u[12] ** 2,
        push_mps2=0.3 * u[13:16] * u[16] ** 2,
        delay_share=0.5 + 0.5 * u[17],
    )


def axle_motion(build: Build, vehicle: Vehicle) -> Motion:
    rotation = rotation_matrix(vehicle.quaternion_xyzw)
    arm_m = -build.center_of_mass_m
    return Motion(
        vehicle.position_m + rotate(rotation, arm_m),
        vehicle.velocity_mps + rotate(rotation, cross(vehicle.rates_rps, arm_m)),
        rotation,
        vehicle.rates_rps,
    )


def substep(
    airframe: Airframe, build: Build, vehicle: Vehicle, floor: Floor, thrust_n: Array, rates: Array
) -> Vehicle:
    """Advance by SUBSTEP_S under a thrust and rate setpoint; `floor` has a row for each wheel."""
    loop, throttles = rate_loop.update(
        airframe.px4,
        vehicle.loop,
        vehicle.rates_rps,
        rates,
        thrust_n / airframe.max_thrust_n,
        SUBSTEP_S,
    )
    wanted_n = throttles * build.rotor_gains * airframe.rotors.max_thrust_n
    thrusts_n = wanted_n + (vehicle.thrusts_n - wanted_n) * jnp.exp(-SUBSTEP_S / build.motor_lag_s)
    force_n, torque_nm = _rotor_wrench(airframe, 0.5 * (thrusts_n + vehicle.thrusts_n))

    axle = axle_motion(build, vehicle)
    contact = jax.vmap(wheel_contact, (None, None, 0, 0, 0, None))
    forces_n, torques_nm, wheel_rates_rps = contact(
        airframe, axle, SIDES, vehicle.wheel_rates_rps, floor, SUBSTEP_S
    )
    force_n += forces_n[0] + forces_n[1]
    torque_nm += torques_nm[0] + torques_nm[1] - cross(build.center_of_mass_m, force_n)

    wheel_momentum = airframe.wheels.spin_inertia_kgm2 * (wheel_rates_rps[0] + wheel_rates_rps[1])
    momentum = build.inertia_kgm2 * vehicle.rates_rps + wheel_momentum * jnp.array([0.0, 1.0, 0.0])
    torque_nm -= cross(vehicle.rates_rps, momentum)
    rates_rps = vehicle.rates_rps + SUBSTEP_S * torque_nm / build.inertia_kgm2
    velocity_mps = vehicle.velocity_mps + SUBSTEP_S * (
        rotate(axle.rotation, force_n) / build.mass_kg
        + build.push_mps2
        - build.drag_per_s * vehicle.velocity_mps
        - jnp.array([0.0, 0.0, GRAVITY_MPS2])
    )
    return Vehicle(
        vehicle.position_m + SUBSTEP_S * velocity_mps,
        velocity_mps,
        spin(vehicle.quaternion_xyzw, SUBSTEP_S * rates_rps),
        rates_rps,
        wheel_rates_rps,
        thrusts_n,
        loop,
    )


def _rotor_wrench(airframe: Airframe, thrusts_n: Array) -> tuple[Array, Array]:
    """Body-frame force, and torque about the middle of the axle."""
    rotors = airframe.rotors
    levers_m = (rotors.offset_m, rotors.offset_m, rotors.torque_per_thrust_m)
    torque_nm = [
        lever_m * dot(signs, thrusts_n)
        for lever_m, signs in zip(levers_m, rate_loop.ROTOR_SIGNS, strict=True)
    ]
    return dot(np.ones(4), thrusts_n) * jnp.array([0.0, 0.0, 1.0]), jnp.stack(torque_nm)
