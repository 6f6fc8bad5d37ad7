import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tabv.evaluate.statistics import Rate, summarise
from tabv.evaluate.suites import SUITES
from tabv.evaluate.tables import refreshed, tables
from tabv.evaluate.targets import targets
from tabv.evaluate.trials.score import Score


def run(error_m=0.02, failure="", takeoffs=0, delays_ms=()):
    return Score(failure != "crashed", failure, error_m, 0.1, 0.15, 25.0, takeoffs, list(delays_ms))


def line(suite, row, method, *scores):
    return summarise(suite, row, method, dict(enumerate(scores)))


def verdicts(lines):
    return {target.name: target for target in targets(lines)}


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(0, 50), st.integers(1, 50))
def test_intervals_match_scipy(hits, misses):
    for count in (hits, hits + misses):
        exact = stats.binomtest(count, hits + misses).proportion_ci()
        assert Rate.of_trials(count, hits + misses).interval == pytest.approx(tuple(exact))
    _, high = Rate.of_events(hits, 0.25).interval
    assert stats.poisson.cdf(hits, high * 0.25) == pytest.approx(0.025)


def test_the_delay_limit_is_on_the_mean_of_absolute_delays():
    takeoff = line(
        "switching", SUITES["switching"][0], "learned", run(delays_ms=[-80]), run(delays_ms=[80])
    )
    assert takeoff.value("delay_ms") == 0
    assert not verdicts([takeoff])["takeoff: absolute_delay_ms"].holds


def test_a_crash_fails_a_row_whose_other_runs_are_good():
    flat = line("ground", SUITES["ground"][0], "learned", run(), run(math.nan, "crashed"))
    found = verdicts([flat])
    assert flat.failures == {1: "crashed"}
    assert found["flat-1.5: position_rmse_m"].holds
    assert not found["flat-1.5: position_rmse_m"].full_size
    assert not found["flat-1.5: success"].holds


def test_a_row_with_no_completed_run_holds_nothing():
    lines = [line("ground", SUITES["ground"][0], "learned", run(failure="crashed"))]
    assert not any(target.holds for target in targets(lines))
    assert "none" in tables(lines, targets(lines))["targets"]


def test_we_are_compared_with_the_better_baseline_on_each_rough_row():
    lines = []
    for n, row in enumerate(SUITES["ground"]):
        errors_m = {"learned": 0.02, "pid": 0.08 if n % 2 else 1.0, "nmpc": 1.0 if n % 2 else 0.02}
        lines += [line("ground", row, method, run(e)) for method, e in errors_m.items()]
    found = verdicts(lines)
    assert found[
        "not flat: our error over the better baseline's, geometric mean"
    ].value == pytest.approx(0.5)
    assert found["flat-1.8: pid against the paper's"].holds
    assert not found["flat-1.5: pid against the paper's"].holds


@pytest.mark.parametrize(("our_takeoffs", "holds"), [(1, True), (2, False)])
def test_failures_and_false_take_offs_count_together_against_the_rule(our_takeoffs, holds):
    lines = []
    for row in SUITES["hard-switching"]:
        lines += [line("", row, "learned", run()), line("", row, "rule", run(failure="fell"))]
    for row in SUITES["switching"][-4:]:
        lines += [
            line("", row, "learned", run(takeoffs=our_takeoffs)),
            line("", row, "rule", run(takeoffs=2)),
        ]
    assert targets(lines)[-1].limit == 5
    assert targets(lines)[-1].holds == holds


def test_only_the_marked_tables_that_were_made_are_replaced():
    page = (
        "a\n<!-- table: air -->\nold\n<!-- end -->\nb\n<!-- table: ground -->\nkept\n<!-- end -->\n"
    )
    once = refreshed(page, {"air": "| new |\n"})
    assert once == page.replace("old", "\n| new |\n")
    assert refreshed(once, {"air": "| new |\n"}) == once
