"""The MuJoCo model: the vehicle, and the ground around it."""

import math

import mujoco
import numpy as np

from tabv.onboard.airframe import GRAVITY_MPS2, Airframe, Wheels
from tabv.sim.build import Build
from tabv.sim.conditions import SURFACES, Surface
from tabv.sim.polygons import Point
from tabv.sim.scenery import add_scenery
from tabv.sim.terrain import Terrain

# Front right, rear left, front left, rear right: the signs of x, of y and of the torque about z.
_ROTORS = ((1, -1, -1), (-1, 1, -1), (1, 1, 1), (-1, -1, 1))
_SIDES = {"left": 1, "right": -1}
_BITS = {"body": 1, "left": 2, "right": 4}

# Soft ground is a sprung pad under each wheel. A soft contact would sink by an amount that
# depends on how many contact points there are, and would let the wheel drift sideways.
_PAD_MASS_SHARE = 0.04
_PAD_DAMPING_RATIO = 0.5


def reach_m(airframe: Airframe) -> float:
    """No part of the vehicle is farther than this from the axle's middle."""
    wheels, rotors = airframe.wheels, airframe.rotors
    return max(
        math.hypot((wheels.track_m + wheels.width_m) / 2, wheels.radius_m),
        math.hypot(rotors.offset_m, rotors.offset_m, rotors.height_m) + rotors.radius_m,
        math.hypot(*airframe.body_size_m) / 2,
    )


def rolling_radius_m(wheels: Wheels) -> float:
    """MuJoCo puts a contact halfway across the margin."""
    return wheels.radius_m - _crown_m(wheels) / 2


def _crown_m(wheels: Wheels) -> float:
    return min(0.45 * wheels.width_m, 0.06 * wheels.radius_m)


def compile_model(
    build: Build, terrain: Terrain, center_m: Point, radius_m: float, step_s: float
) -> tuple[mujoco.MjModel, set[Surface]]:
    """The model, and the surfaces in it. Its state and sensors are laid out alike everywhere."""
    spec = mujoco.MjSpec.from_string(_vehicle_xml(build, step_s))
    world, pads = spec.worldbody, {side: spec.body(f"{side}_pad") for side in _SIDES}
    solids = add_scenery(spec, terrain, center_m, radius_m)
    for solid in solids:
        owners = [(world, sum(_BITS.values()))]
        if solid.surface.sink_m:
            owners = [(world, _BITS["body"]), *((pads[side], _BITS[side]) for side in _SIDES)]
        friction = [solid.surface.friction, 0, 0]
        for body, bits in owners:
            body.add_geom(**solid.geom, contype=0, conaffinity=bits, friction=friction, priority=1)
    model = spec.compile()

    # Set afterwards, because moments drawn one by one may break the compiler's triangle rule.
    model.body("body").inertia[:] = np.linalg.eigvalsh(build.without_wheels()[2])
    mujoco.mj_setConst(model, mujoco.MjData(model))
    return model, {solid.surface for solid in solids}


def _vehicle_xml(build: Build, step_s: float) -> str:
    airframe, rotors = build.airframe, build.airframe.rotors
    mass_kg, center_m, inertia = build.without_wheels()
    axes = _text(*np.linalg.eigh(inertia)[1].T[:2].ravel())
    discs = motors = ""
    for n, (x, y, spin) in enumerate(_ROTORS):
        place = _text(x * rotors.offset_m, y * rotors.offset_m, rotors.height_m)
        discs += f"""<site name="rotor{n}" pos="{place}"/>
            <geom type="cylinder" pos="{place}" size="{rotors.radius_m} 0.001"/>"""
        motors += f"""<general site="rotor{n}" dyntype="filterexact" dynprm="{build.motor_lag_s}"
            gear="0 0 1 0 0 {spin * rotors.torque_per_thrust_m}"/>"""
    return f"""
    <mujoco>
      <size memory="4M"/>
      <option timestep="{step_s}" gravity="0 0 {-GRAVITY_MPS2}" cone="elliptic" impratio="10">
        <!-- Implicit damping is hidden from the contact solver, and makes the pads chatter. -->
        <flag eulerdamp="disable" autoreset="disable" island="disable"/>
      </option>
      <default>
        <geom contype="{_BITS["body"]}" conaffinity="0" solref="0.01 1" solimp="0.99 0.99 0.001"/>
      </default>
      <worldbody>
        <body name="body">
          <freejoint/>
          <inertial mass="{mass_kg}" pos="{_text(*center_m)}" xyaxes="{axes}" diaginertia="1 1 1"/>
          <site name="body" size="{2 * reach_m(airframe)}"/>
          <geom type="box" size="{_text(*np.array(airframe.body_size_m) / 2)}"/>
          {discs}
          {"".join(_wheel_xml(airframe, side) for side in _SIDES)}
        </body>
        {"".join(_pad_xml(build, side) for side in _SIDES)}
      </worldbody>
      <actuator>{motors}</actuator>
      <sensor>
        <accelerometer site="body"/>
        <touch site="left"/> <touch site="right"/> <touch site="body"/>
      </sensor>
    </mujoco>"""


def _wheel_xml(airframe: Airframe, side: str) -> str:
    """A thin core, grown by a margin into a disc with a rounded rim.

    It touches at one point, as a tyre does. A cylinder's two edges would scrub in every bend, and
    a bare ellipsoid's sharp rim would wedge between tiles.
    """
    wheels, crown_m = airframe.wheels, _crown_m(airframe.wheels)
    core_m = np.array([wheels.radius_m, wheels.width_m / 2, wheels.radius_m]) - crown_m
    spin = wheels.spin_inertia_kgm2
    return f"""
    <body name="{side}" pos="0 {_SIDES[side] * wheels.track_m / 2} 0">
      <joint axis="0 1 0" damping="{wheels.bearing_damping_nms}"/>
      <inertial mass="{wheels.mass_kg}" pos="0 0 0" diaginertia="{spin / 2} {spin} {spin / 2}"/>
      <site name="{side}" size="{2 * (wheels.radius_m + wheels.width_m)}"/>
      <geom type="ellipsoid" size="{_text(*core_m)}" margin="{crown_m}"
            contype="{_BITS[side]}"/>
    </body>"""


def _pad_xml(build: Build, side: str) -> str:
    mass_kg = _PAD_MASS_SHARE * build.mass_kg
    stiffness = build.mass_kg * GRAVITY_MPS2 / 2 / SURFACES["soft"].sink_m
    damping = 2 * _PAD_DAMPING_RATIO * math.sqrt(stiffness * build.mass_kg / 2)
    return f"""
    <body name="{side}_pad">
      <joint type="slide" axis="0 0 1" stiffness="{stiffness}" damping="{damping}"
             springref="{mass_kg * GRAVITY_MPS2 / stiffness}"/>
      <inertial mass="{mass_kg}" pos="0 0 0" diaginertia="1 1 1"/>
    </body>"""


def _text(*values: float) -> str:
    return " ".join(str(float(value)) for value in values)
