"""Reference paths: piecewise polynomials, how they are made, and what is asked of them."""

from tabv.onboard.trajectory.polynomial import Trajectory
from tabv.onboard.trajectory.waypoints import through_waypoints

__all__ = ["Trajectory", "through_waypoints"]
