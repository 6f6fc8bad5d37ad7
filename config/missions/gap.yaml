# A level path over a gap that it does not announce. Switches: Air at the near edge, Ground
# past the far one.
speed: 1.0
waypoints:
  - [0, 0, 0]
  - [6.5, 0, 0]
world:
  - {surface: flat, x: [2.5, 3.5], y: [-3, 3], z: -0.3}
