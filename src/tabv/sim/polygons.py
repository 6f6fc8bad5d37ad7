"""Cutting convex polygons, whose corners run anticlockwise."""

import math
from collections.abc import Iterator

Point = tuple[float, float]
Polygon = list[Point]

_SLIVER_M = 2e-4


def rectangle(low: Point, high: Point) -> Polygon:
    return [low, (high[0], low[1]), high, (low[0], high[1])]


def bounds(polygon: Polygon) -> tuple[Point, Point]:
    xs, ys = zip(*polygon, strict=True)
    return (min(xs), min(ys)), (max(xs), max(ys))


def area(polygon: Polygon) -> float:
    return sum(_left(polygon[0], a, b) for a, b in _edges(polygon)) / 2


def contains(polygon: Polygon, point: Point) -> bool:
    return all(_left(a, b, point) >= -1e-9 for a, b in _edges(polygon))


def intersect(polygon: Polygon, other: Polygon) -> Polygon:
    """Empty if they share no more than a sliver."""
    for a, b in _edges(other):
        polygon = _keep_left(polygon, a, b)
    return polygon if _is_solid(polygon) else []


def subtract(polygon: Polygon, hole: Polygon) -> list[Polygon]:
    """What is left of a polygon, in convex pieces."""
    (low, high), (hole_low, hole_high) = bounds(polygon), bounds(hole)
    apart = any(high[k] <= hole_low[k] or hole_high[k] <= low[k] for k in (0, 1))
    if apart or not intersect(polygon, hole):
        return [polygon]
    pieces = []
    for a, b in _edges(hole):
        pieces.append(_keep_left(polygon, b, a))
        polygon = _keep_left(polygon, a, b)
    return [piece for piece in pieces if _is_solid(piece)]


def _edges(polygon: Polygon) -> Iterator[tuple[Point, Point]]:
    return zip(polygon, polygon[1:] + polygon[:1], strict=True)


def _left(a: Point, b: Point, point: Point) -> float:
    """Positive for a point to the left of the line from a to b."""
    return (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0])


def _keep_left(polygon: Polygon, a: Point, b: Point) -> Polygon:
    kept = []
    for p, q in _edges(polygon):
        at_p, at_q = _left(a, b, p), _left(a, b, q)
        if at_p >= 0.0:
            kept.append(p)
        if at_p * at_q < 0.0:
            share = at_p / (at_p - at_q)
            kept.append((p[0] + share * (q[0] - p[0]), p[1] + share * (q[1] - p[1])))
    return kept


def _is_solid(polygon: Polygon) -> bool:
    return len(polygon) >= 3 and area(polygon) > _SLIVER_M * math.dist(*bounds(polygon))
