# The cascaded PID. `tabv tune pid` writes this file.
ground:
  position_p: 2.5
  velocity_p: 4.5
  velocity_i: 3.0
  cross_track_p: 3.5
  heading_p: 5.5
  heading_i: 1.0
  yaw_rate_p: 0.5
  roll_steering: 3.0
  roll_yield: 0.8
  roll_unwind: 3.0
  planned_turn_thrust: 1.2
  turn_lead_s: 0.1
  pitch_p: 9.0
  max_pitch_rad: 0.7
  cruise_pitch_rad: 0.45
  min_thrust: 0.29
  turn_thrust: 0.25
  thrust_decay_s: 0.4
  lead_s: 0.12
air:
  position_p: 2.0
  velocity_p: 4.0
  velocity_i: 2.0
  height_p: 3.0
  climb_p: 7.0
  climb_i: 10.0
  tilt_p: 10.0
  heading_p: 4.0
  lead_s: 0.1
