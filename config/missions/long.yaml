# The long mission: every surface, two flights, a platform, a ledge and a gap.
#
# It calls for eight switches, in this order:
#   1. Air     the first take-off, at (9.5, 0)
#   2. Ground  its landing on the floor, at (5.5, 5.5)
#   3. Air     the gap's near edge, x = 1; the path stays level and gives no warning
#   4. Ground  past the gap's far edge, x = 0.2
#   5. Air     the second take-off, at (-10.5, -5.5)
#   6. Ground  its landing on the platform, at (-3.5, -5.5)
#   7. Air     the ledge, x = 1.5; the path goes on level, and only then comes down
#   8. Ground  the landing beyond it, at (5.3, -5.5)
speed: 1.5
waypoints:
  - [0, 0, 0]
  - [9.5, 0, 0]           # across the grass, then take off
  - [11.45, 0.8, 0.5]
  - [12.25, 2.75, 1.2]
  - [11.45, 4.7, 1.2]
  - [9.5, 5.5, 1.2]
  - [5.5, 5.5, 0]         # land
  - [-2.8, 5.5, 0]        # over the gap
  - [-9.2, 5.5, 0, 1.2]   # across the blocks
  - [-10.5, 5.5, 0]
  - [-12.6, 4.6, 0]
  - [-13.5, 2.5, 0]
  - [-13.5, -2.5, 0]      # across the soft ground
  - [-12.6, -4.6, 0]
  - [-10.5, -5.5, 0]      # take off
  - [-6.5, -5.5, 1.3]
  - [-3.5, -5.5, 0.5]     # land on the platform
  - [3, -5.5, 0.5]        # over the ledge
  - [5.3, -5.5, 0]        # land
  - [10.5, -5.5, 0]
  - [11.9, -5, 0]
  - [12.4, -3.9, 0]
  - [11.9, -2.8, 0]
  - [10.5, -2.3, 0]
  - [7.5, -2.3, 0]
  - [4.5, -3.1, 0]
  - [1.5, -2.3, 0]
  - [-2, -2.3, 0]
  - [-7, -2.3, 0]
  - [-8.4, -1.7, 0]
  - [-9, -0.3, 0]
  - [-8.4, 1.1, 0]
  - [-7, 1.7, 0]
  - [-4, 1.7, 0]
world:
  - {surface: grass, x: [2, 8], y: [-1.5, 1.5]}
  - {surface: flat, x: [0.2, 1], y: [3.5, 7.5], z: -0.3}      # the gap
  - {surface: blocks, x: [-8.97, -3.03], y: [4, 7]}
  - {surface: soft, x: [-15, -12], y: [-2.8, 2.8]}
  - {surface: flat, x: [-5, 1.5], y: [-7, -4], z: 0.5}        # the platform
