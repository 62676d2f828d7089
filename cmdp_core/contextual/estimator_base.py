"""One confidence set on its own, which takes a user's samples: all of a batch, or none."""

import math
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.compiling.jit import entry, kernel
from cmdp_core.contextual.contexts import checked_contexts
from cmdp_core.contextual.ellipsoids import (
    Design,
    Sets,
    checked_delta,
    checked_regularizer,
    new_design,
)
from cmdp_core.inputs import validation
from cmdp_core.inputs.tables import Axes
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.linalg import dot
from cmdp_core.runs.interrupts import chunks, interrupts_held

_NO_TRUTH = np.zeros((0, 0, 0))
SHORT_BATCH = 16


class Limits(NamedTuple):
    """What a sample may be."""

    on_simplex: bool  # the context; if not, its norm is bounded
    context_bound: float
    largest: float  # outcome; the least is 0
    whole: bool  # the outcome is a next state, and not a reward
    tolerance: float = validation.TOLERANCE


class Estimator:
    """An ellipsoid that holds the true weights, for all time, with probability 1 − δ."""

    _sets: Sets
    _calls_back = False  # into Python, where anything may go wrong

    def __init__(
        self, shape: tuple[int, ...], limits: Limits, delta: float, regularizer: float
    ) -> None:
        self.delta, self.regularizer = checked_delta(delta), checked_regularizer(regularizer)
        self.n_samples, self._shape, self._limits = 0, shape, limits
        self._design = new_design(shape[-1], 1, self.regularizer)
        self._axes = Axes(d=shape[-1])  # remembers the first labelled contexts' order of columns

    @property
    def center(self) -> Floats:
        """The estimate."""
        return self._sets.center.reshape(self._shape).copy()

    @property
    def radius_squared(self) -> float:
        """γ."""
        return float(self._sets.gamma[0])

    @property
    def matrix(self) -> Floats:
        """Z (d, d), which measures each row; for the tight logit set, A (md, md)."""
        return self._sets.metric(self._design).matrices()[0].copy()

    def distance_squared(self, weights: Any) -> float:
        """From the centre to ``weights``, in the set's own norm."""
        return _distance_squared(self._sets, self._design, self._checked_weights(weights))

    def contains(self, weights: Any) -> bool:
        return self.distance_squared(weights) <= self.radius_squared

    def width(self, x: Any) -> float:
        """Within the set, the scores at x lie this close to the centre's.

        It is √γ ‖x‖_{Z⁻¹}, or for the tight logit set √(γ trace J A⁻¹ Jᵀ).
        """
        x, width = self._checked_context(x), np.zeros(1)
        _width(self._sets, self._design, x, width)
        return float(width[0])

    def _checked_context(self, x: Any) -> Floats:
        x = Axes(self._axes).read("x", x, ("d",))
        checked_contexts("x", x, self._limits.on_simplex, math.inf)
        return x

    def _checked_weights(self, weights: Any) -> Floats:
        weights = Axes(self._axes).read("weights", weights, (*self._shape[:-1], "d"))
        return weights.reshape(self._sets.center.shape)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """joblib may load arrays read-only, and a shallow copy would share them."""
        vars(self).update(state, _sets=_copied(state["_sets"]), _design=_copied(state["_design"]))

    def _feed(self, x: Any, outcome: Any, truth: Floats = _NO_TRUTH) -> Floats:
        """Compiled code screens the samples. Only if it objects is the cause looked for."""
        axes = self._axes
        if _is_labelled(x):
            _require_same_order(x, self._outcome_name, outcome)
            axes = Axes(axes)
            x = axes.read("x", x, ("d",), ("n", "d"))
        try:
            contexts = np.array(x, np.float64, order="C", ndmin=2)
            outcomes = np.array(outcome, np.float64, ndmin=1)
        except (TypeError, ValueError):
            contexts = outcomes = _NO_TRUTH
        if outcomes.ndim != 1 or contexts.shape != (len(outcomes), self._shape[-1]):
            self._refuse(x, outcome)
        ratios = np.empty(len(outcomes) if len(truth) else 0)
        if len(outcomes) <= SHORT_BATCH and not self._calls_back:  # nothing can stop this halfway
            if not _feed(self._sets, self._design, contexts, outcomes, self._limits, truth, ratios):
                self._refuse(x, outcome)
        else:
            draft = _copied(self._sets), _copied(self._design)
            for part in chunks(len(outcomes)):
                with interrupts_held(self._calls_back):
                    samples = contexts[part], outcomes[part]
                    if not _feed(*draft, *samples, self._limits, truth, ratios[part]):
                        self._refuse(x, outcome)
            self._sets, self._design = draft
        self._axes, self.n_samples = axes, self.n_samples + len(outcomes)
        return ratios

    @property
    def _outcome_name(self) -> str:
        return "next_state" if self._limits.whole else "reward"

    def _refuse(self, x: Any, outcome: Any) -> None:
        dim, limits, name = self._shape[-1], self._limits, self._outcome_name
        contexts = validation.array("x", x, (dim,), ("n", dim))
        checked_contexts("x", contexts, limits.on_simplex, limits.context_bound)
        shapes = [(), (1,)] if contexts.size == dim else [(len(contexts),)]
        outcomes = validation.array(name, outcome, *shapes)
        allowed = np.vectorize(lambda value: _is_outcome(value, limits))(outcomes)
        rule = f"must be {'a state' if limits.whole else 'a number'} from 0 to {limits.largest:g}"
        validation.require(name, outcomes, allowed, rule)
        raise ValueError(f"x must be a context that the model allows, not {x}.")


