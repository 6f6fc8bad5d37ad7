"""The paper's four labelling rules (section III-C), on the true state.

The reference's height counts from its rolling height on the local floor.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tabv.evaluate.trials.course import Label
from tabv.logs.flight import Flight
from tabv.onboard.mission import Patch
from tabv.onboard.signals import Array

_HEIGHT_M = 0.02
_SETTLED_MPS = 0.10
_HALF_WIDTH_M = 4.0


def takeoff(flight: Flight) -> NDArray[np.bool_]:
    return (flight.reference_mps[:, 2] > 0.0) & (_reference_height_m(flight) > _HEIGHT_M)


def landing(descent_s: float) -> Label:
    """A vehicle that settles only after the reference has stopped descending is labelled then."""
    return lambda flight: (
        (flight.time_s > descent_s)
        & (_reference_height_m(flight) < _HEIGHT_M)
        & (np.abs(flight.velocity_mps[:, 2]) < _SETTLED_MPS)
    )


@dataclass(frozen=True)
class Edge:
    """A straight edge that crosses the x axis at `x_m`, `askew_deg` from square."""

    x_m: float
    askew_deg: float = 0.0

    def support_loss(self, flight: Flight) -> NDArray[np.bool_]:
        return self._passed(flight.tof_position_m)

    def recovery(self, flight: Flight) -> NDArray[np.bool_]:
        return self._passed(flight.position_m)

    def floor_beyond(self, length_m: float, z_m: float, slope_deg: float = 0.0) -> Patch:
        """A rigid floor that begins at this edge, at height `z_m`."""
        x, y = np.array([self.x_m, 0.0]) + self._normal * length_m / 2
        return Patch(
            surface="flat",
            x=(x - length_m / 2, x + length_m / 2),
            y=(y - _HALF_WIDTH_M, y + _HALF_WIDTH_M),
            z=z_m,
            slope_deg=slope_deg,
            yaw_deg=self.askew_deg,
        )

    @property
    def _normal(self) -> Array:
        askew_rad = math.radians(self.askew_deg)
        return np.array([math.cos(askew_rad), math.sin(askew_rad)])

    def _passed(self, points_m: Array) -> NDArray[np.bool_]:
        return (points_m[:, :2] - [self.x_m, 0.0]) @ self._normal >= 0.0


def _reference_height_m(flight: Flight) -> Array:
    return flight.reference_m[:, 2] - flight.floor_m
