"""Everything outside the onboard code: the vehicle, PX4 and the sensors, on one clock."""

from collections.abc import Sequence

import numpy as np

from tabv.onboard.airframe import Airframe
from tabv.onboard.mission import Patch
from tabv.onboard.signals import CONTROL_PERIOD_S, Imu, Odometry, Px4Status, Request, Setpoint, Tof
from tabv.sim.build import Build
from tabv.sim.conditions import BENCHMARK, Conditions
from tabv.sim.px4 import Px4
from tabv.sim.sensors import ImuSensor, OdometrySensor, TofSensor
from tabv.sim.start import stand

Message = Imu | Odometry | Tof | Px4Status


class Plant:
    """Starts at time 0, disarmed and at rest at the origin. One seed always gives one run."""

    def __init__(
        self,
        airframe: Airframe,
        world: Sequence[Patch],
        seed: int,
        conditions: Conditions = BENCHMARK,
    ) -> None:
        build, imu, tof, odometry = np.random.default_rng(seed).spawn(4)
        step_s = conditions.physics_step_s
        self.time_s = 0.0
        self.vehicle = stand(Build.draw(airframe, conditions, build), world, seed, step_s)
        self._airframe, self._conditions = airframe, conditions
        self._px4 = Px4(airframe.px4, step_s, conditions.setpoint_late_s)
        self._imu = ImuSensor(self.vehicle, conditions, imu)
        self._sensors = (
            self._imu,
            OdometrySensor(self.vehicle, conditions, odometry),
            TofSensor(self.vehicle, conditions, tof),
        )
        self._steps = 0

    def send(self, setpoint: Setpoint) -> None:
        """Rounded to the 32 bits of PX4's message."""
        thrust, rates_rps = np.float32(setpoint.thrust), setpoint.rates_rps.astype(np.float32)
        self._px4.send(self.time_s, Setpoint(float(thrust), rates_rps.astype(float)))

    def request(self, request: Request) -> None:
        self._px4.request(self.time_s, request)

    def step(self) -> list[Message]:
        """Advances one control period, and returns what has arrived."""
        conditions, curve = self._conditions, self._airframe.px4.thrust_model_factor
        sag = conditions.thrust_sag * min(self.time_s / conditions.thrust_sag_time_s, 1.0)
        full_n = self._airframe.rotors.max_thrust_n * (1.0 - sag)
        arrived: list[Message] = []
        for _ in range(round(CONTROL_PERIOD_S / conditions.physics_step_s)):
            signals = self._px4.step(self.time_s, self._imu.gyro_rps)
            self.vehicle.step([full_n * u * (curve * u + 1.0 - curve) for u in signals])
            self._steps += 1
            self.time_s = round(self._steps * conditions.physics_step_s * 1e9) / 1e9  # as ROS
            for sensor in self._sensors:
                if message := sensor.step(self.time_s):
                    arrived.append(message)
        if status := self._px4.status(self.time_s):
            arrived.append(status)
        return arrived
