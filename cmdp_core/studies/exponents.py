"""Fit a power law y ∝ x^p, to arrays or to a sweep's table, and say how well p is known."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats
from cmdp_core.studies.averages import mean_band

if TYPE_CHECKING:
    import pandas as pd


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


def columns_of(table: "pd.DataFrame", y: str | None = None) -> tuple[list[str], list[str], str]:
    """A sweep's varied settings, those of them that a log axis can show, and its result."""
    names = list(table.columns)
    if "seed" not in names or "error" not in names:
        raise ValueError(f"table must come from sweep(), but has the columns {names}.")
    names.remove("error")
    varied, results = names[: names.index("seed")], names[names.index("seed") + 1 :]
    if not results:
        raise ValueError(f"Every cell failed, the first with {table.error.iloc[0]}")
    if y is not None and y not in results:
        raise ValueError(f"y must be one of {results}, not {y!r}.")
    positive = [n for n in varied if all(isinstance(v, int | float) and v > 0 for v in table[n])]
    return varied, [name for name in positive if table[name].nunique() > 1], y or results[0]


def curves(table: "pd.DataFrame", x: str, y: str) -> dict[str, "pd.DataFrame"]:
    """For each choice of the other settings, ``y`` as a table of seeds by values of ``x``.

    A value at which every seed failed is left out, and then any seed with a failed cell.
    """
    others = {name: _names(table[name]) for name in columns_of(table)[0] if name != x}
    labels = [
        ", ".join(f"{name} = {values[row]}" for name, values in others.items())
        for row in range(len(table))
    ]
    return {
        str(label): rows.pivot_table(y, "seed", x).dropna()
        for label, rows in table.groupby(np.array(labels), sort=False)
    }


def _names(values: Iterable[Any]) -> list[str]:
    """A name for each value. Different ones that print alike, such as two lambdas, are numbered."""
    names: list[str] = []
    met: dict[str, dict[Any, int]] = {}
    for value in values:
        name = str(getattr(value, "__name__", value))
        key = value if isinstance(value, Hashable) else id(value)
        alike = met.setdefault(name, {})
        count = alike.setdefault(
            name if isinstance(value, float | list | tuple) else key, len(alike) + 1
        )
        names.append(name if count == 1 else f"{name} ({count})")
    return names


def sweep_exponents(
    table: "pd.DataFrame", y: str | None = None, *, confidence: float = 0.95
) -> "pd.DataFrame":
    """The p of ``y`` ∝ setting^p, for each numeric setting at each choice of the others.

    The interval covers the luck of the seeds, and not a bend in the curve. Where no power law
    can be fitted, ``error`` says why.
    """
    import pandas as pd

    _, numeric, y = columns_of(table, y)
    confidence = validation.number("confidence", confidence, 0, 1, ends="()")
    rows = []
    for x in numeric:
        for label, samples in curves(table, x, y).items():
            try:
                validation.integer("The number of seeds with no failed cell", len(samples))
                fit = [*fit_exponent(samples.columns, samples, confidence=confidence), ""]
            except ValueError as error:
                fit = [*[np.nan] * 4, str(error)]
            rows.append([x, label, len(samples), *fit])
    columns = ["setting", "at", "seeds", "exponent", "low", "high", "scale", "error"]
    return pd.DataFrame(rows, columns=columns)
