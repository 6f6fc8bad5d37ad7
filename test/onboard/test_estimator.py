"""The estimator against an analytic drive, whose IMU readings come from SciPy and differences."""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tabv import share
from tabv.onboard.airframe import LidarMount, load_airframe
from tabv.onboard.estimator import Estimator
from tabv.onboard.signals import Imu, Odometry

AIRFRAME = load_airframe(share.AIRFRAME)
STEP_S, REST_S = 0.005, 5.0


@dataclass(frozen=True)
class Drive:
    time_s: np.ndarray
    position_m: np.ndarray
    velocity_mps: np.ndarray
    attitude: Rotation
    gyro_rps: np.ndarray
    force_mps2: np.ndarray


@cache
def drive(duration_s=12.0, straight_s=0.0):
    """Hangs 4° off level and swings, then rolls at 1.5 m/s, pitching and (later) turning."""
    time_s = np.arange(0.0, duration_s, STEP_S)

    def ramp(since_s):
        return 0.5 - 0.5 * np.cos(np.pi * np.clip((time_s - since_s) / 2.0, 0.0, 1.0))

    yaw = 1.5 * ramp(REST_S + straight_s) * np.sin(0.5 * (time_s - REST_S - straight_s))
    pitch = 0.07 + 0.03 * np.sin(4.0 * time_s) + 0.4 * ramp(REST_S) * np.sin(2.0 * time_s)
    velocity = 1.5 * ramp(REST_S)[:, None] * np.c_[np.cos(yaw), np.sin(yaw), 0.0 * yaw]
    position = (np.cumsum(velocity, axis=0) - 0.5 * velocity) * STEP_S
    attitude = Rotation.from_euler("ZY", np.c_[yaw, pitch])
    gyro, force = np.zeros((2, len(time_s), 3))
    gyro[2:] = (attitude[:-2].inv() * attitude[2:]).as_rotvec() / (2 * STEP_S)
    acceleration = (velocity[2:] - velocity[:-2]) / (2 * STEP_S)
    force[2:] = attitude[1:-1].inv().apply(acceleration + np.array([0.0, 0.0, 9.81]))
    return Drive(time_s, position, velocity, attitude, gyro, force)


def estimate(
    truth,
    seed=0,
    mount_deg=(0.0, 0.0, 0.0),
    frame_deg=(1.0, 0.0, 0.0),
    every=20,
    clock_s=0.0,
    force_bias=None,
    on_level_floor=False,
    deliver=lambda time_s, odometry: [odometry],
):
    """Errors in position, velocity and attitude after the rest, and the estimator."""
    rng = np.random.default_rng(seed)
    count = len(truth.time_s)
    lidar = LidarMount(position_m=(0.03, 0.0, 0.06), roll_pitch_yaw_deg=mount_deg)
    estimator = Estimator(AIRFRAME.model_copy(update={"lidar": lidar}))
    to_odometry = Rotation.from_euler("xyz", frame_deg, degrees=True).inv()
    noise = Rotation.from_rotvec(rng.normal(0.0, math.radians(0.2), (count, 3)))
    mount = Rotation.from_euler("xyz", mount_deg, degrees=True)
    quaternions = (to_odometry * truth.attitude * mount * noise).as_quat()
    positions = to_odometry.apply(truth.position_m + truth.attitude.apply(lidar.position_m))
    positions += rng.normal(0.0, 0.005, (count, 3)) + np.array([3.0, -2.0, 1.0])
    gyro = truth.gyro_rps + rng.normal(0.0, 0.01, (count, 3)) + rng.normal(0.0, 0.002, 3)
    force = truth.force_mps2 + rng.normal(0.0, 0.3, (count, 3))
    force += rng.normal(0.0, 0.03, 3) if force_bias is None else force_bias
    states = []
    for index, now_s in enumerate(truth.time_s.tolist()):
        if index >= 2 and index % 2 == 0:
            estimator.on_imu(Imu(now_s, gyro[index], force[index]))
        if (taken := index - 8) >= 0 and taken % every == 0:
            pose = Odometry(now_s - 0.04 + clock_s, positions[taken], quaternions[taken])
            for odometry in deliver(now_s, pose):
                estimator.on_odometry(odometry, now_s)
        state = estimator.state(now_s)
        if now_s >= REST_S:
            estimator.frame.fixed, estimator.on_level_floor = True, on_level_floor
            states.append(state)
    tail = slice(-len(states), None)
    turned = Rotation.from_matrix([state.rotation for state in states]) * truth.attitude[tail].inv()
    position = np.array([state.position_m for state in states]) - truth.position_m[tail]
    velocity = np.array([state.velocity_mps for state in states]) - truth.velocity_mps[tail]
    return position, velocity, turned.as_rotvec(), estimator


def rms(errors):
    return math.sqrt(np.mean(np.sum(errors**2, axis=1)))


@pytest.mark.parametrize(
    "setup",
    [
        {},
        {"frame_deg": (3.0, -4.0, 130.0)},
        {"mount_deg": (180.0, 0.0, 0.0), "frame_deg": (180.0, 4.0, 0.0)},
        {"mount_deg": (0.0, 37.0, 90.0), "frame_deg": (0.0, 41.0, 90.0)},
        {"every": 1},
        {"clock_s": -1.7e9},
        {"clock_s": 250.0},
    ],
    ids=str,
)
def test_follows_the_truth(setup):
    position, velocity, attitude, estimator = estimate(drive(), **setup)
    assert not estimator.fault
    assert rms(position) < 0.02
    assert rms(velocity) < 0.04
    assert rms(attitude) < math.radians(0.35)


