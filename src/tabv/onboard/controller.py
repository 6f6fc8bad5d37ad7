"""One run, from waiting for inputs to disarming. Drivers feed it, and tick it at 200 Hz."""

import math
from dataclasses import replace

import numpy as np

from tabv.onboard.actuation import Actuation
from tabv.onboard.airframe import Airframe
from tabv.onboard.estimator import IMU_GAP_S, Estimator
from tabv.onboard.floor_anchor import FloorAnchor
from tabv.onboard.frames import heading_rad, wrap_rad
from tabv.onboard.inputs import Inputs
from tabv.onboard.limits import Limits
from tabv.onboard.signals import (
    Decision,
    Imu,
    Mode,
    Odometry,
    Output,
    Phase,
    Preview,
    Px4Status,
    State,
    Tof,
    Tracker,
)
from tabv.onboard.stop import Stop
from tabv.onboard.supervisor import Event, Supervisor
from tabv.onboard.support import Support

REST_S = 5.0  # fifty poses put the mission's heading within 0.03°, which is 15 mm at 30 m
ARMING_TIMEOUT_S = 5.0
ALIGNED_RAD, ALIGNED_RPS, ALIGN_TIMEOUT_S = math.radians(3.0), 0.2, 3.0
MISALIGNED_RAD = math.radians(45.0)  # the run does not start from further off than this
START_LEAD_S = 0.85  # so that every preview holds the start before its reader needs it
SELECTOR_LEAD_S = 0.1  # the selector is obeyed from this long before the start
LATE_DECISION_S = 0.06
CLIMB_M = 0.03  # a reference that rises this far above the vehicle means to take off
HOLD_S = {Mode.GROUND: 0.5, Mode.AIR: 2.0}  # at the trajectory's end
STAY_DOWN = 0.8  # of the weight: the most thrust while turning in place or braking

_UNSTARTED = (Phase.WAITING, Phase.READY)
_FOLLOWING = (Phase.ALIGNING, Phase.RUNNING)


