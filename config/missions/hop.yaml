# Roll, fly, land and roll, in about 10 s. Switches: Air, Ground.
speed: 1.5
waypoints:
  - [0, 0, 0]
  - [3, 0, 0]
  - [6, 0, 0.8]
  - [9, 0, 0]
  - [12, 0, 0]
