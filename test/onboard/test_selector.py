import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabv import share
from tabv.onboard.airframe import load_airframe
from tabv.onboard.selector import Hysteresis, LearnedSelector
from tabv.onboard.signals import PREVIEW_SAMPLES, PREVIEW_STEP_S, Mode, Preview, State, Tof

AIRFRAME = load_airframe(share.AIRFRAME)
FLOOR_M = AIRFRAME.ride_range_m


@given(st.lists(st.tuples(st.sampled_from([0.0, 0.2, 0.21, 0.49, 0.5, 1.0]), st.integers(1, 9))))
def test_hysteresis_switches_exactly_when_the_last_frames_say_so(runs):
    probabilities = np.array([p for p, length in runs for _ in range(length)])
    hysteresis, expected = Hysteresis(), Mode.GROUND
    for end, p_air in enumerate(probabilities, 1):
        if end >= 2 and (probabilities[end - 2 : end] >= 0.5).all():
            expected = Mode.AIR
        elif end >= 8 and (probabilities[end - 8 : end] <= 0.2).all():
            expected = Mode.GROUND
        assert hysteresis.update(p_air) == expected


def modes(ranges_m, height_m=0.0):
    """The shipped selector's modes while moving level at 1 m/s; None is a silent sensor."""
    selector, velocity = LearnedSelector(share.MODELS, AIRFRAME), np.array([1.0, 0.0, 0.0])
    samples = np.zeros((PREVIEW_SAMPLES, 7))
    samples[:, 0], samples[:, 3] = PREVIEW_STEP_S * np.arange(PREVIEW_SAMPLES), 1.0
    chosen = []
    for frame, range_m in enumerate(ranges_m):
        now_s = 0.02 * frame
        if range_m is not None:
            selector.on_tof(Tof(now_s, range_m))
        state = State(now_s, np.array([0.0, 0.0, height_m]), velocity, np.eye(3), np.zeros(3))
        chosen.append(selector.tick(now_s, state, Preview(now_s, samples, np.inf)).mode)
    return chosen


def test_a_gap_is_flown_from_its_second_frame_and_then_rolling_resumes():
    chosen = modes([FLOOR_M] * 30 + [FLOOR_M + 0.2] * 30 + [FLOOR_M] * 30)
    assert chosen.index(Mode.AIR) == 31
    assert chosen[-1] == Mode.GROUND


@pytest.mark.parametrize("invalid", [None, np.nan, np.inf, 0.0, 20.0, 655.35])
def test_a_dead_sensor_neither_launches_nor_drops_the_vehicle(invalid):
    assert set(modes([FLOOR_M] * 30 + [invalid] * 60)) == {Mode.GROUND}
    assert set(modes([FLOOR_M + 0.5] * 30 + [invalid] * 60)[2:]) == {Mode.AIR}


def test_a_bounce_is_no_reason_to_fly_unless_the_floor_has_gone(monkeypatch):
    monkeypatch.setattr("tabv.onboard.model.Model.probe_error", lambda _: 0.0)
    monkeypatch.setattr("tabv.onboard.model.Model.run", lambda _: np.array([0.0, 1.0]))
    assert modes([FLOOR_M + 0.06] * 5, height_m=0.06)[-1] == Mode.GROUND
    assert modes([FLOOR_M + 0.3] * 5, height_m=0.06)[-1] == Mode.AIR
    assert modes([FLOOR_M + 0.06] * 5)[-1] == Mode.AIR
