"""The baselines' parameters, as config/baselines/ holds them.

Gains give accelerations and rates, and thrusts are fractions of the weight, so the airframe
scales them. Each field's bounds are also the range that `tabv tune` searches.
"""

from pathlib import Path
from typing import Any

from pydantic import Field

from tabv import share
from tabv.onboard.documents import Document


def parameter_file(name: str) -> Path:
    return share.CONFIG / "baselines" / f"{name}.yaml"


def _within(low: float, high: float) -> Any:
    return Field(ge=low, le=high)


class SteeringGains(Document):
    yaw_rate_p: float = _within(0.02, 4.0)  # added to PX4's own rate feedback
    roll_steering: float = _within(0.05, 12.0)  # steers with roll torque while pitched
    roll_yield: float = _within(0.1, 1.0)  # the share of the floor's roll that is not resisted
    roll_unwind: float = _within(0.1, 10.0)  # 1/s


class PidGround(SteeringGains):
    position_p: float = _within(0.3, 8.0)  # 1/s
    velocity_p: float = _within(1.0, 15.0)  # 1/s
    velocity_i: float = _within(0.2, 20.0)  # 1/s^2
    cross_track_p: float = _within(0.3, 10.0)  # rad/m
    heading_p: float = _within(1.0, 15.0)  # 1/s
    heading_i: float = _within(0.05, 15.0)  # 1/s^2
    pitch_p: float = _within(3.0, 20.0)  # 1/s
    max_pitch_rad: float = _within(0.3, 0.9)
    cruise_pitch_rad: float = _within(0.15, 0.9)  # thrust rises so as not to pitch further
    min_thrust: float = _within(0.1, 0.6)
    planned_turn_thrust: float = _within(0.5, 3.0)  # times the least that the path's turns need
    turn_thrust: float = _within(0.02, 3.0)  # added per rad/s of missing yaw rate
    thrust_decay_s: float = _within(0.05, 3.0)
    lead_s: float = _within(0.02, 0.4)  # how far ahead the planned acceleration is read
    turn_lead_s: float = _within(0.02, 0.4)  # and the planned yaw rate


class PidAir(Document):
    position_p: float = _within(0.5, 6.0)
    velocity_p: float = _within(1.5, 10.0)
    velocity_i: float = _within(0.2, 12.0)
    height_p: float = _within(0.5, 8.0)
    climb_p: float = _within(2.0, 16.0)
    climb_i: float = _within(0.5, 30.0)
    tilt_p: float = _within(4.0, 18.0)
    heading_p: float = _within(1.0, 8.0)
    lead_s: float = _within(0.02, 0.3)


class PidParameters(Document):
    ground: PidGround
    air: PidAir


class NmpcWeights(Document):
    """Residuals are weighed against one metre of horizontal position error."""

    velocity: float = _within(0.02, 1.5)
    heading: float = _within(0.02, 2.0)
    thrust: float = _within(0.02, 2.0)  # from hover in the air; from min_thrust on the ground
    tilt_rate: float = _within(0.004, 0.3)
    yaw_rate: float = _within(0.004, 0.3)
    terminal: float = _within(1.0, 6.0)  # multiplies the last step's weights
    force_observer_hz: float = _within(0.05, 3.0)


class NmpcGround(NmpcWeights, SteeringGains):
    pitch: float = _within(0.005, 0.5)
    max_pitch_rad: float = _within(0.3, 0.9)
    min_thrust: float = _within(0.1, 0.6)
    yaw_observer_hz: float = _within(0.02, 3.0)
    yaw_authority: float = _within(0.15, 2.0)  # the share of the rotors' drag torque planned on


class NmpcAir(NmpcWeights):
    height: float = _within(0.5, 6.0)


class NmpcParameters(Document):
    ground: NmpcGround
    air: NmpcAir


class RuleParameters(Document):
    lost_m: float = _within(0.02, 0.07)  # more clearance than this: the floor has gone
    back_m: float = _within(0.01, 0.06)  # less: it is back
    dropout_s: float = _within(0.04, 0.2)  # shorter runs of invalid returns are skipped
    lead_s: float = _within(0.01, 0.3)  # how far ahead the reference is read
    rise_m: float = _within(0.005, 0.06)  # a climb this far above the floor is a take-off
    settled_mps: float = _within(0.05, 0.6)  # vertical speed that still counts as touching down
    ground_confirm_s: float = _within(0.04, 0.3)
