"""One confidence set on its own, fed by hand: the estimation problem of the paper's Section 3."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from cmdp_core.contextual import set_options
from cmdp_core.contextual.contexts import checked_contexts
from cmdp_core.contextual.design import Design, new_design
from cmdp_core.contextual.links import Link, checked_link, predict
from cmdp_core.contextual.paper_sets import ConversionSets, NewtonSets, conversion_sets, newton_sets
from cmdp_core.contextual.problem import Family
from cmdp_core.contextual.sets import Sets
from cmdp_core.contextual.tight_sets import TightLogitSets, tight_sets
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.jit import call_again, entry, kernel
from cmdp_core.numerics.linalg import dot
from cmdp_core.runs import validation

_NO_TRUTH = np.zeros((0, 0, 0))


class Estimator:
    """An ellipsoid that holds the true (m, d) weights, for all time, with probability 1 − δ.

    ``norm_bound`` bounds the norm of each row of the truth (default: √d for the linear link,
    else 1), ``context_bound`` that of each context, and ``distance_squared`` bounds ‖W* − W₁‖²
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
        if norm_bound is None:
            norm_bound = math.sqrt(dim) if link == "linear" else 1.0
        norm_bound = validation.number("norm_bound", norm_bound, 0, ends="()")
        if distance_squared is None:
            distance_squared = (n_states - 1) * (
                dim / n_states if link == "linear" else norm_bound**2
            )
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
        self._kind: tuple[type, ...] = type(self), type(self.family.link_kernel)
        self._limits = n_states, link == "linear", self.family.context_bound

    @classmethod
    def for_problem(cls, problem: Family, **options: Any) -> Self:
        """With the link, sizes and bounds of ``env.problem``."""
        if not isinstance(problem, Family):
            raise ValueError(f"problem must be an environment's env.problem, not {problem!r}.")
        told = "n_states", "dim", "norm_bound", "context_bound", "distance_squared"
        return cls(problem.link, **{name: getattr(problem, name) for name in told} | options)

    def update(self, x: Any, next_state: Any) -> None:
        """Learn from one sample, or from contexts (n, d) and next states (n,) in order."""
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
        x, out = validation.array("x", x, (self.family.dim,)), np.zeros(self.family.n_states)
        checked_contexts("x", x, self.family.link == "linear", math.inf)
        predict(self.family.link_kernel, self._sets.center, 0, x, out)
        return out

    def _checked_weights(self, weights: Any) -> Floats:
        return validation.array("weights", weights, self._sets.center.shape[:2])[..., None]

    def _feed(self, x: Any, next_state: Any, truth: Floats) -> Floats:
        """Compiled code screens the samples. Only if it objects is the cause looked for."""
        try:
            contexts = np.array(x, np.float64, order="C", ndmin=2)
            states = np.array(next_state, np.float64, ndmin=1)
        except (TypeError, ValueError):
            contexts = states = _NO_TRUTH
        ratios = np.empty(len(states) if len(truth) else 0)
        fits = states.ndim == 1 and contexts.shape == (len(states), self.family.dim)
        arguments = self._sets, self._design, contexts, states, self._limits, truth, ratios
        if not (fits and call_again(_feed, self._kind, *arguments)):
            self._refuse(x, next_state)
        self.n_samples += len(states)
        return ratios

    def _refuse(self, x: Any, next_state: Any) -> None:
        n_states, on_simplex, bound = self._limits
        contexts = validation.array("x", x, (self.family.dim,), ("n", self.family.dim))
        checked_contexts("x", contexts, on_simplex, bound)
        shapes = [(), (1,)] if contexts.size == self.family.dim else [(len(contexts),)]
        states = validation.array("next_state", next_state, *shapes)
        rule = f"must be a state from 0 to {n_states - 1}"
        validation.require("next_state", states, np.isin(states, range(n_states)), rule)
        raise ValueError(f"x must be a context that the {self.family.link} link allows, not {x}.")


class NewtonStep(NamedTuple):
    """One update of eq 6, taken apart. Weights are (m, d), and matrices (d, d)."""

    before: Floats
    matrix_before: Floats
    matrix: Floats  # Z, grown by the context
    unprojected: Floats  # W − η g xᵀZ⁻¹
    after: Floats  # its projection in the Z-norm
    euclidean: Floats  # where a Euclidean projection would have put it


