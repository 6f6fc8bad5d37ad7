"""ULog files of made-up flights with known answers, written without pyulog."""

import struct

import numpy as np
import pytest
from scipy import signal

G = 9.81
STEP_S = 0.002
GAINS = {"P": 0.15, "I": 0.2, "D": 0.003, "K": 1.0}
PARAMETERS = {f"MC_{a}RATE_{t}": v for a in ("ROLL", "PITCH", "YAW") for t, v in GAINS.items()}


def message(kind, payload):
    return struct.pack("<Hc", len(payload), kind) + payload


def parameter(name, value):
    kind, code = ("int32_t", "<i") if isinstance(value, int) else ("float", "<f")
    key = f"{kind} {name}".encode()
    return message(b"P", bytes([len(key)]) + key + struct.pack(code, value))


def ulog(topics, parameters, changes=()):
    """`topics` maps a name to its times and its fields; `changes` are (time, name, value)."""
    head, logged = [b"ULog\x01\x12\x35\x01" + bytes(8), message(b"B", bytes(40))], []
    body = [(time_s, parameter(name, value)) for time_s, name, value in changes]
    for index, (name, (times_s, fields)) in enumerate(topics.items()):
        layout = "".join(
            f"float{f'[{values.shape[1]}]' if values.ndim > 1 else ''} {field};"
            for field, values in fields.items()
        )
        head.append(message(b"F", f"{name}:uint64_t timestamp;{layout}".encode()))
        logged.append(message(b"A", struct.pack("<BH", 0, index) + name.encode()))
        rows = np.column_stack(list(fields.values())).astype("<f4")
        for time_s, row in zip(times_s.tolist(), rows, strict=True):
            stamp = struct.pack("<HQ", index, round(time_s * 1e6))
            body.append((time_s, message(b"D", stamp + row.tobytes())))
    head += [parameter(name, value) for name, value in parameters.items()]
    return b"".join(head + logged + [data for _, data in sorted(body, key=lambda row: row[0])])


def wander(rng, count, cutoff_hz, size):
    noise = signal.lfilter(*signal.butter(2, cutoff_hz, fs=1 / STEP_S), rng.normal(size=count))
    return size * noise / noise.std()


def lagged(values, lag_s):
    keep = np.exp(-STEP_S / lag_s)
    return signal.lfilter([1 - keep], [1, -keep], values)


def rate_axis(rng, count, rock_rps, gust_rps2, gain, lag_s, delay_s):
    """Setpoint, torque command and rate, under a rate loop inside an attitude loop."""
    stick = wander(rng, count, 4.0, rock_rps).tolist()
    gusts = wander(rng, count, 5.0, gust_rps2).tolist()
    noise = rng.normal(0, 0.01, count).tolist()
    queue = [0.0] * round(delay_s / STEP_S)
    keep, torque, rate, angle, rows = np.exp(-STEP_S / lag_s).item(), 0.0, 0.0, 0.0, []
    for k in range(count):
        wanted = stick[k] - 3.0 * angle
        queue.append(0.15 * (wanted - rate - noise[k]))
        rows.append((wanted, queue[-1], rate + noise[k]))
        before, torque = torque, keep * torque + (1 - keep) * queue[k]
        rate += STEP_S * (gain * (before + torque) / 2 + gusts[k])
        angle += STEP_S * rate
    return np.array(rows).T


def flight_topics(
    seed=0, hover=0.4, curve=0.0, flown_curve=0.0, pump=0.2, sag=0.0, rock_rps=0.8, gust_rps2=1.0,
    lag_s=0.035, delay_s=0.01, roll_s=0.0, fly_s=30.0, rolling_share=0.5,
):  # fmt: skip
    """2 s at rest, `roll_s` on the wheels, `fly_s` in the air, and 2 s at rest."""
    rng = np.random.default_rng(seed)
    t = np.arange(0, 4 + roll_s + fly_s, STEP_S)
    armed = (t > 2) & (t < 2 + roll_s + fly_s)
    flying = armed & (t > 2 + roll_s)
    strength = 1 - sag * (t / t[-1] - 0.5)
    thrust = hover * np.exp(wander(rng, len(t), 1.0, pump)) / strength
    thrust = np.minimum(thrust * np.where(flying, 1.0, rolling_share) * armed, 1.0)

    def force(setpoint):
        u = np.linspace(0, 1, 2001)
        motor = np.interp(setpoint, flown_curve * u**2 + (1 - flown_curve) * u, u)
        return curve * motor**2 + (1 - curve) * motor

    lift = lagged(G * strength * force(thrust) / force(hover), lag_s)
    bumps = wander(rng, len(t), 3.0, 0.5) * armed
    accelerometer = rng.normal(0, 0.5, (len(t), 3))
    accelerometer[:, 2] -= np.where(flying, lift + 0.1 * bumps, G + bumps)
    axes = [rate_axis(rng, len(t), rock_rps, gust_rps2, g, lag_s, delay_s) for g in (90.0, 140.0)]
    wanted, torque, rate = np.stack([*axes, np.zeros((3, len(t)))], axis=2)

    def every(steps, **fields):  # PX4's default rates; it boots a while before it logs
        return t[::steps] + 100, {name: values[::steps] for name, values in fields.items()}

    return {
        "sensor_combined": every(2, gyro_rad=rate, accelerometer_m_s2=accelerometer),
        "vehicle_thrust_setpoint": every(10, xyz=np.outer(thrust, [0, 0, -1])),
        "vehicle_torque_setpoint": every(10, xyz=torque),
        "vehicle_rates_setpoint": every(10, roll=wanted[:, 0], pitch=wanted[:, 1]),
        "vehicle_land_detected": every(100, landed=~armed, ground_contact=~armed),
    }


@pytest.fixture(scope="session")
def write_log(tmp_path_factory):
    """Writes a flight's log and gives its path. `edit` may change the topics first."""

    def write(parameters=(), changes=(), edit=None, base=PARAMETERS, **flight):
        topics = flight_topics(**flight)
        if edit:
            edit(topics)
        values = base | {"THR_MDL_FAC": flight.get("flown_curve", 0.0)} | dict(parameters)
        path = tmp_path_factory.mktemp("log") / "flight.ulg"
        path.write_bytes(ulog(topics, values, changes))
        return path

    return write
