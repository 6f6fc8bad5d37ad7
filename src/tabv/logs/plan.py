"""The view from above: the path, coloured by mode, over the world's patches."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from tabv.logs.flight import Flight
from tabv.onboard.mission import Patch
from tabv.onboard.signals import Array, Mode

MODE_COLOURS = {Mode.GROUND: "#d95f02", Mode.AIR: "#1f6fd0"}
INK = "#1f2933"
ALARM = "#b3261e"
WIDTH_IN = 11.0

_GROUND_COLOURS = {
    "flat": "#f7f7f5",
    "soft": "#f3e3bd",
    "grass": "#c5e3b4",
    "blocks": "#d9cfe8",
    "raised": "#d5e3ea",
    "lowered": "#a9adb3",
}
_MOST_LABELS = 40


def in_mode(flight: Flight, values: Array, mode: Mode) -> Array:
    """NaN outside a mode, but for one sample after it, so that the coloured lines join."""
    shown = flight.mode == mode
    shown[1:] |= shown[:-1]
    return np.where(shown, values, np.nan)


def draw_plan(flight: Flight) -> Figure:
    trajectory = flight.mission.trajectory
    reference_m = trajectory.sample(trajectory.dense_times_s())
    points_m = np.vstack([flight.position_m, reference_m])[:, :2]
    middle_m = (points_m.max(axis=0) + points_m.min(axis=0)) / 2
    size_m = np.ptp(points_m, axis=0) * 1.06 + 2.0
    shape = np.clip(size_m[1] / size_m[0], 0.22, 0.62)
    half_m = max(size_m[0], size_m[1] / shape) * np.array([0.5, shape / 2])
    low_m, high_m = middle_m - half_m, middle_m + half_m

    figure = Figure(figsize=(WIDTH_IN, (WIDTH_IN - 0.6) * shape + 0.8), layout="constrained")
    axes = figure.subplots()
    axes.set(aspect="equal", xlabel="x, m", ylabel="y, m", facecolor=_GROUND_COLOURS["flat"])
    axes.set(xlim=(low_m[0], high_m[0]), ylim=(low_m[1], high_m[1]))
    kinds = _draw_world(axes, flight.mission.world, low_m, high_m)
    x, y, _ = flight.position_m.T
    for mode, colour in MODE_COLOURS.items():
        axes.plot(in_mode(flight, x, mode), y, color=colour, lw=2.6, label=mode.name.title())
    axes.plot(*reference_m.T[:2], color=INK, lw=0.7, ls="--", label="reference")
    axes.plot(x[0], y[0], "o", color=INK, label="start")
    if flight.outcome == "crashed":
        axes.plot(x[-1], y[-1], "X", color=ALARM, ms=10, zorder=4, label="crash")
    else:
        axes.plot(x[-1], y[-1], "s", color=INK, label="end")
    for number, switch in enumerate(flight.switches[:_MOST_LABELS], 1):
        place = (
            np.interp(switch.time_s, flight.time_s, x),
            np.interp(switch.time_s, flight.time_s, y),
        )
        circle = {"boxstyle": "circle,pad=0.2", "fc": "white", "ec": MODE_COLOURS[switch.to]}
        axes.text(*place, str(number), ha="center", va="center_baseline", size=7.5, bbox=circle)
    swatches = [Rectangle((0, 0), 1, 1, color=_GROUND_COLOURS[kind], label=kind) for kind in kinds]
    handles = [*axes.get_legend_handles_labels()[0], *swatches]
    figure.legend(handles=handles, loc="outside upper left", ncols=len(handles), columnspacing=1.4)
    return figure


def _draw_world(axes: Axes, world: tuple[Patch, ...], low_m: Array, high_m: Array) -> list[str]:
    """Returns the kinds of ground that need a key."""
    kinds = [_kind(patch) for patch in world]
    outlines = [
        Rectangle(
            (p.x[0], p.y[0]),
            p.x[1] - p.x[0],
            p.y[1] - p.y[0],
            angle=p.yaw_deg,
            rotation_point="center",
        )
        for p in world
    ]
    colours = [_GROUND_COLOURS[kind] for kind in kinds]
    patches = PatchCollection(outlines, facecolors=colours, edgecolors="#8a9199", linewidths=0.5)
    axes.add_collection(patches, autolim=False)
    for patch, outline in zip(world[:_MOST_LABELS], outlines, strict=False):
        seen = np.clip(outline.get_corners(), low_m, high_m)
        if (patch.z or patch.slope_deg) and np.ptp(seen, axis=0).all():
            label = f"{patch.slope_deg:+g}°" if patch.slope_deg else f"{patch.z:+g} m"
            top = seen[:, 1].max() - 0.01 * (high_m - low_m)[1]
            lean = np.tan(np.radians((patch.yaw_deg + 45) % 90 - 45)) * (top - np.mean(patch.y))
            middle = np.clip(seen[:, 0].mean() - lean, seen[:, 0].min(), seen[:, 0].max())
            axes.text(middle, top, label, ha="center", va="top", size=8, clip_on=True)
    return [kind for kind in _GROUND_COLOURS if kind in kinds and kind != "flat"]


def _kind(patch: Patch) -> str:
    rise = patch.z or patch.slope_deg
    if patch.surface != "flat" or not rise:
        return patch.surface
    return "raised" if rise > 0 else "lowered"
