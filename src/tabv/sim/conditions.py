"""What a simulated run has to put up with. The defaults are the benchmark's."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Conditions:
    """Spreads are uniform, either way. Noises and biases are standard deviations per axis."""

    mass_spread: float = 0.10
    inertia_spread: float = 0.15
    motor_lag_spread: float = 0.25
    center_of_mass_spread_m: float = 0.001
    thrust_sag: float = 0.0  # the share of thrust that is lost, evenly over `thrust_sag_time_s`
    thrust_sag_time_s: float = 60.0

    odometry_rate_hz: float = 10.0  # at most the control rate
    odometry_late_s: float = 0.04
    odometry_noise_m: float = 0.005
    odometry_noise_deg: float = 0.2
    odometry_tilt_deg: float = 1.0
    odometry_height_drift: float = 0.0  # metres upward for each metre travelled
    odometry_clock_offset_s: float = 0.0  # added to its stamps

    accelerometer_noise_mps2: float = 0.3
    accelerometer_bias_mps2: float = 0.03
    gyro_noise_rps: float = 0.01
    gyro_bias_rps: float = 0.002

    tof_noise_m: float = 0.005
    tof_bias_spread_m: float = 0.01
    tof_invalid_share: float = 0.02
    tof_late_s: tuple[float, float] = (0.0, 0.01)  # each run draws one lateness from this span

    setpoint_late_s: float = 0.01
    physics_step_s: float = 0.0025  # divides the control period


BENCHMARK = Conditions()


@dataclass(frozen=True)
class Surface:
    friction: float
    rolling_resistance: float  # times the normal load
    sink_m: float = 0.0  # under the vehicle's weight
    grid_m: float = 0.0  # of the relief
    relief_m: float = 0.0  # above and below the patch's height
    tiled: bool = False  # level tiles with vertical sides, not slopes between the grid's points


SURFACES = {
    "flat": Surface(0.8, 0.01),
    "soft": Surface(0.6, 0.15, sink_m=0.01),
    "grass": Surface(0.5, 0.08, grid_m=0.17, relief_m=0.015),
    "blocks": Surface(0.8, 0.01, grid_m=0.33, relief_m=0.02, tiled=True),
}
