"""A flight's signals, one above another on one time axis."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tabv.logs.flight import Flight
from tabv.logs.plan import ALARM, INK, MODE_COLOURS, WIDTH_IN, in_mode
from tabv.onboard.signals import Mode

_SECOND = "#1b9e77"
_FLOOR = "#cfd3d8"
_MOST_MARKS = 1500


def draw_timeline(flight: Flight) -> Figure:
    panels = (_height, _position_error, _velocity, _p_air, _tof, _attitude, _thrust)
    figure = Figure(figsize=(WIDTH_IN, 1.7 * len(panels)))
    figure.subplots_adjust(left=0.055, right=0.995, top=0.975, bottom=0.04, hspace=0.5)
    motors_on = flight.rotor_thrust_n.any(axis=1).argmax()
    first_s = max(min(flight.time_s[motors_on], 0.0) - 1.0, flight.time_s[0])
    last_s = flight.time_s[-1] + 0.01
    end_s = flight.mission.trajectory.duration_s
    edges_s = [*(switch.time_s for switch in flight.switches), last_s]
    in_air = [(up, down - up) for up, down in zip(edges_s[::2], edges_s[1::2], strict=False)]
    unscored = [(first_s, -first_s), (end_s, max(last_s - end_s, 0.0))]
    for axes, panel in zip(figure.subplots(len(panels)), panels, strict=True):
        panel(axes, flight)
        for spans, colour in ((in_air, MODE_COLOURS[Mode.AIR]), (unscored, INK)):
            full_height = axes.get_xaxis_transform()
            axes.set_ylim(axes.get_ylim())
            axes.broken_barh(spans, (0, 1), transform=full_height, fc=colour, alpha=0.08, zorder=0)
        axes.set_xlim(first_s, last_s)
        axes.grid(axis="y", color=_FLOOR, linewidth=0.4)
        if axes.get_legend_handles_labels()[0]:
            axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, borderaxespad=0)
    figure.axes[-1].set_xlabel("time from the trajectory's start, s")
    return figure


def _height(axes: Axes, flight: Flight) -> None:
    axes.set_title("Height, m")
    if np.isfinite(flight.floor_m).any():
        axes.plot(flight.time_s, flight.floor_m, color="#8a9199", label="floor")
    for mode, colour in MODE_COLOURS.items():
        height_m = in_mode(flight, flight.position_m[:, 2], mode)
        axes.plot(flight.time_s, height_m, color=colour, lw=1.6, label=mode.name.title())
    axes.plot(flight.time_s, flight.reference_m[:, 2], "--", color=INK, lw=0.7, label="reference")


def _position_error(axes: Axes, flight: Flight) -> None:
    axes.set_title("Position error, m")
    estimate_error_m = np.linalg.norm(flight.estimate_m - flight.position_m, axis=1)
    if np.isfinite(estimate_error_m).any():
        axes.plot(flight.time_s, estimate_error_m, color=_SECOND, lw=0.7, label="of the estimate")
    axes.plot(flight.time_s, flight.position_error_m, color=INK, label="from the reference")
    axes.set_ylim(bottom=0)


def _velocity(axes: Axes, flight: Flight) -> None:
    axes.set_title("Speed, m/s")
    speed_mps = np.linalg.norm(flight.velocity_mps, axis=1)
    axes.plot(flight.time_s, speed_mps, color=_SECOND, label="speed")
    axes.plot(flight.time_s, flight.velocity_error_mps, color=INK, label="velocity error")
    axes.set_ylim(bottom=0)


def _p_air(axes: Axes, flight: Flight) -> None:
    axes.set_title("P(air)")
    axes.plot(flight.time_s, flight.p_air, color=MODE_COLOURS[Mode.AIR])
    axes.set_ylim(-0.05, 1.05)


def _tof(axes: Axes, flight: Flight) -> None:
    axes.set_title("ToF range, m")
    least_m, most_m = flight.tof_limits_m
    valid = (flight.tof_range_m >= least_m) & (flight.tof_range_m < most_m)
    axes.plot(flight.time_s[valid], flight.tof_range_m[valid], color=INK, lw=0.7)
    invalid_s = flight.time_s[~valid]
    invalid_s = invalid_s[:: len(invalid_s) // _MOST_MARKS + 1]
    axes.plot(invalid_s, 0 * invalid_s, "|", color=ALARM, mew=0.5, label="invalid return")
    axes.set_ylim(bottom=0)


def _attitude(axes: Axes, flight: Flight) -> None:
    axes.set_title("Attitude, degrees")
    roll_deg, pitch_deg, _ = flight.attitude_deg.T
    axes.plot(flight.time_s, roll_deg, color=_SECOND, label="roll")
    axes.plot(flight.time_s, pitch_deg, color=INK, label="pitch, nose down")


def _thrust(axes: Axes, flight: Flight) -> None:
    axes.set_title("Thrust and power, as a share of hover's")
    thrust = flight.rotor_thrust_n.sum(axis=1) / flight.weight_n
    axes.plot(flight.time_s, flight.power_ratio, color=_SECOND, label="power")
    axes.plot(flight.time_s, thrust, color=INK, label="thrust")
    axes.set_ylim(bottom=0)
