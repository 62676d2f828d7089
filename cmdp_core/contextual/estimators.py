"""The confidence sets of one state and action: the estimation problem of the paper's Section 3."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from cmdp_core.contextual.conversion import ConversionSets, conversion_sets
from cmdp_core.contextual.ellipsoids import row_shadows
from cmdp_core.contextual.estimator_base import Estimator, Limits
from cmdp_core.contextual.links import Link, LinkFunction, checked_link
from cmdp_core.contextual.ons import newton_sets, paper_reward_sets
from cmdp_core.contextual.problem import GLM, Problem
from cmdp_core.contextual.tight import tight_methods, tight_reward_sets
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats


class TransitionEstimator(Estimator):
    """A set for the (m, d) weights W of the transitions.

    ``norm_bound`` bounds the norm of each row of the truth; only the linear link has a default,
    √d. ``context_bound`` bounds that of each context, and ``distance_squared`` bounds ‖W* − W₁‖²
    (default: the most that the link and ``norm_bound`` allow). ``regularizer`` is λ.
    """

    def __init__(
        self,
        link: str | LinkFunction,
        *,
        n_states: int,
        dim: int,
        norm_bound: float | None = None,
        delta: float = 0.1,
        regularizer: float = 1.0,
        context_bound: float = 1.0,
        distance_squared: float | None = None,
    ) -> None:
        function = checked_link(link)
        n_states, dim = validation.integer("n_states", n_states, 2), validation.integer("dim", dim)
        if norm_bound is None and (norm_bound := function.own_norm_bound(dim)) is None:
            raise ValueError(
                f"norm_bound must be given for the {function} link: a bound on the norm of each "
                "row of the true weights. One that is too small loses the truth."
            )
        norm_bound = validation.number("norm_bound", norm_bound, 0, ends="()")
        if distance_squared is None:
            distance_squared = function.distance_squared(n_states, dim, norm_bound)
        self.glm = glm = GLM(
            link=function,
            n_states=n_states,
            dim=dim,
            norm_bound=norm_bound,
            context_bound=validation.number("context_bound", context_bound, 0, ends="()"),
            distance_squared=validation.number("distance_squared", distance_squared, 0),
        )
        limits = Limits(function.on_simplex, glm.context_bound, largest=n_states - 1.0, whole=True)
        super().__init__((glm.n_rows, dim), limits, delta, regularizer)
        self._calls_back = isinstance(function, Link)

    @classmethod
    def for_problem(cls, problem: GLM, **options: Any) -> Self:
        """With the link, sizes and bounds of ``env.problem``."""
        if not isinstance(problem, GLM):
            raise ValueError(f"problem must be an environment's env.problem, not {problem!r}.")
        told = "link", "n_states", "dim", "norm_bound", "context_bound", "distance_squared"
        return cls(**{name: getattr(problem, name) for name in told} | options)

    def update(self, x: Any, next_state: Any) -> None:
        """Learn from one sample, or from contexts (n, d) and next states (n,) in order.

        If anything stops it, Ctrl-C included, it has learnt from none of them.
        """
        self._feed(x, next_state)

    def track(self, x: Any, next_state: Any, weights: Any) -> Floats:
        """``update``, returning after each sample the squared distance to ``weights`` over γ.

        The set holds ``weights`` where that is at most 1.
        """
        return self._feed(x, next_state, self._checked_weights(weights))

    def shadow(self, row: int) -> Floats:
        """(d, d): the shape of the set's shadow {center[row] + u : uᵀ shape⁻¹ u ≤ 1} on one row."""
        row = validation.integer("row", row, 0, self.glm.n_rows - 1)
        inverses = self._sets.metric(self._design).inverses()
        shapes = row_shadows(inverses, self._sets.gamma, self.glm.dim)[0]
        return shapes[row % len(shapes)]

    def predict(self, x: Any) -> Floats:
        """(S,): the next-state probabilities of the estimate at context x."""
        return self.glm.link.probabilities(self.center @ self._checked_context(x))


class NewtonStep(NamedTuple):
    """One update of eq 6, taken apart. Weights are (m, d), and matrices (d, d)."""

    before: Floats
    matrix_before: Floats
    matrix: Floats  # Z, grown by the context
    unprojected: Floats  # W − η g xᵀZ⁻¹
    after: Floats  # its projection in the Z-norm
    euclidean: Floats  # where a Euclidean projection would have put it


