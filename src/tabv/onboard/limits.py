"""How far the vehicle may stray before the run is stopped."""

import math

from pydantic import Field, PositiveFloat

from tabv.onboard.documents import Document
from tabv.onboard.signals import State

FENCE_LOOKAHEAD_S = 0.8  # about the time it takes to brake


class Limits(Document):
    max_tracking_error_m: PositiveFloat = 1.0
    max_tilt_deg: float = Field(default=80.0, gt=0.0, le=180.0)
    # The geofence: a cylinder about the start. Set it to the room.
    fence_radius_m: PositiveFloat = 300.0
    fence_height_m: PositiveFloat = 30.0

    def breach(self, state: State, reference_m: list[float]) -> str:
        """The first limit that is passed, or an empty string."""
        x, y, z = position_m = state.position_m.tolist()
        vx, vy, vz = state.velocity_mps.tolist()
        if math.dist(position_m, reference_m) > self.max_tracking_error_m:
            return f"more than {self.max_tracking_error_m:g} m from the reference"
        if state.rotation[2, 2] < math.cos(math.radians(self.max_tilt_deg)):
            return f"tilted more than {self.max_tilt_deg:g} degrees"
        radius_m = math.hypot(x + vx * FENCE_LOOKAHEAD_S, y + vy * FENCE_LOOKAHEAD_S)
        if radius_m > self.fence_radius_m or z + vz * FENCE_LOOKAHEAD_S > self.fence_height_m:
            return "about to leave the geofence"
        return ""
