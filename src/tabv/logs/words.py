"""A flight's result as text, for the terminal and the report."""

import math
from typing import NamedTuple

from tabv.logs.flight import Flight


class Table(NamedTuple):
    title: str
    caption: str
    headings: list[str]
    rows: list[list[str]]  # a short one ends in empty cells


def verdict(flight: Flight) -> str:
    if flight.outcome == "crashed":
        return f"crashed at {flight.time_s[-1]:.2f} s: {flight.reason}"
    return f"{flight.outcome}: {flight.reason}" if flight.reason else flight.outcome


def figures(flight: Flight) -> dict[str, str]:
    trajectory = flight.mission.trajectory
    return {
        "Length": f"{trajectory.length_m:.1f} m",
        "Duration": f"{trajectory.duration_s:.1f} s",
        "Position RMSE": _number(flight.position_rmse_m, "{:.3f} m"),
        "Velocity RMSE": _number(flight.velocity_rmse_mps, "{:.3f} m/s"),
        "Ground power": _number(flight.ground_power_ratio, "{:.2f} of hover"),
    }


def _number(value: float, form: str) -> str:
    return "not measured" if math.isnan(value) else form.format(value)
