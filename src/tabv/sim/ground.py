"""One patch of ground, with its seeded relief. `u` and `v` are the patch's own x and y."""

import math
from collections.abc import Iterator
from typing import TypeVar

import numpy as np

from tabv.onboard.mission import Patch
from tabv.onboard.signals import Array
from tabv.sim.conditions import SURFACES

Values = TypeVar("Values", float, Array)

_PAGE = 32  # grid points along one side of a page of relief, drawn when it is first visited


class Ground:
    def __init__(self, patch: Patch, seed: tuple[int, ...]) -> None:
        self.surface = SURFACES[patch.surface]
        self.center_m = (sum(patch.x) / 2, sum(patch.y) / 2)
        self.half_u_m = (patch.x[1] - patch.x[0]) / 2
        self.half_v_m = (patch.y[1] - patch.y[0]) / 2
        self.yaw_rad = math.radians(patch.yaw_deg)
        self._cos, self._sin = math.cos(self.yaw_rad), math.sin(self.yaw_rad)
        self.slope = math.tan(math.radians(patch.slope_deg))
        self._center_z_m = patch.z + self.slope * self.half_u_m
        self.lowest_m = self._center_z_m - abs(self.slope) * self.half_u_m - self.surface.relief_m
        self._seed = seed
        self._pages: dict[tuple[int, int], list[list[float]]] = {}
        self._phase = np.random.default_rng(seed).random(2).tolist()

    def local(self, x: Values, y: Values) -> tuple[Values, Values]:
        x, y = x - self.center_m[0], y - self.center_m[1]
        return self._cos * x + self._sin * y, self._cos * y - self._sin * x

    def world(self, u: float, v: float) -> tuple[float, float]:
        x, y = self.center_m
        return x + self._cos * u - self._sin * v, y + self._sin * u + self._cos * v

    def corners(self) -> list[tuple[float, float]]:
        """In the world, anticlockwise."""
        u, v = self.half_u_m, self.half_v_m
        return [self.world(-u, -v), self.world(u, -v), self.world(u, v), self.world(-u, v)]

    def to_grid(self, u: float, v: float) -> tuple[float, float]:
        pitch = self.surface.grid_m
        return u / pitch + self._phase[0], v / pitch + self._phase[1]

    def from_grid(self, i: float, j: float) -> tuple[float, float]:
        pitch = self.surface.grid_m
        return (i - self._phase[0]) * pitch, (j - self._phase[1]) * pitch

    def base_m(self, u: Values) -> Values:
        """The height without the relief."""
        return self._center_z_m + self.slope * u

    def relief_m(self, i: int, j: int) -> float:
        """Of grid point (i, j), or of the tile that starts there."""
        key = (i // _PAGE, j // _PAGE)
        page = self._pages.get(key)
        if page is None:
            rng = np.random.default_rng([*self._seed, 1, key[0] % 2**32, key[1] % 2**32])
            shape = (_PAGE, _PAGE)
            unit = rng.integers(-1, 2, shape) if self.surface.tiled else rng.uniform(-1, 1, shape)
            page = self._pages[key] = (unit * self.surface.relief_m).tolist()
        return page[i % _PAGE][j % _PAGE]

    def height_m(self, u: float, v: float) -> float:
        if not self.surface.grid_m:
            return self.base_m(u)
        a, b = self.to_grid(u, v)
        i, j = math.floor(a), math.floor(b)
        first = self.relief_m(i, j)
        if self.surface.tiled:
            return self.base_m(u) + first
        # Two triangles to a cell, split along the diagonal that MuJoCo's height fields use.
        a, b = a - i, b - j
        side = self.relief_m(i + 1, j) if a > b else self.relief_m(i, j + 1)
        last = self.relief_m(i + 1, j + 1)
        return self.base_m(u) + first + max(a, b) * (side - first) + min(a, b) * (last - side)

    def creases(self, start: tuple[float, float], end: tuple[float, float]) -> Iterator[float]:
        """How far along a line (0 to 1) it crosses from one face of the relief to the next."""
        (a0, b0), (a1, b1) = self.to_grid(*start), self.to_grid(*end)
        for first, last in ((a0, a1), (b0, b1), (a0 - b0, a1 - b1)):
            for line in range(math.floor(min(first, last)) + 1, math.ceil(max(first, last))):
                yield (line - first) / (last - first)
