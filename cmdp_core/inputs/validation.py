"""Checks at the door. Each returns the one type that compiled code expects, or names the fault."""

import inspect
import math
import sys
from collections.abc import Callable, Iterable, Sized
from numbers import Real
from typing import Any

import numpy as np

from cmdp_core.inputs.memory import memory_limit
from cmdp_core.numerics.arrays import Floats

TOLERANCE = 1e-6
"""How far rounding, single precision included, may carry a sum or a bound."""


def integer(name: str, value: Any, low: int = 1, high: float = math.inf) -> int:
    """A whole number from ``low`` to ``high``; 1e4 and NumPy's integers count."""
    if not (_is_number(value) and value == int(value) and low <= value <= high):
        allowed = f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,.0f}"
        raise ValueError(f"{name} must be a whole number {allowed}, not {value!r}.")
    return int(value)


def number(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, ends: str = "[]"
) -> float:
    """A finite number in an interval; ``ends`` is its brackets, such as "(]"."""
    if _is_number(value):
        above = value >= low if ends[0] == "[" else value > low
        below = value <= high if ends[1] == "]" else value < high
        if above and below:
            return float(value)
    interval = f"{ends[0]}{low:g}, {high:g}{ends[1]}"
    raise ValueError(f"{name} must be a finite number in {interval}, not {value!r}.")


def choice(name: str, value: Any, options: Iterable[str]) -> str:
    """One of the lower-case ``options``, whatever its case and outer spaces."""
    options = list(options)
    if not (isinstance(value, str) and value.strip().lower() in options):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}.")
    return value.strip().lower()


def seeds(value: Any) -> list[int]:
    """Distinct seeds, given as a list or as how many."""
    if not isinstance(value, Iterable):
        return list(range(integer("seeds", value, 1, 1e6)))
    if isinstance(value, Sized):
        integer("The number of seeds", len(value), 1, 1e6)
    result = [integer("seeds", seed, 0) for seed in value]
    if not 0 < len(result) == len(set(result)):
        raise ValueError(f"seeds must be a count, or one or more distinct seeds, not {result}.")
    return result


def function(name: str, value: Callable[..., Any], *parameters: str) -> None:
    """Refuse a user's function or class that cannot take just these arguments, in this order."""
    try:
        given = inspect.signature(value, follow_wrapped=False).bind(*parameters).arguments
    except TypeError as error:
        raise ValueError(f"{name} must take ({', '.join(parameters)}), but: {error}.") from None
    except ValueError:  # some built-in functions publish no signature
        return
    for own, meant in given.items():
        if own in parameters and isinstance(meant, str) and own != meant:
            raise ValueError(
                f"{name} must take ({', '.join(parameters)}) in that order, but its {own} stands "
                f"in the place of {meant}."
            )


def array(name: str, value: Any, *shapes: tuple[int | str, ...]) -> Floats:
    """A private, finite float64 copy with one of ``shapes``.

    A word in a shape, as in ``("S", "A", "S")``, is any positive size, the same at each use.
    """
    try:
        result = np.array(value, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of numbers ({error}).") from None
    if not any(_fits(result.shape, shape) for shape in shapes):
        allowed = " or ".join(f"({', '.join(map(str, shape))})" for shape in shapes)
        raise ValueError(f"{name} must have shape {allowed}, not {result.shape}.")
    require(name, result, np.isfinite(result), "must be finite")
    return result


def require(name: str, values: Any, holds: Any, rule: str, verb: str = "is") -> None:
    """Name the first of ``values`` for which ``holds`` is false."""
    if not np.all(holds):
        index = tuple(int(i) for i in np.argwhere(~np.asarray(holds))[0])
        place = f"{name}{list(index)}" if index else "it"
        raise ValueError(f"{name} {rule}, but {place} {verb} {values[index]:.7g}.")


def unit_interval(name: str, values: Floats) -> Floats:
    """``values`` in [0, 1], with rounding errors removed."""
    require(name, values, np.abs(values - 0.5) <= 0.5 + TOLERANCE, "must lie in [0, 1]")
    return np.clip(values, 0.0, 1.0)


def distributions(name: str, values: Floats, axis: int = -1) -> Floats:
    """Probability distributions along ``axis``, with rounding errors removed."""
    require(name, values, values >= -TOLERANCE, "must hold no negative probability")
    totals = values.sum(axis)
    rule = "must hold probabilities that sum to 1"
    require(name, totals, np.abs(totals - 1) <= TOLERANCE, rule, "sums to")
    values = np.maximum(values, 0.0)
    return values / values.sum(axis, keepdims=True)


def action_probabilities(name: str, value: Any, states: tuple[int, ...], n_actions: int) -> Floats:
    """(…, A), from a user's policy that gives each of ``states`` an action or probabilities."""
    answer = array(name, value, states, (*states, n_actions))
    if answer.ndim > len(states):
        return distributions(name, answer)
    chosen = answer[..., None] == np.arange(n_actions)
    require(name, answer, chosen.any(axis=-1), f"must hold actions from 0 to {n_actions - 1}")
    return chosen.astype(float)


def fits_in_memory(what: str, n_floats: float, advice: str) -> None:
    """Refuse, before allocating, what would take over half of the memory that we may use."""
    if n_floats > 1e6 and 8 * n_floats > (limit := memory_limit() / 2):  # small work need not ask
        raise ValueError(
            f"{what} would need {8 * min(n_floats, 1e300) / 1e9:,.3g} GB, and the limit is half "
            f"of the memory that this process may use, {limit / 1e9:,.3g} GB. {advice}"
        )


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and _is_finite(value)


def _is_finite(value: Any) -> bool:
    return abs(value) <= sys.float_info.max if isinstance(value, int) else math.isfinite(value)


def _fits(actual: tuple[int, ...], shape: tuple[int | str, ...]) -> bool:
    sizes: dict[str, int] = {}
    return len(actual) == len(shape) and all(
        size == wanted if isinstance(wanted, int) else 0 < size == sizes.setdefault(wanted, size)
        for size, wanted in zip(actual, shape, strict=True)
    )