class ONS(Estimator):
    """The paper's Online Newton Step (eq 6) and its radius (eq 8).

    ``step_size`` is η. The default, 2/α, makes Z = λI + Σ xxᵀ.
    """

    _sets: NewtonSets

    def __init__(self, link: str | Link, *, step_size: float | None = None, **options: Any) -> None:
        super().__init__(link, **options)
        alpha = self.family.alpha
        self.step_size = 2 / alpha
        if step_size is not None:
            self.step_size = validation.number("step_size", step_size, 0, ends="()")
            self._design = self._design._replace(weight=self.step_size * alpha / 2)
        self._sets = newton_sets(self.family, 1, self.regularizer, self.delta, self.step_size)

    def step(self, x: Any, next_state: int) -> NewtonStep:
        """``update`` with one sample, returning its parts."""
        before, matrix_before, error = self.center, self.matrix, self.predict(x)
        state = int(validation.array("next_state", next_state, ()))
        self.update(x, next_state)
        error[state] -= 1
        unprojected = before - self.step_size * np.outer(error[: len(before)], self._design.gain)
        euclidean = self.project(unprojected, np.eye(self.family.dim))
        return NewtonStep(before, matrix_before, self.matrix, unprojected, self.center, euclidean)

    def project(self, weights: Any, matrix: Any) -> Floats:
        """The feasible weights nearest to ``weights`` in the norm of a (d, d) ``matrix``."""
        matrix = validation.array("matrix", matrix, (self.family.dim, self.family.dim))
        if not np.allclose(matrix, matrix.T) or np.linalg.eigvalsh(matrix)[0] <= 0:
            raise ValueError("matrix must be symmetric and positive definite.")
        nearest = self._checked_weights(weights)[..., 0]
        if self.family.link == "linear":  # first onto the plane where columns sum to 1, in any norm
            nearest += (1 - nearest.sum(0)) / len(nearest)
        self.family.link_kernel.project(nearest, matrix, np.linalg.inv(matrix))
        return nearest


class TightONS(Estimator):
    """A Newton step whose radius adds up the errors actually met. It is not in the paper."""

    def __init__(self, link: str | Link, **options: Any) -> None:
        super().__init__(link, **options)
        if self.family.link == "logit":
            n_floats = 3.0 * (self.family.n_rows * self.family.dim) ** 2
            validation.fits_in_memory("This set", n_floats, "Lower dim or n_states, or use ONS.")
        self._sets = tight_sets(self.family, 1, self.regularizer, self.delta)


class Conversion(Estimator):
    """Theorem 5.1: the set that the regret bound of an ``online_learner`` gives.

    That is "ons" or "gradient". ONS can be told the ``support``: the only columns in which the
    true weights differ from W₁.
    """

    _sets: ConversionSets

    def __init__(
        self,
        link: str | Link,
        *,
        online_learner: str = "ons",
        support: Sequence[int] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(link, **options)
        shared = self.family, 1, self.regularizer
        learner = set_options.plug_in(online_learner, support, *shared)
        self._sets = conversion_sets(*shared, self.delta, learner)
        self._kind += (type(learner),)

    @property
    def regret_bound(self) -> float:
        """B_t."""
        return float(self._sets.regret_bound[0])

    @property
    def online_weights(self) -> Floats:
        """(m, d): what the online learner will predict with next."""
        return self._sets.learner.descent.weights[..., 0].copy()


@entry
def _feed(
    sets: Sets,
    design: Design,
    contexts: Floats,
    states: Floats,
    limits: tuple[int, bool, float],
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
def _is_allowed(x: Floats, state: float, limits: tuple[int, bool, float]) -> bool:
    n_states, on_simplex, bound = limits
    if not (0 <= state < n_states and state == math.floor(state)):
        return False
    if not on_simplex:
        return math.sqrt(dot(x, x)) <= bound + validation.TOLERANCE
    total = least = 0.0
    for j in range(len(x)):
        total, least = total + x[j], min(least, x[j])
    return abs(total - 1) <= validation.TOLERANCE and least >= -validation.TOLERANCE


@entry
def _distance_squared(sets: Sets, design: Design, weights: Floats) -> float:
    return sets.distance_squared(design, weights, 0)
