"""One confidence set on its own, fed by hand: the estimation problem of the paper's Section 3."""

import math
from typing import Any, Self

import numpy as np

from cmdp_core.contextual import set_options
from cmdp_core.contextual.contexts import checked_contexts
from cmdp_core.contextual.design import Design, new_design
from cmdp_core.contextual.knowledge import largest_distance_squared
from cmdp_core.contextual.links import Link, checked_link, predict
from cmdp_core.contextual.problem import Family
from cmdp_core.contextual.sets import Sets
from cmdp_core.contextual.tight_sets import TightLogitSets
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.jit import entry, kernel
from cmdp_core.numerics.linalg import dot
from cmdp_core.runs import validation
from cmdp_core.runs.interrupts import chunks, interrupts_held
from cmdp_core.runs.tables import Axes

Limits = tuple[int, bool, float, float]
"""S, whether contexts lie on the simplex, the bound on their norm, and the room for rounding."""

_NO_TRUTH = np.zeros((0, 0, 0))
SHORT_BATCH = 16


class Estimator:
    """An ellipsoid that holds the true (m, d) weights, for all time, with probability 1 − δ.

    ``norm_bound`` bounds the norm of each row of the truth; only the linear link has a default,
    √d. ``context_bound`` bounds that of each context, and ``distance_squared`` bounds ‖W* − W₁‖²
    (default: the most that the link and ``norm_bound`` allow). ``regularizer`` is λ.
    """

    _sets: Sets

    def __init__(
        self,
        link: str | Link,
        *,
        n_states: int,
        dim: int,
        norm_bound: float | None = None,
        delta: float = 0.1,
        regularizer: float = 1.0,
        context_bound: float = 1.0,
        distance_squared: float | None = None,
    ) -> None:
        link = checked_link(link)
        n_states, dim = validation.integer("n_states", n_states, 2), validation.integer("dim", dim)
        if norm_bound is None and link != "linear":
            raise ValueError(
                f"norm_bound must be given for the {link} link: a bound on the norm of each row of "
                "the true weights. No estimate leaves it, so one that is too small loses the truth."
            )
        norm_bound = math.sqrt(dim) if norm_bound is None else norm_bound
        norm_bound = validation.number("norm_bound", norm_bound, 0, ends="()")
        if distance_squared is None:
            distance_squared = largest_distance_squared(link, n_states, dim, norm_bound)
        self.family = Family(
            link=link,
            n_states=n_states,
            dim=dim,
            norm_bound=norm_bound,
            context_bound=validation.number("context_bound", context_bound, 0, ends="()"),
            distance_squared=validation.number("distance_squared", distance_squared, 0),
        )
        self.delta = set_options.checked_delta(delta)
        self.regularizer = set_options.checked_regularizer(regularizer)
        self.n_samples = 0
        self._design = new_design(dim, 1, self.regularizer)
        self._axes = Axes(d=dim)  # remembers the first labelled contexts' order of columns
        self._limits = n_states, link == "linear", self.family.context_bound, validation.TOLERANCE

    @classmethod
    def for_problem(cls, problem: Family, **options: Any) -> Self:
        """With the link, sizes and bounds of ``env.problem``."""
        if not isinstance(problem, Family):
            raise ValueError(f"problem must be an environment's env.problem, not {problem!r}.")
        told = "n_states", "dim", "norm_bound", "context_bound", "distance_squared"
        return cls(problem.link, **{name: getattr(problem, name) for name in told} | options)

    def update(self, x: Any, next_state: Any) -> None:
        """Learn from one sample, or from contexts (n, d) and next states (n,) in order.

        If anything stops it, Ctrl-C included, it has learnt from none of them.
        """
        self._feed(x, next_state, _NO_TRUTH)

    def track(self, x: Any, next_state: Any, weights: Any) -> Floats:
        """``update``, returning after each sample the squared distance to ``weights`` over γ.

        The set holds ``weights`` where that is at most 1.
        """
        return self._feed(x, next_state, self._checked_weights(weights))

    @property
    def center(self) -> Floats:
        """(m, d): the estimate."""
        return self._sets.center[..., 0].copy()

    @property
    def radius_squared(self) -> float:
        """γ."""
        return float(self._sets.gamma[0])

    @property
    def matrix(self) -> Floats:
        """Z (d, d), which measures each row; for the tight logit set, A (md, md)."""
        if isinstance(self._sets, TightLogitSets):
            return self._sets.curvature.matrix[0].copy()
        return self._design.matrix[..., 0].copy()

    def shadow(self, row: int) -> Floats:
        """(d, d): the shape of the set's shadow {center[row] + u : uᵀ shape⁻¹ u ≤ 1} on one row."""
        row = validation.integer("row", row, 0, self.family.n_rows - 1)
        shapes = set_options.row_shadows(self._sets, self._design)[0]
        return shapes[row % len(shapes)]

    def distance_squared(self, weights: Any) -> float:
        """From the centre to ``weights``, in the set's own norm."""
        return _distance_squared(self._sets, self._design, self._checked_weights(weights))

    def contains(self, weights: Any) -> bool:
        return self.distance_squared(weights) <= self.radius_squared

    def predict(self, x: Any) -> Floats:
        """(S,): the next-state probabilities of the estimate at context x."""
        x, out = Axes(self._axes).read("x", x, ("d",)), np.zeros(self.family.n_states)
        checked_contexts("x", x, self.family.link == "linear", math.inf)
        predict(self.family.link_kernel, self._sets.center, 0, x, out)
        return out

    def _checked_weights(self, weights: Any) -> Floats:
        return Axes(self._axes).read("weights", weights, (self.family.n_rows, "d"))[..., None]

    def __setstate__(self, state: dict[str, Any]) -> None:
        """joblib may load arrays read-only, and a shallow copy would share them."""
        vars(self).update(state, _sets=_copied(state["_sets"]), _design=_copied(state["_design"]))

    def _feed(self, x: Any, next_state: Any, truth: Floats) -> Floats:
        """Compiled code screens the samples. Only if it objects is the cause looked for."""
        axes = self._axes
        if _is_labelled(x):
            _require_same_order(x, next_state)
            axes = Axes(axes)
            x = axes.read("x", x, ("d",), ("n", "d"))
        try:
            contexts = np.array(x, np.float64, order="C", ndmin=2)
            states = np.array(next_state, np.float64, ndmin=1)
        except (TypeError, ValueError):
            contexts = states = _NO_TRUTH
        if states.ndim != 1 or contexts.shape != (len(states), self.family.dim):
            self._refuse(x, next_state)
        ratios = np.empty(len(states) if len(truth) else 0)
        calls_back = isinstance(self.family.link, Link)
        if len(states) <= SHORT_BATCH and not calls_back:  # nothing can stop this halfway
            if not _feed(self._sets, self._design, contexts, states, self._limits, truth, ratios):
                self._refuse(x, next_state)
        else:
            draft = _copied(self._sets), _copied(self._design)
            for part in chunks(len(states)):
                with interrupts_held(calls_back):
                    samples = contexts[part], states[part]
                    if not _feed(*draft, *samples, self._limits, truth, ratios[part]):
                        self._refuse(x, next_state)
            self._sets, self._design = draft
        self._axes, self.n_samples = axes, self.n_samples + len(states)
        return ratios

    def _refuse(self, x: Any, next_state: Any) -> None:
        n_states, on_simplex, bound, _ = self._limits
        contexts = validation.array("x", x, (self.family.dim,), ("n", self.family.dim))
        checked_contexts("x", contexts, on_simplex, bound)
        shapes = [(), (1,)] if contexts.size == self.family.dim else [(len(contexts),)]
        states = validation.array("next_state", next_state, *shapes)
        rule = f"must be a state from 0 to {n_states - 1}"
        validation.require("next_state", states, np.isin(states, range(n_states)), rule)
        raise ValueError(f"x must be a context that the {self.family.link} link allows, not {x}.")