def test_learns_a_clock_offset_that_looks_like_latency():
    position, *_ = estimate(drive(), clock_s=-0.06)
    assert rms(position[-600:]) < 0.025  # 60 ms is 90 mm at this speed


def test_height_does_not_move_when_a_late_turn_reveals_the_tilt():
    truth = drive(duration_s=30.0, straight_s=17.0)
    position, _, attitude, _ = estimate(truth, force_bias=(0.08, 0.0, 0.0))
    before_turn = int(17.0 / STEP_S)
    assert abs(attitude[:200, 1].mean()) > math.radians(0.3)
    assert abs(attitude[-200:, 1].mean()) < math.radians(0.15)
    assert abs(position[-200:, 2].mean() - position[before_turn, 2]) < 0.025


def test_a_level_floor_reveals_the_tilt_without_a_turn():
    truth = drive(straight_s=17.0)
    position, *_ = estimate(truth, force_bias=(0.08, 0.0, 0.0), on_level_floor=True)
    assert abs(position[-100:, 2].mean() - position[-700:-600, 2].mean()) < 0.01  # over 4.5 m


def test_single_bad_poses_are_ignored():
    spoil = {
        30: lambda pose: replace(pose, time_s=pose.time_s + 1.0),
        60: lambda pose: replace(pose, position_m=pose.position_m * math.nan),
        65: lambda pose: replace(pose, position_m=pose.position_m + 1.0),
        70: lambda pose: replace(pose, quaternion_xyzw=np.zeros(4)),
        75: lambda pose: replace(pose, quaternion_xyzw=np.array([0.0, 0.0, 0.8, 0.6])),
        85: lambda pose: replace(pose, time_s=pose.time_s - 0.25),
        90: lambda pose: replace(pose, time_s=math.nan),
    }

    def deliver(now_s, pose):
        return [spoil.get(int(now_s * 10), lambda pose: pose)(pose)]

    position, _, attitude, estimator = estimate(drive(), deliver=deliver)
    assert not estimator.fault
    assert np.abs(attitude).max() < math.radians(1.0)
    assert np.abs(position).max() < 0.04


@pytest.mark.parametrize(
    ("gyro_rps", "force_mps2"), [(0, math.nan), (math.inf, 0), (0, 1e6), (0, 150), (0, 28), (20, 0)]
)
def test_one_bad_imu_sample_is_not_blamed_on_the_odometry(gyro_rps, force_mps2):
    truth = drive()
    truth = replace(truth, gyro_rps=truth.gyro_rps.copy(), force_mps2=truth.force_mps2.copy())
    truth.gyro_rps[1604, 0] += gyro_rps
    truth.force_mps2[1604, 0] += force_mps2
    position, _, _, estimator = estimate(truth)
    assert not estimator.fault
    assert rms(position[-400:]) < 0.025


@pytest.mark.parametrize(
    ("shift_m", "word"),
    [
        (lambda since_s: math.nan, "missing"),
        (lambda since_s: 1.0, "jumped"),
        (lambda since_s: 0.5 * since_s**2, "running away"),
    ],
)
def test_wrong_odometry_is_dropped_for_dead_reckoning(shift_m, word):
    def deliver(now_s, pose):
        shift = np.array([shift_m(now_s - 9.0) if now_s > 9.0 else 0.0, 0.0, 0.0])
        return [replace(pose, position_m=pose.position_m + shift)]

    position, velocity, _, estimator = estimate(drive(), deliver=deliver)
    assert word in estimator.fault
    assert np.abs(position).max() < 0.4
    assert np.abs(velocity[-1]).max() < 0.2


@pytest.mark.parametrize("age_s", [-1.0, 1.3])
def test_poses_from_the_future_or_long_ago_do_not_count(age_s):
    estimator = Estimator(AIRFRAME)
    for index in range(400):
        now_s = 0.01 * index
        estimator.on_imu(Imu(now_s, np.zeros(3), np.array([0.0, 0.0, 9.81])))
        if index % 10 == 0 and (index == 0 or index >= 150):
            stamp_s = now_s - age_s * (index > 0)
            estimator.on_odometry(Odometry(stamp_s, np.zeros(3), np.array([0.0, 0, 0, 1])), now_s)
    estimator.state(4.0)
    assert "late" in estimator.fault


def test_the_rest_starts_again_when_the_vehicle_is_moved():
    estimator = Estimator(AIRFRAME)
    for index in range(400):
        now_s = 0.01 * index
        estimator.on_imu(Imu(now_s, np.zeros(3), np.array([0.0, 0.0, 9.81])))
        if index % 10 == 0:
            position = np.array([0.05 * (now_s > 2.0), 0.0, 0.0])
            estimator.on_odometry(Odometry(now_s, position, np.array([0.0, 0, 0, 1])), now_s)
    assert 1.5 < estimator.frame.rest_s < 2.0
    assert np.abs(estimator.state(4.0).position_m).max() < 0.003
