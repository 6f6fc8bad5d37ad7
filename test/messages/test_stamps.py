import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tabv.messages.stamps import Stamps

TRUE_S = 1000.0 + np.arange(500) * 0.01
ARRIVAL_S = TRUE_S + 0.004 + np.tile([0.0, 0.005, 0.002, 0.007], 125)


def ours(stamps_s, arrivals_s=ARRIVAL_S):
    stamps = Stamps()
    return np.array([stamps.ours(*pair) for pair in zip(stamps_s, arrivals_s, strict=True)])


def test_stamps_on_our_clock_are_left_alone():
    assert np.array_equal(ours(TRUE_S), TRUE_S)


@settings(max_examples=40)
@given(st.floats(-2e9, 2e9) | st.floats(-0.1, 0.1))
def test_any_offset_keeps_the_intervals_and_never_gives_the_future(offset_s):
    mapped_s = ours(TRUE_S + offset_s)
    assert np.diff(mapped_s) == pytest.approx(0.01, abs=1e-5)
    assert (mapped_s <= ARRIVAL_S + 1e-5).all()
    assert mapped_s == pytest.approx(TRUE_S, abs=0.03)


@pytest.mark.parametrize("jump_s", [-500.0, 500.0])
def test_their_clock_may_jump(jump_s):
    assert ours(TRUE_S + np.where(TRUE_S > 1002, jump_s, 0)) == pytest.approx(TRUE_S, abs=0.012)


def test_a_stream_without_stamps_is_timed_by_arrival():
    assert ours(np.zeros(len(TRUE_S))) == pytest.approx(ARRIVAL_S)


def test_a_stall_and_its_burst_do_not_look_fresh():
    stalled = (TRUE_S > 1002) & (TRUE_S < 1002.3)
    mapped_s = ours(TRUE_S - 77.0, np.where(stalled, 1002.3, ARRIVAL_S))
    assert mapped_s == pytest.approx(TRUE_S, abs=0.005)
