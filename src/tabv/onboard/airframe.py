"""The vehicle's parameters. Body frame: x forward, y left, z up, origin at the axle's middle."""

from pathlib import Path

from pydantic import Field, NonNegativeFloat, PositiveFloat

from tabv.onboard.documents import Document, read_document

GRAVITY_MPS2 = 9.81

Triple = tuple[float, float, float]
PositiveTriple = tuple[PositiveFloat, PositiveFloat, PositiveFloat]
Gains = tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat]


class Wheels(Document):
    radius_m: PositiveFloat
    track_m: PositiveFloat
    width_m: PositiveFloat
    mass_kg: PositiveFloat
    bearing_damping_nms: NonNegativeFloat

    @property
    def spin_inertia_kgm2(self) -> float:
        """One wheel about its axle, taken as a uniform disc."""
        return 0.5 * self.mass_kg * self.radius_m**2


class Rotors(Document):
    offset_m: PositiveFloat
    height_m: float
    radius_m: PositiveFloat
    max_thrust_n: PositiveFloat
    torque_per_thrust_m: PositiveFloat
    time_constant_s: PositiveFloat


class TofMount(Document):
    position_m: Triple
    range_m: tuple[NonNegativeFloat, PositiveFloat]


class LidarMount(Document):
    position_m: Triple
    roll_pitch_yaw_deg: Triple


class Px4Tuning(Document):
    rate_p: PositiveTriple
    rate_i: Gains
    rate_d: Gains
    yaw_torque_cutoff_hz: NonNegativeFloat
    thrust_model_factor: float = Field(ge=0.0, le=1.0)


class Airframe(Document):
    name: str
    mass_kg: PositiveFloat
    inertia_kgm2: PositiveTriple
    center_of_mass_m: Triple
    body_size_m: PositiveTriple
    wheels: Wheels
    rotors: Rotors
    tof: TofMount
    lidar: LidarMount
    px4: Px4Tuning

    @property
    def weight_n(self) -> float:
        return self.mass_kg * GRAVITY_MPS2

    @property
    def max_thrust_n(self) -> float:
        """All four rotors together."""
        return 4.0 * self.rotors.max_thrust_n

    @property
    def ride_range_m(self) -> float:
        """What the ToF reads when the vehicle stands level on a flat floor."""
        return self.wheels.radius_m + self.tof.position_m[2]


def load_airframe(path: Path) -> Airframe:
    return read_document(path, Airframe)
