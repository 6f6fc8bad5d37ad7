"""A rule-based mode selector: thresholds on the ToF's clearance and on the reference's intent."""

import math

import numpy as np

from tabv.baselines.parameters import RuleParameters, parameter_file
from tabv.onboard.airframe import Airframe
from tabv.onboard.documents import read_document
from tabv.onboard.signals import SELECTOR_PERIOD_S, Decision, Mode, Preview, State, Tof

_AIR_CONFIRM_FRAMES = 2  # as the paper's rule and the learned selector
_BASELINE_FRAMES = 25
_MAX_BIAS_M = 0.015  # a standing vehicle that reads further off than this is on an uneven floor
_CLIMB_MPS = 0.02
_AIRBORNE_M = 0.06  # a reference this far above the floor is meant to be flown


class RuleSelector:
    """The paper's rule, completed: it allows for tilt, skips dropouts, takes off and lands."""

    def __init__(self, airframe: Airframe, parameters: RuleParameters | None = None) -> None:
        self._rule = parameters or read_document(parameter_file("rule"), RuleParameters)
        self._airframe = airframe
        self._mount_m = np.array(airframe.tof.position_m)
        self._lead_s = np.array([self._rule.lead_s])
        self._mode = Mode.GROUND
        self._frames = 0  # in a row that voted for the other mode
        self._valid: Tof | None = None
        self._standing_m: list[float] = []
        self._bias_m = 0.0

    def on_tof(self, tof: Tof) -> None:
        low_m, high_m = self._airframe.tof.range_m
        if low_m <= tof.range_m < high_m:  # some drivers report no return as the maximum
            self._valid = tof

    def tick(self, now_s: float, state: State, preview: Preview) -> Decision:
        clearance_m = self._clearance_m(now_s, state)
        if len(self._standing_m) < _BASELINE_FRAMES and clearance_m < math.inf:
            self._standing_m.append(clearance_m)
            mean_m = sum(self._standing_m) / len(self._standing_m)
            self._bias_m = mean_m if abs(mean_m) < _MAX_BIAS_M else 0.0
        clearance_m -= self._bias_m

        _, _, reference_z_m, _, _, climb_mps, _ = preview.at(now_s + self._lead_s)[0].tolist()
        above_floor_m = reference_z_m - state.position_m[2] + clearance_m
        if self._mode == Mode.GROUND:
            taking_off = climb_mps > _CLIMB_MPS and self._rule.rise_m < above_floor_m < math.inf
            vote = taking_off or self._support_lost(clearance_m)
            frames_needed = _AIR_CONFIRM_FRAMES
        else:
            vote = (
                clearance_m < self._rule.back_m
                and climb_mps <= _CLIMB_MPS
                and above_floor_m < _AIRBORNE_M
                and abs(state.velocity_mps[2]) < self._rule.settled_mps
            )
            frames_needed = round(self._rule.ground_confirm_s / SELECTOR_PERIOD_S)
        self._frames = self._frames + 1 if vote else 0
        if self._frames >= frames_needed:
            self._mode = Mode(1 - self._mode)
            self._frames = 0
        return Decision(now_s, self._mode, float(self._mode))

    def _support_lost(self, clearance_m: float) -> bool:
        """A sensor that has never given a range says nothing about the floor."""
        return self._valid is not None and clearance_m > self._rule.lost_m

    def _clearance_m(self, now_s: float, state: State) -> float:
        """The wheels' height above the spot that the beam hits; infinite after a long dropout."""
        if self._valid is None or now_s - self._valid.time_s > self._rule.dropout_s:
            return math.inf
        up_in_body = state.rotation[2]
        axle_m = self._valid.range_m * up_in_body[2] - up_in_body @ self._mount_m
        return float(axle_m) - self._airframe.wheels.radius_m