def _is_labelled(x: Any) -> bool:
    return hasattr(x, "reindex") or (isinstance(x, list) and bool(x) and hasattr(x[0], "reindex"))


def _require_same_order(x: Any, name: str, outcome: Any) -> None:
    """Samples are paired by position. Rows that pandas would pair otherwise are refused."""
    if np.ndim(x) == 2 and hasattr(x, "reindex") and hasattr(outcome, "reindex"):
        rows, others = x.index, outcome.index
        if not rows.equals(others) and set(rows) == set(others):
            raise ValueError(
                f"{name} must have its rows in the order of x's, but its index is in another. "
                f"Pass {name}.loc[x.index]."
            )


def _copied(state: Any) -> Any:
    """Nested NamedTuples of arrays and numbers, with each array copied."""
    if isinstance(state, tuple):
        return type(state)(*map(_copied, state))
    return np.array(state) if isinstance(state, np.ndarray) else state


@entry
def _feed(
    sets: Sets,
    design: Design,
    contexts: Floats,
    outcomes: Floats,
    limits: Limits,
    truth: Floats,
    ratios: Floats,
) -> bool:
    """Learn from every sample; or, if one is not allowed, from none."""
    for t in range(len(outcomes)):
        if not (_is_context(contexts[t], limits) and _is_outcome(outcomes[t], limits)):
            return False
    for t in range(len(outcomes)):
        design.add(0, contexts[t])
        sets.update(design, 0, contexts[t], outcomes[t])
        if len(ratios):
            distance_squared = sets.metric(design).distance_squared(sets.center, truth, 0)
            ratios[t] = distance_squared / max(sets.gamma[0], 1e-300)
    return True


@kernel
def _is_outcome(value: float, limits: Limits) -> bool:
    return 0 <= value <= limits.largest and (value == math.floor(value) or not limits.whole)


@kernel
def _is_context(x: Floats, limits: Limits) -> bool:
    if not limits.on_simplex:
        return math.sqrt(dot(x, x)) <= limits.context_bound + limits.tolerance
    total = least = 0.0
    for j in range(len(x)):
        total, least = total + x[j], min(least, x[j])
    return abs(total - 1) <= limits.tolerance and least >= -limits.tolerance


@entry
def _distance_squared(sets: Sets, design: Design, weights: Floats) -> float:
    return sets.metric(design).distance_squared(sets.center, weights, 0)


@entry
def _width(sets: Sets, design: Design, x: Floats, out: Floats) -> None:
    design.measure(x)
    sets.metric(design).widths(x, sets.gamma, 1.0, out)
