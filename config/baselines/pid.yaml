# From `tabv tune pid --minutes 8 --seed 1000`.
# ground: 11 generations in 430 s of CPU; cost on fresh seeds -3.151 before, -3.402 after
# air: 6 generations in 107 s of CPU; cost on fresh seeds -3.963 before, -4.057 after
ground:
  yaw_rate_p: 0.269
  roll_steering: 2.25
  roll_yield: 0.403
  roll_unwind: 1.44
  position_p: 2.72
  velocity_p: 4.98
  velocity_i: 19.4
  cross_track_p: 3.97
  heading_p: 4.63
  heading_i: 0.418
  pitch_p: 14.2
  max_pitch_rad: 0.741
  cruise_pitch_rad: 0.381
  min_thrust: 0.242
  planned_turn_thrust: 0.907
  turn_thrust: 0.43
  thrust_decay_s: 0.261
  lead_s: 0.0921
  turn_lead_s: 0.157
air:
  position_p: 2.57
  velocity_p: 5.71
  velocity_i: 0.456
  height_p: 2.09
  climb_p: 9.56
  climb_i: 29.3
  tilt_p: 14.6
  heading_p: 6.46
  lead_s: 0.0746