class Controller:
    def __init__(self, airframe: Airframe, tracker: Tracker, limits: Limits | None = None) -> None:
        self.mode = Mode.GROUND  # the one in use, which is not always the selector's
        self.blocker = "the controller has not run yet"  # why it is not ready
        self._airframe, self._tracker, self._limits = airframe, tracker, limits or Limits()
        self._inputs = Inputs(airframe)
        self._supervisor = Supervisor()
        self._actuation = Actuation(airframe)
        self._support = Support(airframe)
        self._anchor = FloorAnchor()
        self._stop: Stop | None = None
        self._rates_rps = np.zeros(3)

    def on_imu(self, imu: Imu) -> None:
        self._inputs.on_imu(imu)

    def on_odometry(self, odometry: Odometry, now_s: float) -> None:
        self._inputs.on_odometry(odometry, now_s)

    def on_tof(self, tof: Tof) -> None:
        self._inputs.on_tof(tof)

    def on_px4(self, status: Px4Status) -> None:
        self._inputs.on_px4(status)

    def on_preview(self, preview: Preview) -> None:
        self._inputs.on_preview(preview)

    def on_decision(self, decision: Decision) -> None:
        self._inputs.on_decision(decision)

    def start(self) -> str:
        """Arm and run the mission. Returns why not, or an empty string."""
        if not self._unstarted:
            return "a run has already been started; restart the controller for another"
        if self._phase is Phase.WAITING:
            return f"not ready: {self.blocker}"
        self._raise(Event.START)
        return ""

    def stop(self) -> str:
        """Brake or land, then disarm. Returns why not, or an empty string."""
        if self._phase in (*_UNSTARTED, Phase.DISARMED):
            return "nothing is running"
        if self._phase in (Phase.ARMING, *_FOLLOWING):
            self._raise(Event.FAULT, "stopped on request")
        return ""

    def tick(self, now_s: float) -> Output:
        step_s = self._inputs.advance(now_s)
        if self._unstarted and self._inputs.jumped_s:
            self._inputs = Inputs(self._airframe)
            step_s = self._inputs.advance(now_s)
        state = self._estimate(step_s)
        if self._unstarted:
            self._get_ready(state)
        self._watch_px4()
        if state is not None and Phase.ALIGNING <= self._phase <= Phase.LANDED and step_s > 0.0:
            self._control(state, step_s)

        inputs = self._inputs
        silent = self._phase in (Phase.WAITING, Phase.DISARMED)
        if state is not None and inputs.jumped_s:
            state = replace(state, time_s=now_s)
        request = self._supervisor.request(inputs.now_s, inputs.px4)
        setpoint = None if silent else self._actuation.setpoint
        return Output(setpoint, request, state, self._supervisor.progress)

    @property
    def _phase(self) -> Phase:
        return self._supervisor.progress.phase

    @property
    def _unstarted(self) -> bool:
        return self._phase in _UNSTARTED and not self._supervisor.progress.fault

    @property
    def _elapsed_s(self) -> float:
        return self._inputs.now_s - self._supervisor.since_s

    def _raise(self, event: Event, fault: str = "") -> None:
        self._supervisor.handle(event, self._inputs.now_s, fault)

    def _estimate(self, step_s: float) -> State | None:
        estimator, now_s = self._inputs.estimator, self._inputs.now_s
        if now_s - estimator.imu_s > IMU_GAP_S:
            thrust_mps2 = self._actuation.thrust_n / self._airframe.mass_kg
            rates_rps = self._actuation.expected_rates_rps(self._rates_rps, step_s)
            estimator.coast(now_s, rates_rps, thrust_mps2 if self.mode is Mode.AIR else None)
        state = estimator.state(now_s)
        if state is not None:
            self._rates_rps = state.rates_rps
            self._inputs.beam.update(state, self.mode)
        return state

    def _get_ready(self, state: State | None) -> None:
        inputs = self._inputs
        if state is None:
            self.blocker = "no odometry" if inputs.estimator.imu_s > -math.inf else "no IMU"
        elif problem := inputs.problem():
            self.blocker = problem
        elif inputs.px4.armed and not (inputs.px4.offboard and self._phase is Phase.READY):
            self.blocker = "PX4 is already armed"
        elif inputs.estimator.frame.rest_s < REST_S:
            self.blocker = f"the vehicle must stand still for {REST_S:g} s"
        else:
            self.blocker = self._limits.breach(state, inputs.preview.samples[0, :3].tolist())
        self._raise(Event.NOT_READY if self.blocker else Event.READY)
        if inputs.estimator.fault:
            inputs.estimator = Estimator(self._airframe)

    def _watch_px4(self) -> None:
        px4, phase = self._inputs.px4, self._phase
        if phase in (Phase.READY, Phase.ARMING) and px4.armed and px4.offboard:
            self._inputs.estimator.frame.fixed = True
            self._raise(Event.ENGAGED)
        elif self._unstarted or phase is Phase.DISARMED:
            return
        elif px4.armed and not px4.offboard:
            self._raise(Event.RELEASED, "PX4 left Offboard: the pilot or a failsafe took over")
        elif phase is Phase.ARMING:
            refused = "PX4 did not arm in Offboard" if self._elapsed_s > ARMING_TIMEOUT_S else ""
            if fault := self._inputs.problem() or refused:
                self._raise(Event.FAULT, fault)
        elif not px4.armed and phase is not Phase.LANDED:
            self._raise(Event.DISARMED, "PX4 disarmed during the run")
        elif not px4.armed and self._supervisor.asked_to_disarm:
            self._raise(Event.DISARMED)

    def _control(self, state: State, step_s: float) -> None:
        inputs, support, actuation = self._inputs, self._support, self._actuation
        support.update(state, self.mode, actuation.thrust_n, inputs.beam.clearance_m, step_s)
        preview = inputs.preview
        if self._phase in _FOLLOWING:
            self._follow(state, step_s)
        if self._phase is Phase.LANDED and support.falling and inputs.px4.armed:
            self._raise(Event.FALLING, "the vehicle fell after landing")
        if self._phase is Phase.STOPPING:
            self._stop = self._stop or Stop(self._airframe, state, self.mode, inputs.beam, support)
            self._stop.update(state)
            self.mode, preview = self._stop.mode, self._stop.preview
            if self._stop.down:
                self._raise(Event.DOWN)
        if self._phase is Phase.LANDED:
            actuation.idle()
            return

        thrust_n, rates_rps = self._tracker.command(state, preview, self.mode)
        if self.mode is Mode.GROUND and self._phase is not Phase.RUNNING:
            thrust_n = min(thrust_n, STAY_DOWN * self._airframe.weight_n)
        actuation.command(thrust_n, rates_rps, support.thrust_scale, step_s)
        if actuation.failed:
            self._raise(Event.FAULT, "the tracker's commands are not finite")
            self._raise(Event.DOWN if self.mode is Mode.GROUND else Event.RELEASED)

    def _follow(self, state: State, step_s: float) -> None:
        """Watch over the mission while the reference is in charge."""
        inputs, now_s = self._inputs, state.time_s
        *reference_m, _, _, _, heading = inputs.preview.at(np.array([now_s]))[0].tolist()
        fell = "the vehicle fell in Ground mode" if self._support.falling else ""
        if fault := inputs.problem() or fell or self._limits.breach(state, reference_m):
            self._raise(Event.FAULT, fault)
            return
        if self._phase is Phase.ALIGNING:
            self._align(state, abs(wrap_rad(heading - heading_rad(state.rotation))))
        start_s = self._supervisor.progress.start_s
        if start_s is not None and now_s >= start_s - SELECTOR_LEAD_S:
            self.mode = self._choose_mode(state)
            shift_m = self._anchor.shift_m(state, reference_m[2], self.mode, step_s)
            inputs.estimator.frame.height_offset_m += shift_m
            if now_s >= inputs.preview.end_s + HOLD_S[self.mode]:
                self._raise(Event.FINISHED)

    def _align(self, state: State, error_rad: float) -> None:
        start_s = self._supervisor.progress.start_s
        if start_s is None:
            aligned = error_rad < ALIGNED_RAD and abs(state.rates_rps[2]) < ALIGNED_RPS
            if aligned or self._elapsed_s > ALIGN_TIMEOUT_S:
                self._supervisor.announce(state.time_s + START_LEAD_S)
        elif state.time_s >= start_s:
            if error_rad > MISALIGNED_RAD:
                self._raise(Event.FAULT, "the vehicle could not turn to face the path")
            self._raise(Event.CLOCK_STARTED)

    def _choose_mode(self, state: State) -> Mode:
        """The selector's choice, but for two cases in which it cannot know."""
        decision, beam = self._inputs.decision, self._inputs.beam
        if self.mode is Mode.GROUND and decision.mode is Mode.AIR and beam.clearance_m is None:
            # A dead ToF looks like a missing floor. Only the plan may launch without one.
            climbs = self._inputs.preview.samples[:, 2].max() > state.position_m[2] + CLIMB_M
            return Mode.AIR if climbs else Mode.GROUND
        if state.time_s - decision.time_s > LATE_DECISION_S and beam.floor_gone:
            return Mode.AIR
        return decision.mode
