"""The lag and the delay with which roll and pitch answer the rate loop's torque command.

The model is: angular acceleration = gain * exp(-delay * s) / (lag * s + 1) * command. The loop
feeds gusts and gyro noise back into the command, which would bias a direct fit. So both sides are
first correlated with the rate setpoint.
"""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import least_squares

from tabv.logs.calibration.airborne import Timeline
from tabv.logs.calibration.estimate import Estimate, Undetermined, jackknife
from tabv.logs.calibration.ulog import Log, Series

_WINDOW_S = 3.0
_STEP_S = 0.005
_OFFSETS_S = np.arange(round(_WINDOW_S / _STEP_S)) * _STEP_S
_FREQUENCIES_HZ = np.fft.rfftfreq(len(_OFFSETS_S), _STEP_S)
_BAND = (_FREQUENCIES_HZ > 0.9) & (_FREQUENCIES_HZ < 10.1)
_MAX_GAP_S = 0.045  # PX4 logs the setpoints every 20 ms by default
_MIN_WINDOWS = 6
_MIN_SETPOINT_RPS = 0.1  # RMS
_MIN_COHERENCE = 0.6
_MIN_FREQUENCIES = 8
_MAX_MISFIT = 0.2
_TIMING_ERROR_S = 0.003
_MAX_UNCERTAINTY_S = 0.01

Result = tuple[Estimate, Estimate] | tuple[Undetermined, Undetermined]


def lag_and_delay(log: Log, timeline: Timeline) -> Result:
    signals = (log.wanted_rates_rps, log.torques, log.rates_rps)
    if any(len(signal.times_s) < 2 for signal in signals):
        return _neither("the log lacks vehicle_torque_setpoint, the rate setpoint or the gyro")
    times_s = timeline.times_s[timeline.windows(_WINDOW_S, _WINDOW_S / 2)[:, :1]] + _OFFSETS_S
    for signal in signals:
        times_s = times_s[signal.covers(times_s, _MAX_GAP_S).all(axis=1)]
    wanted = CubicSpline(*log.wanted_rates_rps)(times_s)
    times_s = times_s[wanted.std(axis=1).max(axis=1) > _MIN_SETPOINT_RPS]
    if len(times_s) < _MIN_WINDOWS:
        return _neither("too little rolling and pitching in the air; rock the vehicle for 20 s")

    setpoint, command = _spectra(log.wanted_rates_rps, times_s), _spectra(log.torques, times_s)
    acceleration = _spectra(log.rates_rps, times_s, derivative=1)
    laplace = np.broadcast_to(2j * np.pi * _FREQUENCIES_HZ[_BAND, None], command.shape[1:])
    # Scaled so that the mean of `answered` is the square root of the coherence.
    answered = setpoint.conj() * acceleration / (_rms(setpoint) * _rms(acceleration))
    asked = setpoint.conj() * command / (_rms(setpoint) * _rms(acceleration))
    coherent = np.abs(answered.mean(axis=0)) ** 2 > _MIN_COHERENCE
    if coherent.sum() < _MIN_FREQUENCIES:
        return _neither("the rates hardly follow their setpoints; rock the vehicle more sharply")
    answered, asked, laplace = answered[:, coherent], asked[:, coherent], laplace[coherent]
    axes = np.nonzero(coherent)[1]

    def misfit(lag_and_delay_s: np.ndarray, seen: np.ndarray, given: np.ndarray) -> np.ndarray:
        lag_s, delay_s = lag_and_delay_s
        shape = given * np.exp(-delay_s * laplace) / (lag_s * laplace + 1.0)
        overlaps = np.bincount(axes, (shape.conj() * seen).real)[axes]
        gains = np.maximum(overlaps, 0.0) / (np.bincount(axes, np.abs(shape) ** 2)[axes] + 1e-30)
        return (seen - gains * shape).view(float)

    def fit(kept: np.ndarray) -> np.ndarray:
        means = answered[kept].mean(axis=0), asked[kept].mean(axis=0)
        return least_squares(misfit, [0.03, 0.01], x_scale=0.01, args=means).x

    lag, delay = jackknife(fit, len(times_s), _TIMING_ERROR_S)
    seen = answered.mean(axis=0)
    left = misfit(np.array([lag.value, delay.value]), seen, asked.mean(axis=0))
    physical = lag.value > lag.uncertainty and delay.value > -delay.uncertainty
    if np.linalg.norm(left) > _MAX_MISFIT * np.linalg.norm(seen) or not physical:
        return _neither("no lag and delay fit the flight; rock the vehicle in still air")
    if max(lag.uncertainty, delay.uncertainty) > _MAX_UNCERTAINTY_S:
        return _neither(f"lag {lag} s, delay {delay} s is too vague; rock more sharply")
    return lag, Estimate(max(delay.value, 0.0), delay.uncertainty)


def _spectra(signal: Series, times_s: np.ndarray, derivative: int = 0) -> np.ndarray:
    """By window, frequency and axis."""
    samples = CubicSpline(*signal)(times_s, derivative)
    samples -= samples.mean(axis=1, keepdims=True)
    return np.fft.rfft(samples * np.hanning(len(_OFFSETS_S))[:, None], axis=1)[:, _BAND]


def _rms(spectra: np.ndarray) -> np.ndarray:
    return np.sqrt((np.abs(spectra) ** 2).mean(axis=0)) + 1e-12


def _neither(reason: str) -> Result:
    return Undetermined(reason), Undetermined(reason)
