"""Calibration finds what the made-up vehicle was given, or says that it cannot."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabv.logs.calibration.estimate import Estimate, Undetermined, jackknife
from tabv.logs.calibration.measure import calibrate
from tabv.logs.calibration.thrust import signal_for, thrust_of
from tabv.onboard.errors import InputError


def assert_finds(estimate, truth, within):
    assert isinstance(estimate, Estimate), estimate
    assert abs(estimate.value - truth) <= estimate.uncertainty <= within


@pytest.mark.parametrize(
    "truth",
    [
        {"hover": 0.4, "curve": 0.0, "flown_curve": 0.0, "lag_s": 0.035, "delay_s": 0.01},
        {"hover": 0.3, "curve": 0.7, "flown_curve": 0.0, "lag_s": 0.02, "delay_s": 0.02},
        {"hover": 0.55, "curve": 0.3, "flown_curve": 0.8, "lag_s": 0.07, "delay_s": 0.004},
    ],
)
def test_finds_a_known_vehicle_as_its_battery_sags(write_log, truth):
    found = calibrate(write_log(sag=0.1, **truth))
    assert_finds(found.hover_thrust, truth["hover"], within=0.05 * truth["hover"])
    assert_finds(found.thrust_model_factor, truth["curve"], within=0.1)
    assert_finds(found.rate_lag_s, truth["lag_s"], within=0.007)
    assert_finds(found.rate_delay_s, truth["delay_s"], within=0.005)


@pytest.mark.parametrize(("share", "pump"), [(0.3, 0.2), (0.75, 0.03)])
def test_rolling_is_left_out_of_the_hover_thrust(write_log, share, pump):
    found = calibrate(write_log(roll_s=30.0, fly_s=8.0, rolling_share=share, pump=pump))
    assert found.hover_thrust.value == pytest.approx(0.4, rel=0.02)
    assert 3.0 < found.flight_s < 8.0


@pytest.mark.parametrize(("roll_s", "pump"), [(0.0, 0.2), (40.0, 0.2), (40.0, 0.02), (10.0, 0.0)])
def test_resting_or_rolling_is_no_flight(write_log, roll_s, pump):
    with pytest.raises(InputError, match="no flight in this log"):
        calibrate(write_log(roll_s=roll_s, fly_s=0.0, pump=pump))


@pytest.mark.parametrize("gust_rps2", [0.5, 25.0])
def test_a_plain_hover_gives_only_the_hover_thrust(write_log, gust_rps2):
    found = calibrate(write_log(pump=0.02, rock_rps=0.0, gust_rps2=gust_rps2))
    assert_finds(found.hover_thrust, 0.4, within=0.01)
    summary = found.summary()
    assert set(summary["undetermined"]) == {"thrust_model_factor", "rate_lag_s", "rate_delay_s"}
    assert summary["rate_lag_s"] is None


def test_dropouts_and_garbage_samples_are_passed_over(write_log):
    def spoil(topics):
        for times_s, fields in topics.values():
            for values in fields.values():
                if values.dtype == float:
                    values[(times_s > 110) & (times_s < 112)] = np.nan
                    values[len(values) // 2] = 1e30

    found = calibrate(write_log(edit=spoil))
    assert_finds(found.hover_thrust, 0.4, within=0.01)
    assert_finds(found.rate_lag_s, 0.035, within=0.007)


def test_says_what_the_log_lacks(write_log):
    log = write_log(base={}, edit=lambda topics: topics.pop("vehicle_torque_setpoint"), fly_s=8.0)
    found = calibrate(log)
    assert isinstance(found.rate_delay_s, Undetermined)
    assert "vehicle_torque_setpoint" in found.rate_delay_s.reason
    assert "rate_p" in found.summary()["undetermined"]


def test_parameters_count_as_they_were_last_set(write_log):
    changes = [(105.0, "MC_ROLLRATE_K", 2.0), (110.0, "THR_MDL_FAC", 0.5)]
    found = calibrate(write_log(changes=changes, fly_s=16.0))
    assert found.tuning["rate_p"] == [0.3, 0.15, 0.15]
    assert found.tuning["rate_d"] == [0.006, 0.003, 0.003]
    assert found.flown_factor == 0.5
    assert found.flight_s < 8.0


def test_a_log_of_days_is_refused(write_log):
    def stretch(topics):
        topics["vehicle_thrust_setpoint"][0][-1] += 1e6

    with pytest.raises(InputError, match="limit of 2 hours"):
        calibrate(write_log(edit=stretch, fly_s=1.0))


@given(st.floats(1e-3, 1.0), st.floats(0.0, 1.0))
def test_the_curve_and_its_inverse_agree(thrust, factor):
    assert thrust_of(signal_for(thrust, factor), factor) == pytest.approx(thrust)


def test_the_jackknife_of_a_mean_is_students_interval():
    samples = np.array([1.0, 4.0, 2.0, 8.0, 5.0, 7.0, 3.0, 6.0])
    (mean,) = jackknife(lambda kept: samples[kept].mean(keepdims=True), 8, systematic=0.0)
    assert mean.value == 4.5
    assert mean.uncertainty == pytest.approx(2.365 * samples.std(ddof=1) / 8**0.5, rel=1e-3)
