"""Where the checks measure, and their 99% intervals."""

from typing import Any

import numpy as np
from scipy.special import betaincinv

from cmdp_core.studies.averages import Band, mean_band

CONFIDENCE = 0.99


def checkpoints(last: int, *, first: int = 1, points: int = 60) -> Any:
    """Whole numbers in about equal ratios."""
    return np.unique(np.geomspace(first, last, points).round().astype(np.int64))


class Interval(Band):
    """Estimates with their ``CONFIDENCE`` intervals."""


def means(samples: Any, *, claimed: int = 1) -> Interval:
    """Student's intervals, which hold at ``claimed`` points together (Bonferroni)."""
    return Interval(*mean_band(samples, confidence=1 - (1 - CONFIDENCE) / claimed))


def shares(events: Any, *, claimed: int = 1) -> Interval:
    """How often an event happened, over runs on the first axis: Clopper and Pearson's interval."""
    count, runs, tail = np.sum(events, axis=0), len(events), (1 - CONFIDENCE) / claimed / 2
    low = np.where(count > 0, betaincinv(np.maximum(count, 1), runs - count + 1, tail), 0.0)
    high = np.where(count < runs, betaincinv(count + 1, np.maximum(runs - count, 1), 1 - tail), 1)
    return Interval(count / runs, low, high)
