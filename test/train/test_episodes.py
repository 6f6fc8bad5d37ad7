import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tabv import share
from tabv.onboard.airframe import load_airframe
from tabv.train import terrain
from tabv.train.episodes import Mix, calls_for_air, cell, draw_episodes
from tabv.train.paths import MAX_ROLLING_SPEED_MPS, STEPS

AIRFRAME = load_airframe(share.AIRFRAME)
STEP = np.arange(STEPS)


def episode(seed, mix):
    episodes = draw_episodes(np.random.default_rng(seed), AIRFRAME, 1, mix)
    distances_m = episodes.distance_m[0, STEP]
    air = calls_for_air(np, AIRFRAME, episodes, 0, STEP, distances_m)
    floors_m = episodes.tracks[0, cell(np, distances_m), :, 0]
    return episodes, air, episodes.reference[0, STEP, 2] - floors_m.max(axis=1)


@settings(max_examples=40)
@given(st.integers(0, 10**6))
def test_the_label_is_air_wherever_the_reference_is_well_off_the_floor(seed):
    episodes, air, clearance_m = episode(seed, Mix(eventful=1.0))
    assert all(np.isfinite(table).all() for table in episodes)
    assert not air[0]
    assert air[clearance_m > 0.13].all()
    assert np.linalg.norm(episodes.reference[0, :, 3:5], axis=1).max() <= MAX_ROLLING_SPEED_MPS


@settings(max_examples=40)
@given(st.integers(0, 10**6))
def test_rough_floors_and_followed_ramps_never_call_for_air(seed):
    assert not episode(seed, Mix(eventful=0.0))[1].any()


def test_a_wheel_meets_a_step_as_a_circle_does():
    radius_m, step_m = AIRFRAME.wheels.radius_m, 0.04
    heights_m = np.tile(step_m * (terrain.DISTANCES_M > 2.995), (5, 1))
    before_m = np.clip(3.0 - terrain.DISTANCES_M, 0.0, radius_m)
    expected_m = np.maximum(step_m - radius_m + np.sqrt(radius_m**2 - before_m**2), 0.0)
    np.testing.assert_allclose(
        terrain.wheel_tracks(AIRFRAME, heights_m)[:, 0, 0], expected_m, atol=1e-9
    )
