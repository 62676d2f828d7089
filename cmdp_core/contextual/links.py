"""Link functions: how scores Wx become next-state probabilities, and where W may lie.

All weights here have the shape (m, d, S·A). The linear link has m = S rows. The others have
m = S − 1, because the last state's score is pinned to 0.
"""

import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numba
import numpy as np

from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.jit import allocating_entry, compiled, kernel
from cmdp_core.numerics.linalg import combine_rows, fill, multiply, softmax, softmax_columns
from cmdp_core.numerics.projections import project_on_balls, project_on_simplices
from cmdp_core.runs import validation


@dataclass(frozen=True, eq=False)
class Link:
    """Your own link. ``mean`` maps S − 1 scores to S probabilities.

    Its first S − 1 outputs must be the gradient of a function that is ``alpha``-strongly convex
    and ``beta``-smooth wherever no score exceeds B·R in size (Assumptions 2.1 and 2.2).
    """

    mean: Callable[[Floats], Any]
    alpha: float
    beta: float

    def __post_init__(self) -> None:
        if not callable(self.mean):
            raise ValueError(f"mean must be a function of the scores, not {self.mean!r}.")
        alpha = validation.number("alpha", self.alpha, 1e-50, ends="[)")
        validation.number("beta", self.beta, alpha, ends="[)")

    def probabilities(self, scores: Floats) -> Floats:
        """``mean(scores)``, checked to be a distribution."""
        result = self.mean(scores.copy())
        try:
            result = quick = np.array(result, dtype=np.float64).ravel()
        except (TypeError, ValueError):
            quick = scores  # too short, so the fault is named below
        if quick.shape == (len(scores) + 1,) and quick.min() >= 0 and abs(quick.sum() - 1) < 1e-12:
            return quick
        name = f"mean({scores.round(4).tolist()})"
        return validation.distributions(name, validation.array(name, result, (len(scores) + 1,)))

    def __str__(self) -> str:
        return "custom"


def checked_link(link: Any) -> str | Link:
    return link if isinstance(link, Link) else validation.choice("link", link, ("linear", "logit"))


def logit_alpha(n_states: int, score_bound: float) -> float:
    """The least curvature of log-sum-exp where no score exceeds ``score_bound`` in size.

    The inverse Hessian is (1 + Σ exp z)(diag(exp −z) + 11ᵀ). Its largest eigenvalue is convex
    in z, so a corner of the box is worst, and only the number of negative entries matters.
    """
    m = validation.integer("n_states", n_states, 2) - 1
    bound = validation.number("score_bound", score_bound, 0, 50)
    low, high = np.arange(m + 1), np.arange(m, -1, -1)  # how many scores are −bound and +bound
    # The top eigenvector is constant on each kind of score, which leaves a 2 × 2 problem.
    a, b = (low > 0) * np.exp(bound) + low, (high > 0) * np.exp(-bound) + high
    top = (a + b) / 2 + np.sqrt(((a - b) / 2) ** 2 + low * high)
    return float(1 / np.max((1 + low * np.exp(-bound) + high * np.exp(bound)) * top))


class LinkKernel(Protocol):
    """A link as compiled code sees it."""

    def activate(self, scores: Floats) -> None:
        """Overwrite S entries, of which the first m are scores, with probabilities."""

    def activate_all(self, scores: Floats) -> None:
        """The same for each column of an (S, pairs) table."""

    def project(self, weights: Floats, matrix: Floats, inverse: Floats) -> None:
        """Overwrite (m, d) ``weights`` with the nearest feasible ones, given Z and Z⁻¹."""


@compiled
class LinearLink(NamedTuple):
    """Example 2.5: p = Wx, and each column of W is a distribution."""

    norm_bound: float

    def activate(self, scores: Floats) -> None:
        pass

    def activate_all(self, scores: Floats) -> None:
        pass

    def project(self, weights: Floats, matrix: Floats, inverse: Floats) -> None:
        """A gradient step keeps the sums of the columns, so only a negative entry needs work."""
        least = 0.0
        for i in range(weights.shape[0]):
            for j in range(weights.shape[1]):
                least = min(least, weights[i, j])
        if least < 0:
            project_on_simplices(weights, matrix, inverse)


@compiled
class LogitLink(NamedTuple):
    """Example 2.4: p = softmax(Wx, 0), and each row of W lies in a ball."""

    norm_bound: float

    def activate(self, scores: Floats) -> None:
        scores[-1] = 0.0
        softmax(scores)

    def activate_all(self, scores: Floats) -> None:
        fill(scores[-1], 0.0)
        softmax_columns(scores)

    def project(self, weights: Floats, matrix: Floats, inverse: Floats) -> None:
        project_on_balls(weights, matrix, self.norm_bound)


@compiled
class PythonLink(NamedTuple):
    """A user's ``Link``. Compiled code calls back into Python for its mean alone."""

    norm_bound: float
    handle: int

    def activate(self, scores: Floats) -> None:
        _call_your_link(self.handle, scores)

    def activate_all(self, scores: Floats) -> None:
        for pair in range(scores.shape[1]):
            self.activate(scores[:, pair])

    def project(self, weights: Floats, matrix: Floats, inverse: Floats) -> None:
        project_on_balls(weights, matrix, self.norm_bound)

    def __reduce__(self) -> tuple[Any, ...]:
        """A handle means nothing to a copy, or in another process."""
        return link_kernel, (_python_links[self.handle], self.norm_bound)


_python_links: weakref.WeakValueDictionary[int, Link] = weakref.WeakValueDictionary()


def link_kernel(link: str | Link, norm_bound: float) -> LinkKernel:
    if isinstance(link, Link):
        _python_links[id(link)] = link
        return PythonLink(norm_bound, id(link))
    return LinearLink(norm_bound) if link == "linear" else LogitLink(norm_bound)


def _evaluate(handle: int, scores: Floats) -> None:
    scores[:] = _python_links[handle].probabilities(scores[:-1])


@allocating_entry
def _call_your_link(handle: int, scores: Floats) -> None:
    with numba.objmode():
        _evaluate(handle, scores)


@kernel
def scores_of_all(weights: Floats, x: Floats, out: Floats) -> None:
    """out[i, pair] = (W_pair x)_i."""
    for i in range(len(weights)):
        combine_rows(out[i], x, weights[i])


@kernel
def predict_all(link: LinkKernel, weights: Floats, x: Floats, out: Floats) -> None:
    """Eq 1 for every pair: out[:, pair] = ∇Φ(W_pair x)."""
    scores_of_all(weights, x, out)
    link.activate_all(out)


@kernel
def predict(link: LinkKernel, weights: Floats, pair: int, x: Floats, out: Floats) -> None:
    """Eq 1 for one pair."""
    multiply(weights[:, :, pair], x, out)
    link.activate(out)
