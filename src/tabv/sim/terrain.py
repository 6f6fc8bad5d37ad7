"""The floor of a whole world: its height at a point, and where a ray meets it."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from tabv.onboard.mission import Patch
from tabv.onboard.signals import Array
from tabv.sim.ground import Ground

Vector = Sequence[float]

_FLOOR = Patch.model_construct(surface="flat", x=(-1e9, 1e9), y=(-1e9, 1e9))
_INDEX_M = 2.0  # the side of a cell of the index that keeps a look-up's cost from growing


class Terrain:
    """Heights are of the unloaded floor, which is at 0 outside the patches."""

    def __init__(self, world: Sequence[Patch], seed: tuple[int, ...] = (0,)) -> None:
        self._grounds = [Ground(patch, (*seed, n)) for n, patch in enumerate((_FLOOR, *world))]
        corners = np.array([ground.corners() for ground in self._grounds])
        self._low, self._high = corners.min(axis=1), corners.max(axis=1)
        self._index: dict[tuple[float, ...], list[Ground]] = {}
        self.lowest_m = min(ground.lowest_m for ground in self._grounds)

    def near(self, x0: float, y0: float, x1: float, y1: float) -> list[Ground]:
        """The grounds that may reach into a box, the one that wins first."""
        key = (x0 // _INDEX_M, y0 // _INDEX_M, x1 // _INDEX_M + 1, y1 // _INDEX_M + 1)
        found = self._index.get(key)
        if found is None:
            box = np.array(key) * _INDEX_M
            reach = ((self._high >= box[:2]) & (self._low <= box[2:])).all(axis=1)
            found = self._index[key] = [self._grounds[n] for n in np.flatnonzero(reach)[::-1]]
        return found

    def ground_at(self, x: float, y: float) -> Ground:
        for ground in self.near(x, y, x, y):
            u, v = ground.local(x, y)
            if abs(u) <= ground.half_u_m and abs(v) <= ground.half_v_m:
                return ground
        return self._grounds[0]

    def height_m(self, x: float, y: float) -> float:
        ground = self.ground_at(x, y)
        return ground.height_m(*ground.local(x, y))

    def base_heights_m(self, x: Array, y: Array) -> Array:
        """Heights without the relief, for points that lie close together."""
        heights = np.zeros_like(x)
        for ground in reversed(self.near(x.min(), y.min(), x.max(), y.max())):
            u, v = ground.local(x, y)
            inside = (np.abs(u) <= ground.half_u_m) & (np.abs(v) <= ground.half_v_m)
            heights[inside] = ground.base_m(u[inside])
        return heights

    def ray_m(self, origin: Vector, direction: Vector, limit_m: float) -> float:
        """The distance along a unit direction to a floor or a wall; infinite past the limit."""
        (x, y, z), (dx, dy, dz) = origin, direction
        if dz < 0.0:
            limit_m = min(limit_m, (self.lowest_m - 0.001 - z) / dz)
        x1, y1 = x + dx * limit_m, y + dy * limit_m
        cuts = [0.0, limit_m]
        for ground in self.near(min(x, x1), min(y, y1), max(x, x1), max(y, y1))[:-1]:
            ends = zip(ground.local(x, y), ground.local(x1, y1), strict=True)
            for (first, last), half in zip(ends, (ground.half_u_m, ground.half_v_m), strict=True):
                for edge in (-half, half):
                    if (first < edge) != (last < edge):
                        cuts.append(limit_m * (edge - first) / (last - first))
        for near, far in pairwise(sorted(cuts)):
            middle = (near + far) / 2
            ground = self.ground_at(x + dx * middle, y + dy * middle)
            start = (*ground.local(x + dx * near, y + dy * near), z + dz * near)
            end = (*ground.local(x + dx * far, y + dy * far), z + dz * far)
            share = _first_hit(ground, start, end)
            if share is not None:
                return max(near + share * (far - near), 0.0)
        return math.inf


def _first_hit(ground: Ground, start: Vector, end: Vector) -> float | None:
    """How far along a line over one ground (0 to 1) it first goes under the surface."""
    (u, v, z), (u1, v1, z1) = start, end
    cuts = [0.0, 1.0]
    if ground.surface.grid_m:
        cuts = sorted([*cuts, *ground.creases((u, v), (u1, v1))])

    def above_m(share: float) -> float:
        return z + (z1 - z) * share - ground.height_m(u + (u1 - u) * share, v + (v1 - v) * share)

    for near, far in pairwise(cuts):
        # The face is probed away from its ends, where the height may belong to a neighbour.
        early, late = above_m(0.75 * near + 0.25 * far), above_m(0.25 * near + 0.75 * far)
        at_near, at_far = 1.5 * early - 0.5 * late, 1.5 * late - 0.5 * early
        if at_near <= 0.0:
            return near
        if at_far <= 0.0:
            return near + (far - near) * at_near / (at_near - at_far)
    return None
