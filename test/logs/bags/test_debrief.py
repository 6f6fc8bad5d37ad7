"""`tabv report`, against what the simulation knows to be true."""

import pytest

from tabv.logs.bags.debrief import Debrief
from tabv.logs.bags.reader import read_ticks
from tabv.logs.bags.replay import Replay
from tabv.logs.bags.storage import Bag
from tabv.messages.streams import Stream


def debrief_of(ticks):
    debrief = Debrief("bag")
    for tick in ticks:
        debrief.add(tick)
    events, inputs, timing, _ = debrief.tables()
    by_name = [{row[0]: row[1:] for row in table.rows} for table in (inputs, timing)]
    return debrief, [dict(zip(events.headings, r, strict=True)) for r in events.rows], *by_name


def test_the_bag_tells_the_flight_as_it_was(gap):
    truth = gap[0]
    debrief, events, inputs, timing = debrief_of(read_ticks(Bag(gap[1])))
    flight = debrief.flight()
    assert (flight.outcome, flight.switches) == ("completed", truth.switches)
    assert flight.mission.world == truth.mission.world
    assert flight.position_rmse_m == pytest.approx(truth.position_rmse_m, abs=0.01)
    take_off = next(event for event in events if event["Event"] == "Switch 1, to Air")
    assert float(take_off["P(air)"]) >= 0.5 and take_off["PX4"] == "armed, Offboard"
    assert inputs["/Odometry"][1:3] == ["10.0", "100"] and float(inputs["/Odometry"][3]) > 10
    assert timing["controller"][1:] == ["200.0", "0"]


def test_a_fault_comes_with_the_silence_that_caused_it_and_late_ticks_show(roll, tmp_path):
    def spoilt():
        for tick in read_ticks(Bag(roll[1])):
            lost = Stream.DECISION if tick.now_s > 6.3 else None
            if tick.node == "controller":
                if tick.now_ns == 2_005_000_000:
                    continue
                messages = [message for message in tick.messages if message[0] is not lost]
                late_ns = 2_000_000 * (tick.now_ns == 3_005_000_000)
                tick = tick._replace(now_ns=tick.now_ns + late_ns, busy_ns=10**5, messages=messages)
            yield tick

    debrief, events, _, timing = debrief_of(map(Replay().run, spoilt()))
    (fault,) = [event for event in events if event["Event"].startswith("Fault")]
    *_, silences_ms = fault.values()
    assert fault["Event"] == "Fault: the selector is silent; Stopping"
    assert float(silences_ms.split()[-1]) == pytest.approx(300, abs=10)
    assert timing["controller"][2:] == ["1", "0.00", "0.00", "2.00", "0.10", "0.10", "0.10"]
    assert debrief.flight().reason == "the selector is silent"


def test_a_bag_with_no_estimate_still_gets_its_tables(roll, copy_bag, tabv, tmp_path):
    bag = copy_bag(roll[1], tmp_path / "<b>", lambda _, t, raw: raw if t < 0.051 else None)
    assert tabv("report", bag, "--out", tmp_path / "out")[0] == 0
    page = (tmp_path / "out/report.html").read_text()
    assert "the bag ends while WAITING" in page and "/fmu/out/sensor_combined" in page
    assert "<b>" not in page and "<svg" not in page
