import math
from itertools import groupby

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tabv import share, stack
from tabv.baselines.rule import RuleSelector
from tabv.evaluate.trials.methods import LiteralRuleSelector
from tabv.onboard.airframe import load_airframe
from tabv.onboard.errors import InputError
from tabv.onboard.signals import PREVIEW_SAMPLES, PREVIEW_STEP_S, Mode, Preview, State, Tof

AIRFRAME = load_airframe(share.AIRFRAME)
RIDE_M = AIRFRAME.ride_range_m


def modes(kind, ranges_m, pitch_rad=0.0, climb_mps=0.0):
    """The mode on each frame, after a second at rest and level."""
    selector, found = kind(AIRFRAME), []
    for frame, range_m in enumerate([RIDE_M] * 50 + ranges_m):
        now_s, resting = 0.02 * frame, frame < 50
        rotation = Rotation.from_euler("y", 0.0 if resting else pitch_rad).as_matrix()
        samples = np.zeros((PREVIEW_SAMPLES, 7))
        if not resting:
            samples[:, 2] = climb_mps * PREVIEW_STEP_S * (frame - 50 + np.arange(PREVIEW_SAMPLES))
            samples[:, 5] = climb_mps
        selector.on_tof(Tof(now_s, range_m))
        state = State(now_s, np.zeros(3), np.zeros(3), rotation, np.zeros(3))
        found.append(selector.tick(now_s, state, Preview(now_s, samples, math.inf)).mode)
    return found[50:]


@pytest.mark.parametrize("kind", [RuleSelector, LiteralRuleSelector])
def test_an_edge_is_confirmed_in_two_frames_and_the_floor_is_taken_again(kind):
    found = modes(kind, [RIDE_M + 0.2] * 10 + [RIDE_M] * 30)
    assert found.index(Mode.AIR) == 1
    assert [mode for mode, _ in groupby(found)] == [Mode.GROUND, Mode.AIR, Mode.GROUND]


@pytest.mark.parametrize("invalid", [math.nan, math.inf, 0.0, 655.35, AIRFRAME.tof.range_m[1]])
def test_a_short_dropout_launches_only_the_literal_rule(invalid):
    ranges_m = [invalid] * 2 + [RIDE_M] * 5
    assert Mode.AIR not in modes(RuleSelector, ranges_m)
    assert Mode.AIR in modes(LiteralRuleSelector, ranges_m)


def test_a_long_dropout_means_no_floor():
    assert modes(RuleSelector, [math.inf] * 15)[-1] == Mode.AIR


def test_braking_nose_up_launches_only_the_literal_rule():
    mount_m = Rotation.from_euler("y", -0.5).apply(AIRFRAME.tof.position_m)
    ranges_m = [(AIRFRAME.wheels.radius_m + mount_m[2]) / math.cos(0.5)] * 10
    assert Mode.AIR not in modes(RuleSelector, ranges_m, pitch_rad=-0.5)
    assert Mode.AIR in modes(LiteralRuleSelector, ranges_m, pitch_rad=-0.5)


def test_it_takes_off_on_a_climb_and_not_on_a_descent():
    assert modes(RuleSelector, [RIDE_M] * 15, climb_mps=0.5)[-1] == Mode.AIR
    assert Mode.AIR not in modes(RuleSelector, [RIDE_M] * 15, climb_mps=-0.5)


def test_the_literal_rule_cannot_be_chosen_for_a_flight():
    with pytest.raises(InputError, match="literal"):
        stack.make_selector("literal", AIRFRAME, share.MODELS)
