# From `tabv tune nmpc --minutes 7 --seed 1000`.
# ground: 6 generations in 388 s of CPU; cost on fresh seeds -3.515 before, -3.529 after
# air: 3 generations in 92 s of CPU; cost on fresh seeds -4.142 before, -4.193 after
ground:
  yaw_rate_p: 0.164
  roll_steering: 4.35
  roll_yield: 0.722
  roll_unwind: 2.64
  velocity: 0.252
  heading: 0.412
  thrust: 0.122
  tilt_rate: 0.0289
  yaw_rate: 0.0591
  terminal: 2.57
  force_observer_hz: 0.391
  pitch: 0.0456
  max_pitch_rad: 0.591
  min_thrust: 0.256
  yaw_observer_hz: 0.214
  yaw_authority: 0.763
air:
  velocity: 0.166
  heading: 0.341
  thrust: 0.15
  tilt_rate: 0.0155
  yaw_rate: 0.0393
  terminal: 2.11
  force_observer_hz: 0.851
  height: 2.41
