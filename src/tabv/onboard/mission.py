"""Missions: a trajectory, and the world that simulation puts under it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tabv.onboard.airframe import Airframe
from tabv.onboard.documents import Document, read_document
from tabv.onboard.trajectory import Trajectory, through_waypoints


class Patch(Document):
    surface: Literal["flat", "soft", "grass", "blocks"]
    x: tuple[float, float]
    y: tuple[float, float]
    z: float = 0.0
    slope_deg: float = 0.0
    yaw_deg: float = 0.0


@dataclass(frozen=True)
class Mission:
    name: str
    trajectory: Trajectory
    world: tuple[Patch, ...] = ()


class MissionFile(Document):
    speed: float
    waypoints: tuple[tuple[float, ...], ...]
    world: tuple[Patch, ...] = ()


def load_mission(path: Path, airframe: Airframe, height_m: float | None = None) -> Mission:
    file = read_document(path, MissionFile)
    return Mission(path.stem, through_waypoints(file.waypoints, file.speed), file.world)
