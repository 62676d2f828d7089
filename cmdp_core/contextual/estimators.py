"""The three confidence sets that can be fed by hand."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.contextual import set_options
from cmdp_core.contextual.hand_fed import Estimator
from cmdp_core.contextual.links import Link
from cmdp_core.contextual.paper_sets import ConversionSets, NewtonSets, conversion_sets, newton_sets
from cmdp_core.contextual.tight_sets import tight_sets
from cmdp_core.numerics.arrays import Floats
from cmdp_core.runs import validation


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

    @property
    def regret_bound(self) -> float:
        """B_t."""
        return float(self._sets.regret_bound[0])

    @property
    def online_weights(self) -> Floats:
        """(m, d): what the online learner will predict with next."""
        return self._sets.learner.weights[..., 0].copy()
