"""The ground around one spot, as MuJoCo geoms.

Only this much of a world is ever compiled, so neither building nor stepping depends on its size.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, groupby
from typing import Any

import mujoco
import numpy as np

from tabv.sim import polygons
from tabv.sim.conditions import Surface
from tabv.sim.ground import Ground
from tabv.sim.polygons import Point, Polygon
from tabv.sim.terrain import Terrain

_DEPTH_M = 0.5  # of solid ground under the lowest floor in sight


@dataclass(frozen=True)
class Solid:
    surface: Surface
    geom: dict[str, Any]  # arguments of `add_geom`


def add_scenery(
    spec: mujoco.MjSpec, terrain: Terrain, center_m: Point, radius_m: float
) -> list[Solid]:
    """Solids that fill the ground within a radius. Their meshes and fields are added to `spec`."""
    (x, y), reach = center_m, radius_m * math.sqrt(2)
    grounds = terrain.near(x - reach, y - reach, x + reach, y + reach)
    builder = _Builder(spec, min(ground.lowest_m for ground in grounds) - _DEPTH_M)
    solids = []
    for rank, ground in enumerate(grounds):
        for piece in _visible(ground, grounds[:rank], center_m, radius_m):
            solids += [Solid(ground.surface, geom) for geom in builder.fill(ground, piece)]
    return solids


def _visible(ground: Ground, over: list[Ground], center_m: Point, radius_m: float) -> list[Polygon]:
    """The parts of a ground that no later one replaces, in its own frame."""
    u, v = ground.local(*center_m)
    low, high = (u - radius_m, v - radius_m), (u + radius_m, v + radius_m)
    if ground.surface.grid_m:
        (i0, j0), (i1, j1) = _cells(ground, polygons.rectangle(low, high))
        low, high = ground.from_grid(i0, j0), ground.from_grid(i1, j1)
    low = (max(low[0], -ground.half_u_m), max(low[1], -ground.half_v_m))
    high = (min(high[0], ground.half_u_m), min(high[1], ground.half_v_m))
    pieces = [polygons.rectangle(low, high)] if low[0] < high[0] and low[1] < high[1] else []
    for other in over:
        if not pieces:
            break
        hole = [ground.local(*corner) for corner in other.corners()]
        pieces = [rest for piece in pieces for rest in polygons.subtract(piece, hole)]
    return pieces


def _cells(ground: Ground, piece: Polygon) -> tuple[tuple[int, int], tuple[int, int]]:
    """The first and last grid points of the cells that cover a piece."""
    (a0, b0), (a1, b1) = (ground.to_grid(*corner) for corner in polygons.bounds(piece))
    first = (math.floor(a0 + 1e-6), math.floor(b0 + 1e-6))
    return first, (math.ceil(a1 - 1e-6), math.ceil(b1 - 1e-6))


class _Builder:
    def __init__(self, spec: mujoco.MjSpec, bottom_m: float) -> None:
        self._spec = spec
        self._bottom_m = bottom_m
        self._names = (f"ground{n}" for n in count())

    def fill(self, ground: Ground, piece: Polygon) -> Iterator[dict[str, Any]]:
        if not ground.surface.grid_m:
            yield self._prism(ground, piece)
            return
        (i0, j0), (i1, j1) = _cells(ground, piece)
        inside = {
            (i, j)
            for i in range(i0, i1 + 1)
            for j in range(j0, j1 + 1)
            if polygons.contains(piece, ground.from_grid(i, j))
        }
        whole_by_row: list[list[int]] = []
        for j in range(j0, j1):
            whole_by_row.append([])
            for i in range(i0, i1):
                points = [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1)]
                whole = inside.issuperset(points)
                if whole and not ground.surface.tiled:
                    whole_by_row[-1].append(i)
                    continue
                cell = [ground.from_grid(*point) for point in points]
                for face in [cell] if ground.surface.tiled else [cell[:3], [cell[0], *cell[2:]]]:
                    if part := face if whole else polygons.intersect(face, piece):
                        yield self._prism(ground, part)
        j = j0
        for columns, rows in groupby(whole_by_row):
            end = j + len(list(rows))
            if columns:
                yield self._field(ground, range(columns[0], columns[-1] + 2), range(j, end + 1))
            j = end

    def _prism(self, ground: Ground, face: Polygon) -> dict[str, Any]:
        """One plane face of a ground, on vertical walls."""
        u, v = (sum(values) / len(face) for values in zip(*face, strict=True))
        top = ground.height_m(u, v)
        # Halfway in, since a corner's own height may be that of the next tile.
        tops = [2 * ground.height_m((u + a) / 2, (v + b) / 2) - top for a, b in face]
        (u0, v0), (u1, v1) = polygons.bounds(face)
        if max(tops) - min(tops) < 1e-9 and polygons.area(face) > (u1 - u0) * (v1 - v0) - 1e-9:
            half = (top - self._bottom_m) / 2
            return {
                "type": mujoco.mjtGeom.mjGEOM_BOX,
                "size": [(u1 - u0) / 2, (v1 - v0) / 2, half],
                **_pose(ground, (u0 + u1) / 2, (v0 + v1) / 2, top - half),
            }
        corners = [
            (a - u, b - v, z - top)
            for (a, b), corner_top in zip(face, tops, strict=True)
            for z in (corner_top, self._bottom_m)
        ]
        name = self._spec.add_mesh(name=next(self._names), uservert=np.ravel(corners)).name
        return {"type": mujoco.mjtGeom.mjGEOM_MESH, "meshname": name, **_pose(ground, u, v, top)}

    def _field(self, ground: Ground, columns: range, rows: range) -> dict[str, Any]:
        """A block of whole cells, as one height field."""
        u0, v0 = ground.from_grid(columns[0], rows[0])
        u1, v1 = ground.from_grid(columns[-1], rows[-1])
        heights = np.array([[ground.relief_m(i, j) for i in columns] for j in rows])
        heights += ground.base_m(np.linspace(u0, u1, len(columns)))
        low = heights.min()
        field = self._spec.add_hfield(
            name=next(self._names),
            size=[(u1 - u0) / 2, (v1 - v0) / 2, heights.max() - low, low - self._bottom_m],
            nrow=len(rows),
            ncol=len(columns),
            userdata=(heights - low).ravel(),
        )
        pose = _pose(ground, (u0 + u1) / 2, (v0 + v1) / 2, low)
        return {"type": mujoco.mjtGeom.mjGEOM_HFIELD, "hfieldname": field.name, **pose}


def _pose(ground: Ground, u: float, v: float, z: float) -> dict[str, list[float]]:
    half_yaw = ground.yaw_rad / 2
    return {"pos": [*ground.world(u, v), z], "quat": [math.cos(half_yaw), 0, 0, math.sin(half_yaw)]}
