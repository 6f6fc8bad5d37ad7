"""One built copy of an airframe: the figures that differ from the file's, drawn for a run."""

from dataclasses import dataclass

import numpy as np

from tabv.onboard.airframe import Airframe
from tabv.onboard.errors import InputError
from tabv.onboard.signals import Array
from tabv.sim.conditions import BENCHMARK, Conditions


@dataclass(frozen=True)
class Build:
    """The whole vehicle, as in the airframe file: wheels included, their spin excluded."""

    airframe: Airframe
    mass_kg: float
    inertia_kgm2: Array  # about the centre of mass
    center_of_mass_m: Array
    motor_lag_s: float

    @classmethod
    def draw(cls, airframe: Airframe, conditions: Conditions, rng: np.random.Generator) -> "Build":
        mass, lag = rng.uniform(-1, 1, 2).tolist()
        inertia, center = rng.uniform(-1, 1, (2, 3))
        return cls(
            airframe,
            airframe.mass_kg * (1 + conditions.mass_spread * mass),
            np.array(airframe.inertia_kgm2) * (1 + conditions.inertia_spread * inertia),
            np.array(airframe.center_of_mass_m) + conditions.center_of_mass_spread_m * center,
            airframe.rotors.time_constant_s * (1 + conditions.motor_lag_spread * lag),
        )

    def without_wheels(self) -> tuple[float, Array, Array]:
        """The body's mass, its centre of mass, and its inertia tensor about that."""
        wheels = self.airframe.wheels
        mass_kg = self.mass_kg - 2 * wheels.mass_kg
        center_m = self.center_of_mass_m * self.mass_kg / mass_kg
        inertia = np.diag(self.inertia_kgm2) - _point(mass_kg, center_m - self.center_of_mass_m)
        for side in (1, -1):
            hub_m = np.array([0.0, side * wheels.track_m / 2, 0.0])
            inertia -= _point(wheels.mass_kg, hub_m - self.center_of_mass_m)
            inertia -= np.diag([0.5, 0.0, 0.5]) * wheels.spin_inertia_kgm2
        return mass_kg, center_m, inertia


def check_buildable(airframe: Airframe) -> None:
    """Refuses an airframe whose lightest draw would leave nothing for the body."""
    lightest = Build(
        airframe,
        airframe.mass_kg * (1 - BENCHMARK.mass_spread),
        np.array(airframe.inertia_kgm2) * (1 - BENCHMARK.inertia_spread),
        np.array(airframe.center_of_mass_m),
        airframe.rotors.time_constant_s,
    )
    if lightest.mass_kg <= 2 * airframe.wheels.mass_kg:
        raise InputError("mass_kg: includes the wheels, which alone weigh about as much")
    if np.linalg.eigvalsh(lightest.without_wheels()[2])[0] <= 0:
        raise InputError("inertia_kgm2: includes the wheels, which alone have about as much")


def _point(mass_kg: float, offset_m: Array) -> Array:
    return mass_kg * (offset_m @ offset_m * np.eye(3) - np.outer(offset_m, offset_m))
