"""Fit a power law y ∝ x^p, and say how well p is known."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from cmdp_core.numerics.arrays import Floats
from cmdp_core.runs import validation
from cmdp_core.studies.averages import mean_band


class Exponent(NamedTuple):
    """The fitted law is ``scale * x**value``; ``low`` to ``high`` is an interval for ``value``."""

    value: float
    low: float
    high: float
    scale: float


def fit_exponent(x: Any, y: Any, *, confidence: float = 0.95) -> Exponent:
    """The least-squares slope of log y against log x.

    Given ``y`` as (samples, len(x)), with independent rows such as seeds, it fits their mean, and
    the interval is the jackknife's over rows. That holds even if a row's entries share their luck,
    as points of one run do, and it covers sampling error alone: not a bend in the curve.
    Given one row, the interval comes from the scatter about the line, which takes three points.
    """
    x = validation.array("x", x, ("n",))
    rows = np.atleast_2d(validation.array("y", y, (len(x),), ("samples", len(x))))
    confidence = validation.number("confidence", confidence, 0, 1, ends="()")
    validation.integer("The number of different x", len(set(x)), 3 if len(rows) == 1 else 2)
    log_x, log_y = _log("x", x), _log("y", rows.mean(0))
    slope, intercept = np.polyfit(log_x, log_y, 1)
    if len(rows) == 1:
        variance = np.sum((log_y - intercept - slope * log_x) ** 2) / (len(x) - 2)
        error = np.sqrt(variance / (len(x) * log_x.var()))
        margin = stdtrit(len(x) - 2, (1 + confidence) / 2) * error
    else:
        others = (rows.sum(0) - rows) / (len(rows) - 1)
        slopes = np.polyfit(log_x, _log("y, less one sample,", others).T, 1)[0]
        band = mean_band((len(rows) - 1) * slopes, confidence=confidence)
        margin = band.high - band.mean
    return Exponent(*map(float, (slope, slope - margin, slope + margin, np.exp(intercept))))


def _log(name: str, values: Floats) -> Floats:
    validation.require(name, values, values > 0, "must be positive to fit an exponent")
    return np.log(values)
