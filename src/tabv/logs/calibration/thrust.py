"""The hover thrust and the thrust curve, from the thrust setpoint and the accelerometer."""

from typing import Any

import numpy as np
from scipy.optimize import least_squares
from scipy.signal import lfilter

from tabv.logs.calibration.airborne import MIN_FLIGHT_S, STEP_S, Timeline, smooth
from tabv.logs.calibration.estimate import Estimate, Undetermined, jackknife
from tabv.onboard.airframe import GRAVITY_MPS2
from tabv.onboard.errors import InputError

_NEAR_HOVER = 0.2  # of the weight
_ACCELEROMETER_ERROR = 0.01  # of its reading
_WINDOW_S = 2.0
_MIN_WINDOWS = 4
_MIN_SWING = 0.05  # the thrust's standard deviation in a window, over its mean
_MAX_MISFIT = 0.4  # of the lift's own swing
_FACTOR_AND_LAG_BOUNDS = ([-1.0, 0.001], [2.0, 0.5])  # wide, so that a bad fit shows
_CURVE_ERROR = 0.05  # for what the model leaves out: delay, air speed, unequal rotors
_MAX_CURVE_UNCERTAINTY = 0.15


def thrust_of(signal: Any, factor: float) -> Any:
    """PX4's thrust curve: a share of full thrust, from a motor signal between 0 and 1."""
    return factor * signal**2 + (1.0 - factor) * signal


def signal_for(thrust: Any, factor: float) -> Any:
    """The inverse of `thrust_of`, for a thrust above 0."""
    return 2.0 * thrust / (1.0 - factor + np.sqrt((1.0 - factor) ** 2 + 4.0 * factor * thrust))


def hover_thrust(timeline: Timeline) -> Estimate:
    """The thrust setpoint at which the accelerometer reads 1 g."""
    thrust, load = smooth(timeline.thrust), smooth(timeline.lift_mps2) / GRAVITY_MPS2
    near = timeline.flying & (np.abs(load - 1.0) < _NEAR_HOVER)
    if near.sum() * STEP_S < MIN_FLIGHT_S / 2:
        raise InputError("no steady flight in this log: hover for a few seconds")
    hovers = thrust[near] / load[near]
    systematic = _ACCELEROMETER_ERROR * hovers.mean()
    return jackknife(lambda kept: hovers[kept].mean(keepdims=True), len(hovers), systematic)[0]


def thrust_curve(timeline: Timeline, flown_factor: float) -> Estimate | Undetermined:
    """The THR_MDL_FAC that makes thrust linear, from a flight made with `flown_factor`.

    Each short window has a scale of its own, so that a sagging battery does not bend the curve.
    """
    signal = signal_for(np.maximum(timeline.thrust, 1e-3), flown_factor)
    windows = timeline.windows(_WINDOW_S, _WINDOW_S)
    linear, square = smooth(signal), smooth(signal**2)
    windows = windows[np.log(linear[windows]).std(axis=1) > _MIN_SWING]
    if len(windows) < _MIN_WINDOWS:
        return Undetermined("the thrust varied too little; pump the throttle for 20 s")
    lift = _centred(np.log(smooth(timeline.lift_mps2)[windows]))

    def misfit(factor_and_lag: np.ndarray, kept: np.ndarray) -> np.ndarray:
        factor, lag_s = factor_and_lag
        lag = 2.0 * lag_s / STEP_S  # a first-order lag, by the bilinear transform
        thrust = lfilter([1, 1], [1 + lag, 1 - lag], factor * square + (1.0 - factor) * linear)
        return (lift[kept] - _centred(np.log(np.maximum(thrust[windows[kept]], 1e-6)))).ravel()

    def fit(kept: np.ndarray) -> np.ndarray:
        return least_squares(
            misfit, [flown_factor, 0.04], bounds=_FACTOR_AND_LAG_BOUNDS, args=(kept,)
        ).x

    factor, lag = jackknife(fit, len(windows), _CURVE_ERROR)
    left = misfit(np.array([factor.value, lag.value]), np.arange(len(windows)))
    allowed = min(max(factor.value, 0.0), 1.0)
    if left.std() > _MAX_MISFIT * lift.std() or abs(allowed - factor.value) > factor.uncertainty:
        return Undetermined("no thrust curve of PX4's fits the flight; fly in still air")
    if factor.uncertainty > _MAX_CURVE_UNCERTAINTY:
        return Undetermined(f"only {factor}; pump the throttle harder, and for longer")
    return Estimate(allowed, factor.uncertainty)


def _centred(windows: np.ndarray) -> np.ndarray:
    return windows - windows.mean(axis=1, keepdims=True)
