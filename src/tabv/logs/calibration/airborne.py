"""Which parts of a log are free flight. PX4's land detector takes rolling for flying."""

from dataclasses import dataclass

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.ndimage import gaussian_filter1d, minimum_filter1d, uniform_filter1d

from tabv.logs.calibration.ulog import Log, Series
from tabv.onboard.errors import InputError

STEP_S = 0.02
MAX_LOG_S = 2 * 3600.0
MIN_FLIGHT_S = 2.0
_MAX_GAP_S = 0.25
_SMOOTHING_S = 0.1
_USUAL_LAG_S = 0.04  # from the thrust setpoint to the accelerometer
_WINDOW_S = 2.0
_MIN_THRUST = 0.05
_MAX_SIDE_FORCE = 0.2  # of the lift: only drag pushes a flying body sideways
_THRUST_PER_LIFT = (0.85, 1.2)  # of what it is where flight is certain


@dataclass(frozen=True)
class Timeline:
    """One sample every `STEP_S`."""

    times_s: np.ndarray
    thrust: np.ndarray  # PX4's, from 0 to 1
    lift_mps2: np.ndarray  # the accelerometer, along the rotors' axis
    flying: np.ndarray

    def windows(self, length_s: float, every_s: float) -> np.ndarray:
        """The indices of stretches that are flight throughout, one stretch a row."""
        length, every = round(length_s / STEP_S), round(every_s / STEP_S)
        edges = np.flatnonzero(np.diff(self.flying, prepend=False, append=False)).reshape(-1, 2)
        starts = [start for first, end in edges for start in range(first, end - length + 1, every)]
        return np.array(starts, dtype=int)[:, None] + np.arange(length)


def smooth(values: np.ndarray) -> np.ndarray:
    """Without vibration, and with no shift in time."""
    return gaussian_filter1d(values, _SMOOTHING_S / STEP_S, axis=0, mode="nearest")


def find_flight(log: Log) -> Timeline:
    """Raises `InputError` if there is no flight."""
    if min(len(log.thrust.times_s), len(log.force_mps2.times_s)) < 2:
        raise InputError(
            "no flight in this log: it lacks vehicle_thrust_setpoint or sensor_combined"
        )
    # Thrust means something else on the other side of a change of the curve.
    start_s = max(log.thrust.times_s[0], log.changed_s.get("THR_MDL_FAC", 0.0))
    end_s = log.thrust.times_s[-1]
    if end_s - start_s > MAX_LOG_S:
        raise InputError(f"the log is longer than the limit of {MAX_LOG_S / 3600:g} hours")
    times_s = start_s + np.arange(0.0, max(end_s - start_s, STEP_S), STEP_S)
    thrust = np.clip(-_step_means(log.thrust, times_s)[:, 0], 0.0, 1.0)
    force_mps2 = _step_means(log.force_mps2, times_s)

    late_thrust = smooth(np.interp(times_s - _USUAL_LAG_S, times_s, thrust))
    forward_mps2, right_mps2, down_mps2 = smooth(force_mps2).T
    possible = (
        (late_thrust > _MIN_THRUST)
        & (np.hypot(forward_mps2, right_mps2) < _MAX_SIDE_FORCE * -down_mps2)
        & log.thrust.covers(times_s, _MAX_GAP_S)
        & log.force_mps2.covers(times_s, _MAX_GAP_S)
        & ~_said_landed(log.on_ground, times_s)
    )
    if not possible.any():
        raise InputError("no flight in this log: the vehicle never left the ground")
    flying = _carried_by_rotors(late_thrust, -down_mps2, possible)
    if flying.sum() * STEP_S < MIN_FLIGHT_S:
        raise InputError(
            f"no flight in this log: there are not {MIN_FLIGHT_S:g} s in which the rotors clearly "
            "carry the vehicle; rolling does not count, so fly for 10 s, climbing and sinking"
        )
    return Timeline(times_s, thrust, -force_mps2[:, 2], flying)


def _carried_by_rotors(
    thrust: np.ndarray, lift_mps2: np.ndarray, possible: np.ndarray
) -> np.ndarray:
    """In the air the accelerometer follows the thrust. On a floor it does not.

    Where the thrust is too steady to tell, it is flight if it takes as much thrust for its lift.
    """
    x, y = np.log(np.maximum(thrust, _MIN_THRUST)), np.log(np.maximum(lift_mps2, 1.0))
    xx, xy, yy = (_mean(a * b) - _mean(a) * _mean(b) for a, b in ((x, x), (x, y), (y, y)))
    follows = (xx > 0.01**2) & (xy > 0.5 * xx) & (xy**2 > 0.7 * xx * yy)
    ignores = (xx > 0.04**2) & (xy < 0.3 * xx)
    certain = _throughout(possible & follows, _WINDOW_S / 2)
    if not certain.any():
        return certain
    ratio = np.exp(_mean(x - y) - np.median((x - y)[certain]))
    alike = (_THRUST_PER_LIFT[0] < ratio) & (ratio < _THRUST_PER_LIFT[1])
    return _throughout(possible & alike & ~ignores, _WINDOW_S / 2)


def _mean(values: np.ndarray) -> np.ndarray:
    return uniform_filter1d(values, round(_WINDOW_S / STEP_S))


def _throughout(mask: np.ndarray, span_s: float) -> np.ndarray:
    return minimum_filter1d(mask, round(span_s / STEP_S), mode="constant")


def _step_means(series: Series, times_s: np.ndarray) -> np.ndarray:
    """The mean over each step, so that vibration does not alias."""
    sums = cumulative_trapezoid(series.values, series.times_s, axis=0, initial=0.0)
    edges_s = np.append(times_s, times_s[-1] + STEP_S) - STEP_S / 2
    at_edges = np.column_stack([np.interp(edges_s, series.times_s, column) for column in sums.T])
    return np.diff(at_edges, axis=0) / STEP_S


def _said_landed(flags: Series, times_s: np.ndarray) -> np.ndarray:
    held = np.append(False, flags.values.any(axis=1))
    return held[np.searchsorted(flags.times_s, times_s, side="right")]
