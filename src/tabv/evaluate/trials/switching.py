"""The switching scenarios: the paper's tables II to V, and its stairs."""

import math
from dataclasses import replace

from tabv.evaluate.trials import labels
from tabv.evaluate.trials.course import Course, Draw, Event, called_for
from tabv.evaluate.trials.labels import Edge
from tabv.evaluate.trials.paths import Climb, Straight
from tabv.onboard.mission import Mission
from tabv.onboard.signals import Mode
from tabv.sim.conditions import BENCHMARK

DROPS_M = (0.075, 0.125, 0.175, 0.225, 0.275)

_EDGE_M, _ASKEW_DEG = (2.5, 3.5), (-20.0, 20.0)
_CLIMB = ((0.0, 1.5), (0.5, 1.5), (0.3, 0.8))  # forward speed, height, peak vertical speed
_DEPTH_M = 0.3
_FAR_M = 10.0
_WATCH_S = 1.5  # the horizon after the last event, in which any further switch is a failure
_EARLY_S = 0.35  # a switch this long before an edge is not an answer to that edge


def takeoff(draw: Draw) -> Course:
    speed_mps, height_m, peak_mps, wait_s = draw.uniform(*_CLIMB, (0.3, 0.8))
    line = Straight(speed_mps)
    climb = Climb(line.ramp_s + wait_s, height_m, peak_mps)
    until_s = climb.start_s + 0.2 * (climb.end_s - climb.start_s) + _WATCH_S  # 2 cm is below 20%
    return Course(
        Mission("takeoff", line.cruising_past(until_s, [climb])),
        (Event(Mode.AIR, climb.start_s - _EARLY_S, label=labels.takeoff),),
        until_s=until_s,
    )


def landing(draw: Draw) -> Course:
    speed_mps, height_m, peak_mps = draw.uniform(*_CLIMB)
    climb = Climb(0.0, height_m, math.sqrt(height_m))
    descent = Climb(climb.end_s + 0.5, -height_m, peak_mps)
    until_s = descent.end_s + _WATCH_S
    return Course(
        Mission("landing", Straight(speed_mps).cruising_past(until_s, [climb, descent])),
        (Event(Mode.GROUND, descent.start_s, label=labels.landing(descent.start_s)),),
        until_s=until_s,
        scripted_air_s=0.0,
        selector_from_s=climb.end_s,
    )


def support_loss(draw: Draw) -> Course:
    """Seeds take the five drops in turn."""
    edge, line = Edge(*draw.uniform(_EDGE_M, _ASKEW_DEG)), Straight(1.0)
    trajectory = line.stopping_at(6.5)
    world = (edge.floor_beyond(_FAR_M, -DROPS_M[draw.seed % len(DROPS_M)]),)
    lost = _support_lost(line, edge)
    return Course(
        Mission("support-loss", trajectory, world),
        (lost,),
        until_s=trajectory.duration_s,
        no_fall_from_s=lost.earliest_s,
    )


def undelayed_support_loss(draw: Draw) -> Course:
    return replace(support_loss(draw), conditions=replace(BENCHMARK, tof_late_s=(0.0, 0.0)))


def recovery(draw: Draw) -> Course:
    near, far, line = Edge(1.0), Edge(*draw.uniform(_EDGE_M, _ASKEW_DEG)), Straight(1.0)
    drop_m = DROPS_M[draw.seed % len(DROPS_M)]
    world = (near.floor_beyond(3.0, -drop_m), far.floor_beyond(_FAR_M, 0.0))
    until_s = line.reaches_s(far.x_m) + _WATCH_S
    return Course(
        Mission("recovery", line.cruising_past(until_s), world),
        (_recovered(line, far),),
        until_s=until_s,
        scripted_air_s=line.reaches_s(near.x_m - draw.airframe.tof.position_m[0]),
        selector_from_s=line.reaches_s(near.x_m) + 0.5,
    )


def gradual_loss(draw: Draw) -> Course:
    edge_m, slope_deg = draw.uniform(_EDGE_M, (5.0, 15.0))
    length_m, line = _DEPTH_M / math.tan(math.radians(slope_deg)), Straight(1.0)
    world = (
        Edge(edge_m).floor_beyond(_FAR_M, -_DEPTH_M),
        Edge(edge_m).floor_beyond(length_m, 0.0, -slope_deg),
    )
    earliest_s = line.reaches_s(edge_m) - _EARLY_S
    until_s = line.reaches_s(edge_m + length_m) + 0.5
    return Course(
        Mission("gradual-loss", line.cruising_past(until_s), world),
        (Event(Mode.AIR, earliest_s),),
        until_s=until_s,
        no_fall_from_s=earliest_s,
    )


def narrow_gap(draw: Draw) -> Course:
    edge_m, width_m = draw.uniform(_EDGE_M, (0.3, 0.5))
    near, far, line = Edge(edge_m), Edge(edge_m + width_m), Straight(1.8)
    until_s = line.reaches_s(far.x_m) + _WATCH_S
    lost = _support_lost(line, near)
    return Course(
        Mission(
            "narrow-gap", line.cruising_past(until_s), (near.floor_beyond(width_m, -_DEPTH_M),)
        ),
        (lost, _recovered(line, far)),
        until_s=until_s,
        no_fall_from_s=lost.earliest_s,
    )


def stairs(_: Draw) -> Course:
    """Flies up two 0.3 m steps, crosses a gap at the top unannounced, and flies back down."""
    line, near, far = Straight(1.0), Edge(11.5), Edge(13.0)
    moves = ((1.5, 0.55), (3.2, -0.25), (6.0, 0.55), (7.7, -0.25), (15.5, -0.6))
    climbs = [Climb(line.reaches_s(x_m), rise_m, 0.8 * abs(rise_m) ** 0.5) for x_m, rise_m in moves]
    steps = ((Edge(3.2), 0.3), (Edge(7.7), 0.6), (near, 0.3), (far, 0.6))
    world = tuple(edge.floor_beyond(15.0 - edge.x_m, z_m) for edge, z_m in steps)
    mission = Mission("stairs", line.stopping_at(19.0, climbs), world)
    events = list(called_for(mission))
    events[4:6] = _support_lost(line, near), _recovered(line, far)
    return Course(mission, tuple(events), until_s=mission.trajectory.duration_s)


def _support_lost(line: Straight, edge: Edge) -> Event:
    return Event(Mode.AIR, line.reaches_s(edge.x_m) - _EARLY_S, label=edge.support_loss)


def _recovered(line: Straight, edge: Edge) -> Event:
    return Event(Mode.GROUND, line.reaches_s(edge.x_m) - _EARLY_S, label=edge.recovery)
