"""A measured value with its uncertainty, or the reason why there is none."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats

_GROUPS = 8


@dataclass(frozen=True)
class Estimate:
    value: float
    uncertainty: float  # half of a 95% interval

    def __str__(self) -> str:
        return f"{self.value:.3f} +/- {self.uncertainty:.3f}"


@dataclass(frozen=True)
class Undetermined:
    reason: str

    def __str__(self) -> str:
        return f"not determined: {self.reason}"


def jackknife(
    fit: Callable[[np.ndarray], np.ndarray], count: int, systematic: float
) -> list[Estimate]:
    """Each value that `fit` makes of the indices of `count` samples in time order.

    Neighbouring samples are not independent, so whole stretches are left out in turn.
    `systematic` is the error that more samples would not show.
    """
    indices = np.arange(count)
    groups = np.array_split(indices, min(_GROUPS, count))
    fits = np.array([fit(np.delete(indices, group)) for group in groups])
    freedom = len(groups) - 1
    spreads = stats.t.ppf(0.975, freedom) * np.sqrt(freedom * fits.var(axis=0))
    pairs = zip(fit(indices), np.hypot(spreads, systematic), strict=True)
    return [Estimate(float(value), float(spread)) for value, spread in pairs]
