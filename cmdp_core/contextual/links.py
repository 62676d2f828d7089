"""Link functions (eq 1): how the scores Wx become next-state probabilities, and where W may lie.

A link is two things: a ``LinkFunction``, which carries its facts, and a ``LinkKernel``, which
compiled code calls. There, weights have the shape (m, d, S·A).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from cmdp_core.compiling.callbacks import call_python, callback_of, handle_of
from cmdp_core.compiling.jit import compiled, kernel
from cmdp_core.contextual.assumptions import check_curvature
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.linalg import combine_rows, fill, multiply, softmax, softmax_columns
from cmdp_core.numerics.projections import project_on_balls, project_on_simplices


class LinkFunction:
    """The facts of a link whose last score is pinned to 0, and whose rows of W lie in a ball."""

    on_simplex = False  # must the contexts be distributions?
    reaches_zero = False  # can a move be impossible?

    def probabilities(self, scores: Floats) -> Floats:
        """∇Φ: (…, S) probabilities from (…, m) scores."""
        raise NotImplementedError

    def curvature(self, n_states: int, score_bound: float) -> tuple[float, float]:
        """α and β of Assumptions 2.1 and 2.2, where no score exceeds ``score_bound`` in size."""
        raise NotImplementedError

    def check(self, n_states: int, score_bound: float) -> None:
        """Refuse a model in which ``curvature`` is seen to be false."""

    def kernel(self, norm_bound: float) -> "LinkKernel":
        raise NotImplementedError

    def n_rows(self, n_states: int) -> int:
        """m, the number of rows of W."""
        return n_states - 1

    def initial_weights(self, n_states: int, dim: int) -> Floats:
        """W₁."""
        return np.zeros((n_states - 1, dim))

    def own_norm_bound(self, dim: int) -> float | None:
        """The B that the link sets by itself, if it does."""
        return None

    def distance_squared(self, n_states: int, dim: int, norm_bound: float) -> float:
        """The largest ‖W − W₁‖² of feasible weights."""
        return (n_states - 1) * norm_bound**2

    def norm_squared(self, dim: int, distance_squared: float) -> float:
        """A bound on ‖W‖² for feasible weights that lie so close to W₁."""
        return distance_squared

    def diameter(self, n_states: int, dim: int, norm_bound: float) -> float:
        """The largest distance between feasible weights."""
        return 2 * norm_bound * math.sqrt(n_states - 1)

    def project(self, weights: Floats, matrix: Floats, norm_bound: float) -> None:
        """Overwrite (m, d) ``weights`` with the nearest feasible ones in the norm of ``matrix``."""
        project_on_balls(weights, matrix, norm_bound)


class LinearLink(LinkFunction, str):
    """Example 2.5: p = Wx, and each column of W is a distribution. It equals "linear"."""

    on_simplex = reaches_zero = True

    def probabilities(self, scores: Floats) -> Floats:
        return scores

    def scores(self, probabilities: Floats) -> Floats:
        return probabilities

    def curvature(self, n_states: int, score_bound: float) -> tuple[float, float]:
        return 1.0, 1.0

    def kernel(self, norm_bound: float) -> "LinkKernel":
        return LinearKernel(norm_bound)

    def n_rows(self, n_states: int) -> int:
        return n_states

    def initial_weights(self, n_states: int, dim: int) -> Floats:
        """The paper starts from 0, which is no distribution."""
        return np.full((n_states, dim), 1 / n_states)

    def own_norm_bound(self, dim: int) -> float | None:
        return math.sqrt(dim)

    def distance_squared(self, n_states: int, dim: int, norm_bound: float) -> float:
        return dim * (1 - 1 / n_states)

    def norm_squared(self, dim: int, distance_squared: float) -> float:
        return dim

    def diameter(self, n_states: int, dim: int, norm_bound: float) -> float:
        return math.sqrt(2 * dim)

    def project(self, weights: Floats, matrix: Floats, norm_bound: float) -> None:
        """First onto the plane where columns sum to 1, which is the same step in any norm."""
        weights += (1 - weights.sum(0)) / len(weights)
        if weights.min() < 0:
            project_on_simplices(weights, matrix, np.linalg.inv(matrix).astype(float))


class LogitLink(LinkFunction, str):
    """Example 2.4: p = softmax(Wx, 0). It equals "logit"."""

    def probabilities(self, scores: Floats) -> Floats:
        pinned = np.zeros((*scores.shape[:-1], scores.shape[-1] + 1))
        pinned[..., :-1] = scores
        odds = np.exp(pinned - pinned.max(-1, keepdims=True))
        return odds / odds.sum(-1, keepdims=True)

    def scores(self, probabilities: Floats) -> Floats:
        rule = "must be positive for the logit link"
        validation.require("transitions", probabilities, probabilities > 0, rule)
        return np.log(probabilities[..., :-1] / probabilities[..., -1:])

    def curvature(self, n_states: int, score_bound: float) -> tuple[float, float]:
        if score_bound > 50:
            raise ValueError(
                "For the logit link norm_bound × context_bound must be at most 50, not "
                f"{score_bound:g}: α falls exponentially with it. Centre and scale the contexts."
            )
        return logit_alpha(n_states, score_bound), 1.0

    def kernel(self, norm_bound: float) -> "LinkKernel":
        return LogitKernel(norm_bound)


LINEAR, LOGIT = LinearLink("linear"), LogitLink("logit")
LINKS: dict[str, LinearLink | LogitLink] = {"linear": LINEAR, "logit": LOGIT}


@dataclass(frozen=True, eq=False)
class Link(LinkFunction):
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
        if scores.ndim > 1:
            return np.apply_along_axis(self.probabilities, -1, scores)
        result = self.mean(scores.copy())
        try:
            result = quick = np.array(result, dtype=np.float64).ravel()
        except (TypeError, ValueError):
            quick = scores  # too short, so the fault is named below
        if quick.shape == (len(scores) + 1,) and quick.min() >= 0 and abs(quick.sum() - 1) < 1e-12:
            return quick
        name = f"mean({scores.round(4).tolist()})"
        return validation.distributions(name, validation.array(name, result, (len(scores) + 1,)))

    def curvature(self, n_states: int, score_bound: float) -> tuple[float, float]:
        return float(self.alpha), float(self.beta)

    def check(self, n_states: int, score_bound: float) -> None:
        check_curvature(self.probabilities, self.alpha, self.beta, n_states - 1, score_bound)

    def kernel(self, norm_bound: float) -> "LinkKernel":
        return PythonKernel(norm_bound, handle_of(self))

    def call_back(self, scores: Floats) -> None:
        """``LinkKernel.activate``, as compiled code calls it back."""
        scores[:] = self.probabilities(scores[:-1])

    def __str__(self) -> str:
        return "custom"


def checked_link(link: Any) -> LinkFunction:
    if isinstance(link, LinkFunction):
        return link
    return LINKS[validation.choice("link", link, LINKS)]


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
class LinearKernel(NamedTuple):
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
class LogitKernel(NamedTuple):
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
class PythonKernel(NamedTuple):
    """A user's ``Link``. Compiled code calls back into Python for its mean alone."""

    norm_bound: float
    handle: int

    def activate(self, scores: Floats) -> None:
        call_python(self.handle, (scores,))

    def activate_all(self, scores: Floats) -> None:
        for pair in range(scores.shape[1]):
            self.activate(scores[:, pair])

    def project(self, weights: Floats, matrix: Floats, inverse: Floats) -> None:
        project_on_balls(weights, matrix, self.norm_bound)

    def __reduce__(self) -> tuple[Any, ...]:
        """A handle means nothing to a copy, or in another process."""
        return Link.kernel, (callback_of(self.handle), self.norm_bound)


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
