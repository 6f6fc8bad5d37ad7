"""PX4's body-rate controller, with its gyro and torque filters."""

import math
from collections.abc import Sequence

from tabv.onboard.airframe import Px4Tuning
from tabv.sim import mixer

_GYRO_CUTOFF_HZ = 40.0
_DERIVATIVE_CUTOFF_HZ = 20.0
_INTEGRAL_LIMIT = 0.3
_INTEGRAL_FADE_RPS = math.radians(400.0)


class RateLoop:
    def __init__(self, tuning: Px4Tuning, step_s: float) -> None:
        gains = zip(tuning.rate_p, tuning.rate_i, tuning.rate_d, strict=True)
        self._axes = [_Axis(p, i, d, step_s) for p, i, d in gains]
        self._yaw_alpha = _alpha(tuning.yaw_torque_cutoff_hz, step_s)
        self._yaw_torque = 0.0

    def measure(self, gyro_rps: Sequence[float]) -> None:
        """Call once a step, armed or not."""
        for n, axis in enumerate(self._axes):
            axis.measure(gyro_rps[n])

    def control(self, thrust: float, rates_rps: Sequence[float], landed: bool) -> mixer.Motors:
        x, y, z = self._axes
        roll, pitch = x.control(rates_rps[0], landed), y.control(rates_rps[1], landed)
        self._yaw_torque += self._yaw_alpha * (z.control(rates_rps[2], landed) - self._yaw_torque)
        motors = mixer.mix(thrust, roll, pitch, self._yaw_torque)
        given = mixer.torques(motors)
        short = (roll - given[0], pitch - given[1], self._yaw_torque - given[2])
        x.shortfall, y.shortfall, z.shortfall = short if math.hypot(*short) >= 1e-3 else (0, 0, 0)
        return motors

    def reset(self) -> None:
        for axis in self._axes:
            axis.integral = 0.0


class _Axis:
    def __init__(self, p: float, i: float, d: float, step_s: float) -> None:
        self.integral = 0.0
        self.shortfall = 0.0  # the torque that the mixer could not give
        self._p, self._i, self._d, self._step_s = p, i, d, step_s
        self._rate_rps = self._acceleration_rps2 = 0.0
        self._derivative_alpha = _alpha(_DERIVATIVE_CUTOFF_HZ, step_s)
        # A second-order Butterworth filter, by the bilinear transform.
        k = math.tan(math.pi * _GYRO_CUTOFF_HZ * step_s)
        scale = 1 + math.sqrt(2) * k + k * k
        self._filter = (k * k / scale, 2 * (k * k - 1) / scale, 1 - 2 * math.sqrt(2) * k / scale)
        self._memory = (0.0, 0.0)

    def measure(self, gyro_rps: float) -> None:
        (gain, a1, a2), (last, before) = self._filter, self._memory
        now = gyro_rps - a1 * last - a2 * before
        self._memory = (now, last)
        rate_rps = gain * (now + 2 * last + before)
        change_rps2 = (rate_rps - self._rate_rps) / self._step_s
        self._acceleration_rps2 += self._derivative_alpha * (change_rps2 - self._acceleration_rps2)
        self._rate_rps = rate_rps

    def control(self, wanted_rps: float, landed: bool) -> float:
        error = wanted_rps - self._rate_rps
        torque = self._p * error + self.integral - self._d * self._acceleration_rps2
        saturated = abs(self.shortfall) > 1e-7 and self.shortfall * error > 0.0
        if not landed and not saturated:
            fade = max(0.0, 1.0 - (error / _INTEGRAL_FADE_RPS) ** 2)
            integral = self.integral + fade * self._i * error * self._step_s
            self.integral = min(max(integral, -_INTEGRAL_LIMIT), _INTEGRAL_LIMIT)
        return torque


def _alpha(cutoff_hz: float, step_s: float) -> float:
    """The weight of a new sample in a first-order filter. A cutoff of 0 turns it off."""
    return step_s / (step_s + 1 / (math.tau * cutoff_hz)) if cutoff_hz else 1.0
