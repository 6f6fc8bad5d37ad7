# The NMPC. `tabv tune nmpc` writes this file.
ground:
  velocity: 0.2
  heading: 0.25
  thrust: 0.18
  tilt_rate: 0.05
  yaw_rate: 0.022
  terminal: 2.0
  force_observer_hz: 0.5
  pitch: 0.03
  max_pitch_rad: 0.7
  min_thrust: 0.28
  yaw_observer_hz: 0.3
  yaw_authority: 0.7
  yaw_rate_p: 0.3
  roll_steering: 3.0
  roll_yield: 0.8
  roll_unwind: 3.0
air:
  velocity: 0.2
  heading: 0.3
  thrust: 0.2
  tilt_rate: 0.03
  yaw_rate: 0.06
  terminal: 2.0
  force_observer_hz: 0.6
  height: 2.0
