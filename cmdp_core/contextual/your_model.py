"""Read a model's weights, start states and names as a user gives them."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from cmdp_core.contextual.links import Link
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.runs import validation
from cmdp_core.runs.tables import Axes

NAMED_AXES = {"S": "state_names", "A": "action_names", "d": "context_names"}


def checked_weights(link: str | Link, value: Any, axes: Axes) -> Floats:
    if link == "linear":
        weights = axes.read("weights", value, ("S", "A", "S", "d"))
        return np.ascontiguousarray(validation.distributions("weights", weights, axis=2))
    weights = axes.read("weights", value, ("S", "A", "S − 1", "d"))
    if weights.shape[2] != len(weights) - 1:
        raise ValueError(
            f"weights must have shape (S, A, S − 1, d) for the {link} link, whose last score "
            f"is 0, not {weights.shape}."
        )
    return weights


def checked_starts(start: Any, names: tuple[str, ...]) -> Ints:
    states = np.ravel(np.array(start, dtype=object)).tolist() or [start]
    numeric = len(states) == len(names) and all(isinstance(state, Real) for state in states)
    is_law = numeric and abs(sum(states) - 1) < validation.TOLERANCE
    if is_law and (len(names) > 2 or isinstance(states[0], float)):
        raise ValueError(
            f"start must be a state, or states to take in turn, but {states} looks like a "
            "distribution. If those are states, list them twice."
        )
    states = [names.index(state) if state in names else state for state in states]
    return np.array([validation.integer("start", state, 0, len(names) - 1) for state in states])


def labelled_axes(*names: Sequence[str] | None) -> Axes:
    """Axes on which DataFrames are matched with the names that were given."""
    axes = Axes()
    for (axis, argument), labels in zip(NAMED_AXES.items(), names, strict=True):
        if isinstance(labels, str | Real):
            raise ValueError(f"{argument} must be a list of names, not {labels!r}.")
        if labels is not None:
            axes.labels[axis] = (list(labels),)
    return axes


def axis_names(axes: Axes, axis: str) -> tuple[str, ...]:
    argument, count = NAMED_AXES[axis], axes.sizes[axis]
    noun = {"context_names": "type"}.get(argument, argument.removesuffix("_names"))
    names = axes.names(axis) or [f"{noun} {index}" for index in range(count)]
    if len(names) != count:
        raise ValueError(f"{argument} must have {count} entries, not {len(names)}.")
    return tuple(names)
