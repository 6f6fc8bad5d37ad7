"""The in-process driver: the onboard objects against the plant, on a simulated clock."""

import math
from collections.abc import Callable
from itertools import count

from tabv.logs.flight import Flight
from tabv.onboard.airframe import Airframe
from tabv.onboard.controller import Controller
from tabv.onboard.mission import Mission
from tabv.onboard.reference import Reference
from tabv.onboard.signals import (
    CONTROL_PERIOD_S,
    REFERENCE_PERIOD_S,
    SELECTOR_PERIOD_S,
    Decision,
    Imu,
    ModeSelector,
    Odometry,
    Output,
    Phase,
    Preview,
    Tof,
    Tracker,
)
from tabv.sim.conditions import BENCHMARK, Conditions
from tabv.sim.plant import Message, Plant
from tabv.sim.recorder import Recorder

_REFERENCE_TICKS = round(REFERENCE_PERIOD_S / CONTROL_PERIOD_S)
_SELECTOR_TICKS = round(SELECTOR_PERIOD_S / CONTROL_PERIOD_S)
_SECOND_TICKS = round(1.0 / CONTROL_PERIOD_S)

Watcher = Callable[
    [float, list[Message], Preview | None, Decision | None, Output, Controller], object
]


def fly(
    mission: Mission,
    airframe: Airframe,
    tracker: Tracker,
    selector: ModeSelector,
    seed: int,
    conditions: Conditions = BENCHMARK,
    until_s: float = math.inf,
    each_second: Callable[[], object] | None = None,
    each_tick: Watcher | None = None,
) -> Flight:
    """Flies from rest to the disarm, a crash, or `until_s` after the trajectory's start.

    The tracker and the selector keep a history, so give each flight new ones.
    `each_second` is called as each second of the trajectory passes. `each_tick` is given the time,
    what arrived, the newest preview and decision, and the controller's output.
    """
    plant = Plant(airframe, mission.world, seed, conditions)
    recorder = Recorder(plant, mission, until_s)
    reference, controller = Reference(mission.trajectory), Controller(airframe, tracker)
    state = start_s = preview = decision = None
    p_air = math.nan
    for tick in count(1):
        arrived = plant.step()
        now_s = plant.time_s
        for message in arrived:
            if isinstance(message, Imu):
                controller.on_imu(message)
            elif isinstance(message, Tof):
                controller.on_tof(message)
                selector.on_tof(message)
            elif isinstance(message, Odometry):
                controller.on_odometry(message, now_s)
            else:
                controller.on_px4(message)
        if tick % _REFERENCE_TICKS == 0:
            preview = reference.tick(now_s, start_s)
            controller.on_preview(preview)
        if tick % _SELECTOR_TICKS == 0 and state and preview:
            decision = selector.tick(now_s, state, preview)
            controller.on_decision(decision)
            p_air = decision.p_air

        output = controller.tick(now_s)
        state, start_s = output.state, output.progress.start_s
        if output.setpoint is not None:
            plant.send(output.setpoint)
        if output.request is not None:
            plant.request(output.request)
        if output.progress.phase == Phase.READY:
            controller.start()

        if each_tick:
            each_tick(now_s, arrived, preview, decision, output, controller)
        if state:
            recorder.on_state(state)
        recorder.on_decision(Decision(now_s, controller.mode, p_air))
        recorder.on_progress(output.progress)
        recorder.record(arrived)
        if each_second and tick % _SECOND_TICKS == 0 and output.progress.phase == Phase.RUNNING:
            each_second()
        if recorder.ending():
            break
    return recorder.flight()