class ONS(TransitionEstimator):
    """The paper's Online Newton Step (eq 6) and its radius (eq 8).

    ``step_size`` is η. The default, 2/α, makes Z = λI + Σ xxᵀ.
    """

    def __init__(
        self, link: str | LinkFunction, *, step_size: float | None = None, **options: Any
    ) -> None:
        super().__init__(link, **options)
        alpha = self.glm.alpha
        self.step_size = 2 / alpha
        if step_size is not None:
            self.step_size = validation.number("step_size", step_size, 0, ends="()")
            self._design = self._design._replace(weight=self.step_size * alpha / 2)
        self._sets = newton_sets(self.glm, 1, self.regularizer, self.delta, self.step_size)

    def step(self, x: Any, next_state: int) -> NewtonStep:
        """``update`` with one sample, returning its parts."""
        before, matrix_before, error = self.center, self.matrix, self.predict(x)
        state = int(validation.array("next_state", next_state, ()))
        self.update(x, next_state)
        error[state] -= 1
        unprojected = before - self.step_size * np.outer(error[: len(before)], self._design.gain)
        euclidean = self.project(unprojected, np.eye(self.glm.dim))
        return NewtonStep(before, matrix_before, self.matrix, unprojected, self.center, euclidean)

    def project(self, weights: Any, matrix: Any) -> Floats:
        """The feasible weights nearest to ``weights`` in the norm of a (d, d) ``matrix``."""
        matrix = validation.array("matrix", matrix, (self.glm.dim, self.glm.dim))
        if not np.allclose(matrix, matrix.T) or np.linalg.eigvalsh(matrix)[0] <= 0:
            raise ValueError("matrix must be symmetric and positive definite.")
        return self.glm.project(self._checked_weights(weights)[..., 0], matrix)


class TightONS(TransitionEstimator):
    """A Newton step whose radius adds up the errors actually met. It is not in the paper."""

    def __init__(self, link: str | LinkFunction, **options: Any) -> None:
        super().__init__(link, **options)
        self._sets = tight_methods(self.glm.link).sets(self.glm, 1, self.regularizer, self.delta)


class Conversion(TransitionEstimator):
    """Theorem 5.1: the set that the regret bound of an ``online_learner`` gives.

    That is "ons" or "gradient". ONS can be told the ``support``: the only columns in which the
    true weights differ from W₁.
    """

    _sets: ConversionSets

    def __init__(
        self,
        link: str | LinkFunction,
        *,
        online_learner: str = "ons",
        support: Sequence[int] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(link, **options)
        each = self.glm, 1, self.regularizer, self.delta
        self._sets = conversion_sets(*each, online_learner, support)

    @property
    def regret_bound(self) -> float:
        """B_t."""
        return float(self._sets.regret_bound[0])

    @property
    def online_weights(self) -> Floats:
        """(m, d): what the online learner will predict with next."""
        return self._sets.learner.weights[..., 0].copy()


class RewardSet(Estimator):
    """Ridge regression for the (d,) weights θ of a reward in [0, 1] with mean θᵀx.

    ``confidence_set`` is "tight" or "paper" (eq 15). Contexts lie on the simplex, and so θ in
    [0, 1]ᵈ, unless ``norm_bound`` bounds ‖θ‖ and ``context_bound`` the contexts' norm.
    ``distance_squared`` bounds ‖θ − ½‖² (default: the most that those allow).
    """

    def __init__(
        self,
        confidence_set: str = "tight",
        *,
        dim: int,
        norm_bound: float | None = None,
        delta: float = 0.1,
        regularizer: float = 1.0,
        context_bound: float = 1.0,
        distance_squared: float | None = None,
    ) -> None:
        kind = validation.choice("confidence_set", confidence_set, ("tight", "paper"))
        dim = validation.integer("dim", dim)
        validation.fits_in_memory("One confidence set", 6.0 * dim**2, "Lower dim.")
        context_bound = validation.number("context_bound", context_bound, 0, ends="()")
        limits = Limits(norm_bound is None, context_bound, largest=1.0, whole=False)
        super().__init__((dim,), limits, delta, regularizer)
        if norm_bound is None:
            norm_bound, farthest = math.sqrt(dim), dim / 4
        else:
            norm_bound = validation.number("norm_bound", norm_bound, 1e-12, 1e12)
            farthest = (norm_bound + math.sqrt(dim) / 2) ** 2
        if distance_squared is not None:
            farthest = validation.number("distance_squared", distance_squared, 0)
        each = dim, 1, self.regularizer, self.delta
        if kind == "tight":
            self._sets = tight_reward_sets(*each, farthest)
        else:
            self._sets = paper_reward_sets(*each, norm_bound)

    @classmethod
    def for_problem(cls, problem: Problem, **options: Any) -> Self:
        """With the sizes and bounds of ``env.problem``."""
        if not isinstance(problem, Problem):
            raise ValueError(f"problem must be an environment's env.problem, not {problem!r}.")
        told: dict[str, Any] = {
            "dim": problem.dim,
            "norm_bound": problem.reward_bound,
            "context_bound": problem.context_bound,
            "distance_squared": problem.reward_distance_squared,
        }
        return cls(**told | options)

    def update(self, x: Any, reward: Any) -> None:
        """Learn from one sample, or from contexts (n, d) and rewards (n,) in order."""
        self._feed(x, reward)

    def predict(self, x: Any) -> float:
        """The mean reward of the estimate at context x."""
        return float(self.center @ self._checked_context(x))
