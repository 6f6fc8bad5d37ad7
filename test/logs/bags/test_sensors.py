"""`tabv replay --mission --start` on bags that another library wrote, of the sensors alone."""

import csv

import pytest
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin

from tabv.logs.bags.storage import Bag

SENSORS = ("/fmu/out/sensor_combined", "/Odometry", "/tof/range")
UNIX_NS = 1_800_000_000 * 10**9


def sensors(begin_s=0.0, end_s=99.0, topics=SENSORS):
    return lambda topic, t, raw: raw if topic in topics and begin_s <= t < end_s else None


def test_the_sensors_alone_give_the_flights_switches(gap, copy_bag, tabv, tmp_path):
    flight, start_s = gap[0], 0.01 - gap[0].time_s[0]
    bag = copy_bag(gap[1], tmp_path / "bag", sensors(), StoragePlugin.SQLITE3, shift_ns=UNIX_NS)
    options = "--mission", "gap", "--start", UNIX_NS / 1e9 + start_s, "--out", tmp_path, "--json"
    status, summary = tabv("replay", bag, *options)
    assert (status, summary["max_setpoint_difference"], summary["engaged"]) == (0, None, True)
    rows = list(csv.DictReader((tmp_path / "replay.csv").read_text().splitlines()))
    air_s = [float(row["bag_time_s"]) - start_s for row in rows if row["mode"] == "air"]
    assert [air_s[0], air_s[-1]] == pytest.approx([s.time_s for s in flight.switches], abs=0.07)
    assert "Fault" not in (tmp_path / "replay.html").read_text()


def test_too_little_rest_before_the_start_never_engages(roll, copy_bag, tabv, tmp_path):
    bag = copy_bag(roll[1], tmp_path / "bag", sensors(end_s=2.5))
    status, summary = tabv("replay", bag, "--mission", "gap", "--start", 1, "--json")
    assert (status, summary["engaged"]) == (1, False) and "stand still" in summary["status"]


@pytest.mark.parametrize("storage", StoragePlugin)
@pytest.mark.parametrize("mode", ["NONE", "FILE", "MESSAGE"])
def test_split_and_compressed_bags_are_read_in_order(roll, copy_bag, tmp_path, storage, mode):
    def entries(path):
        found = Bag(path).entries(lambda topic: topic.name in SENSORS)
        return [(time_ns, topic.name, raw) for topic, time_ns, raw in found if time_ns < 0.401e9]

    compression = CompressionMode[mode], CompressionFormat.ZSTD
    for number, span_s in ((9, (0, 0.201)), (10, (0.201, 0.401))):
        part = copy_bag(roll[1], tmp_path / f"run_{number}", sensors(*span_s), storage, compression)
        (file,) = part.glob("run_*")
        file.rename(tmp_path / file.name)
    found = entries(tmp_path)
    assert sorted(found) == sorted(entries(roll[1])) and len(found) > 70
    assert [entry[0] for entry in found] == sorted(entry[0] for entry in found)


@pytest.mark.parametrize(
    ("topics", "options", "message"),
    [
        (SENSORS, (), "--mission FILE --start SECONDS"),
        (SENSORS, ("--mission", "gap"), "go together"),
        (SENSORS, ("--mission", "gap", "--start", "nan"), "--start must be"),
        (SENSORS, ("--mission", "gap", "--start", 60), "outside the bag, which lasts 0.9"),
        (SENSORS[:2], ("--mission", "gap", "--start", 0.5), "no sensor_msgs/msg/Range"),
    ],
)
def test_what_is_missing_is_named(roll, copy_bag, tabv, tmp_path, topics, options, message):
    bag = copy_bag(roll[1], tmp_path / "bag", sensors(end_s=1.0, topics=topics))
    status, said = tabv("replay", bag, *options)
    assert status == 2 and message in said
