"""Which frames the selector sees: most are trivial, and the hard ones deserve the time."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from tabv.train.selector_data import Flights
from tabv.train.terrain import Kind

BATCH = 512
SPLITS = {"train": (0.0, 0.8), "validation": (0.8, 0.9), "test": (0.9, 1.0)}  # by episode
ALARM_PRIORITY = 25.0

Draws = tuple[np.ndarray, np.ndarray]  # episodes and frames, each `batches` by BATCH


def first_priorities(flights: Flights) -> np.ndarray:
    """By episode and frame: more near a switch, near the floor, and on rough floors."""
    low = flights.ranges_m[..., -1] < np.median(flights.ranges_m[:, 0]) + 0.15
    rough = low & (flights.kind >= Kind.ROLLING)
    priority = 0.3 + 0.7 * low + 2.0 * rough + 6.0 * _near_switch(flights)
    return (flights.sound * priority).astype(np.float32)


def with_alarms(
    priorities: np.ndarray, flights: Flights, draws: Draws, p_air: np.ndarray
) -> np.ndarray:
    """Raise the priority around the frames that came close to causing an extra switch."""
    alarms = np.zeros(priorities.shape, bool)
    alarms[draws] = np.where(flights.label[draws], p_air < 0.3, p_air > 0.3)
    alarms = maximum_filter1d(alarms, 5, axis=1) & ~_near_switch(flights) & flights.sound
    return priorities + np.float32(ALARM_PRIORITY) * alarms


def draw(priorities: np.ndarray, rng: np.random.Generator, split: str, batches: int) -> Draws:
    first, last = (round(share * len(priorities)) for share in SPLITS[split])
    cumulative = np.cumsum(priorities[first:last], dtype=np.float64)
    marks = rng.uniform(0.0, cumulative[-1], (batches, BATCH))
    episodes, frames = np.divmod(np.searchsorted(cumulative, marks, "right"), priorities.shape[1])
    return first + episodes, frames


def _near_switch(flights: Flights) -> np.ndarray:
    return maximum_filter1d(np.diff(flights.label, prepend=flights.label[:, :1]), 25, axis=1)