def _is_labelled(x: Any) -> bool:
    return hasattr(x, "reindex") or (isinstance(x, list) and bool(x) and hasattr(x[0], "reindex"))


def _require_same_order(x: Any, next_state: Any) -> None:
    """Samples are paired by position. Rows that pandas would pair otherwise are refused."""
    if np.ndim(x) == 2 and hasattr(x, "reindex") and hasattr(next_state, "reindex"):
        rows, others = x.index, next_state.index
        if not rows.equals(others) and set(rows) == set(others):
            raise ValueError(
                "next_state must have its rows in the order of x's, but its index is in another. "
                "Pass next_state.loc[x.index]."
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
    states: Floats,
    limits: Limits,
    truth: Floats,
    ratios: Floats,
) -> bool:
    """Learn from every sample; or, if one is not allowed, from none."""
    for t in range(len(states)):
        if not _is_allowed(contexts[t], states[t], limits):
            return False
    for t in range(len(states)):
        design.add(0, contexts[t])
        sets.update(design, 0, contexts[t], int(states[t]))
        if len(ratios):
            ratios[t] = sets.distance_squared(design, truth, 0) / max(sets.gamma[0], 1e-300)
    return True


@kernel
def _is_allowed(x: Floats, state: float, limits: Limits) -> bool:
    n_states, on_simplex, bound, tolerance = limits
    if not (0 <= state < n_states and state == math.floor(state)):
        return False
    if not on_simplex:
        return math.sqrt(dot(x, x)) <= bound + tolerance
    total = least = 0.0
    for j in range(len(x)):
        total, least = total + x[j], min(least, x[j])
    return abs(total - 1) <= tolerance and least >= -tolerance


@entry
def _distance_squared(sets: Sets, design: Design, weights: Floats) -> float:
    return sets.distance_squared(design, weights, 0)
