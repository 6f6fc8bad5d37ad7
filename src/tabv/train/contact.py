"""One thin, free wheel on a spring-damper floor."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from tabv.onboard.airframe import Airframe
from tabv.onboard.observation import Motion
from tabv.train.algebra import cross, dot, rotate

MAX_DEPTH_M = 0.03
CREEP_MPS = 0.03  # rolling resistance builds up over this speed


class Floor(NamedTuple):
    """The plane on which a wheel's centre would rest, here."""

    height_m: Array
    normal: Array
    friction: Array
    resistance: Array
    stiffness_per_s2: Array  # of both wheels together, per unit of the vehicle's mass


def wheel_contact(
    airframe: Airframe, axle: Motion, side: Array, wheel_rate_rps: Array, floor: Floor, dt_s: float
) -> tuple[Array, Array, Array]:
    """Body-frame force, torque about the middle of the axle, and the wheel's next rate."""
    wheels = airframe.wheels
    axis = jnp.array([0.0, 1.0, 0.0])
    hub_m = 0.5 * wheels.track_m * side * axis
    hub_height_m = axle.position_m[2] + axle.rotation[2, 1] * hub_m[1]
    depth_m = jnp.minimum((floor.height_m - hub_height_m) * floor.normal[2], MAX_DEPTH_M)

    normal = rotate(axle.rotation.T, floor.normal)
    upright = jnp.sqrt(normal[0] ** 2 + normal[2] ** 2 + 1e-6)
    ahead = jnp.stack([normal[2], 0.0, -normal[0]]) / upright
    across = cross(normal, ahead)
    velocity = rotate(axle.rotation.T, axle.velocity_mps) + cross(axle.rates_rps, hub_m)
    velocity += wheels.radius_m * dot(axle.rates_rps, ahead) * axis

    # Damping and grip are as firm as one explicit step allows for the body's lightest motion.
    roll_kgm2 = min(airframe.inertia_kgm2[0], airframe.inertia_kgm2[2])
    rocking_kg = min(roll_kgm2 / (0.5 * wheels.track_m) ** 2, airframe.mass_kg)
    sliding_kg = 1.0 / (1.0 / airframe.mass_kg + wheels.radius_m**2 / roll_kgm2)
    spring_n = 0.5 * airframe.mass_kg * floor.stiffness_per_s2 * depth_m
    damper_n = 0.5 * rocking_kg / dt_s * dot(normal, velocity)
    load_n = jnp.maximum(spring_n - damper_n, 0.0) * jnp.clip(depth_m / 5e-4, 0.0, 1.0)

    speed_mps = dot(ahead, velocity)
    rim_kg = wheels.spin_inertia_kgm2 / wheels.radius_m**2
    drive_n = 0.7 * rim_kg / dt_s * (wheels.radius_m * wheel_rate_rps - speed_mps)
    side_n = -0.45 * sliding_kg / dt_s * dot(across, velocity)
    limit_n = floor.friction * load_n
    grip = limit_n / jnp.sqrt(drive_n**2 + side_n**2 + limit_n**2 + 1e-4)
    drag_n = floor.resistance * load_n * speed_mps / jnp.sqrt(speed_mps**2 + CREEP_MPS**2)

    force_n = load_n * normal + grip * side_n * across + (grip * drive_n - drag_n) * ahead
    bearing_nm = wheels.bearing_damping_nms * (wheel_rate_rps - axle.rates_rps[1])
    torque_nm = cross(hub_m, force_n) + wheels.radius_m * force_n[1] * ahead + bearing_nm * axis
    slowing_nm = wheels.radius_m * grip * drive_n + bearing_nm
    return force_n, torque_nm, wheel_rate_rps - dt_s * slowing_nm / wheels.spin_inertia_kgm2
