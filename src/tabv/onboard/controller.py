"""One run, from waiting for inputs to disarming. Drivers feed it, and tick it at 200 Hz."""

import math
from dataclasses import replace

import numpy as np

from tabv.onboard.actuation import Actuation
from tabv.onboard.airframe import Airframe
from tabv.onboard.estimator import Estimator
from tabv.onboard.follow import Follow, rest_needed_s
from tabv.onboard.inputs import Inputs
from tabv.onboard.limits import Limits
from tabv.onboard.plain_brake import plain_brake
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

ARMING_TIMEOUT_S = 5.0
BAD_COMMANDS_S = 0.1  # how long the last good command stands in for bad ones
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
        self._follow = Follow(self._supervisor, self._support, self._limits)
        self._stop: Stop | None = None
        self._rates_rps = np.zeros(3)
        self._unusable_s = 0.0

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

    def _raise(self, event: Event, fault: str = "") -> None:
        self._supervisor.handle(event, self._inputs.now_s, fault)

    def _estimate(self, step_s: float) -> State | None:
        estimator, now_s = self._inputs.estimator, self._inputs.now_s
        if self._inputs.imu_missing:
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
            self.blocker = "no odometry" if inputs.estimator.imu.samples else "no IMU"
        elif problem := inputs.problem():
            self.blocker = problem
        elif inputs.imu_missing:
            self.blocker = "the IMU is late"
        elif inputs.px4.armed and not (inputs.px4.offboard and self._phase is Phase.READY):
            self.blocker = "PX4 is already armed"
        elif inputs.estimator.frame.rest_s < rest_needed_s(inputs.preview):
            self.blocker = "the vehicle must stand still for a few seconds"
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
            timed_out = self._inputs.now_s - self._supervisor.since_s > ARMING_TIMEOUT_S
            refused = "PX4 did not arm in Offboard" if timed_out else ""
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
            self.mode = self._follow.update(state, inputs, self.mode, step_s)
        if self._phase is Phase.LANDED and support.falling and inputs.px4.armed:
            self._raise(Event.FALLING, "the vehicle fell after landing")
        if self._phase is Phase.STOPPING:
            inputs.estimator.on_level_floor = False
            self._stop = self._stop or Stop(self._airframe, state, self.mode, inputs.beam, support)
            self._stop.update(state)
            self.mode, preview = self._stop.mode, self._stop.preview
            if self._stop.down:
                self._raise(Event.DOWN)
        if self._phase is Phase.LANDED:
            actuation.idle()
        else:
            self._command(state, preview, step_s)

    def _command(self, state: State, preview: Preview, step_s: float) -> None:
        thrust_n, rates_rps = self._tracker.command(state, preview, self.mode)
        usable = math.isfinite(thrust_n + sum(rates_rps.tolist()))
        self._unusable_s = 0.0 if usable else self._unusable_s + step_s
        failed = self._unusable_s > BAD_COMMANDS_S
        if failed:
            self._raise(Event.FAULT, "the tracker's commands are not finite")
        weight_n = self._airframe.weight_n
        if self.mode is Mode.GROUND and (failed or self._inputs.imu_missing):
            thrust_n, rates_rps = plain_brake(state, weight_n)
        elif not usable:
            if failed:
                self._raise(Event.RELEASED)  # to PX4's own landing
            return
        elif self.mode is Mode.GROUND and self._phase is not Phase.RUNNING:
            thrust_n = min(thrust_n, STAY_DOWN * weight_n)
        self._actuation.command(thrust_n, rates_rps, self._support.thrust_scale)
