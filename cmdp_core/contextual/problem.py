"""What a learner is told about a contextual MDP: sizes, link and bounds, never the truth."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cmdp_core.contextual.links import LinkFunction, LinkKernel, checked_link
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class GLM:
    """The generalised linear model of one state and action (Assumptions 2.1 to 2.3)."""

    link: LinkFunction
    n_states: int
    dim: int
    norm_bound: float  # B ≥ the norm of each row of W*
    context_bound: float  # R ≥ the norm of each context
    distance_squared: float  # D² ≥ ‖W* − W₁‖²
    n_rows: int = field(init=False)  # m, of W
    alpha: float = field(init=False)  # the link's strong convexity
    beta: float = field(init=False)  # and its smoothness

    def __post_init__(self) -> None:
        link = checked_link(self.link)
        validation.number("norm_bound", self.norm_bound, 1e-12, 1e12)
        if link.on_simplex:  # whose corners have norm 1
            validation.number(f"context_bound, for the {link} link,", self.context_bound, 1, 1e12)
        n_floats = 6.0 * self.dim * (self.dim + self.n_states)
        validation.fits_in_memory("One confidence set", n_floats, "Lower dim or n_states.")
        score_bound = self.norm_bound * self.context_bound
        link.check(self.n_states, score_bound)
        alpha, beta = link.curvature(self.n_states, score_bound)
        vars(self).update(link=link, n_rows=link.n_rows(self.n_states), alpha=alpha, beta=beta)

    @property
    def initial_weights(self) -> Floats:
        """W₁, (m, d)."""
        return self.link.initial_weights(self.n_states, self.dim)

    @property
    def norm_squared(self) -> float:
        """F² ≥ ‖W*‖²."""
        return self.link.norm_squared(self.dim, self.distance_squared)

    @property
    def diameter(self) -> float:
        """Of the feasible weights."""
        return self.link.diameter(self.n_states, self.dim, self.norm_bound)

    @property
    def link_kernel(self) -> LinkKernel:
        return self.link.kernel(self.norm_bound)

    def project(self, weights: Any, matrix: Any) -> Floats:
        """The feasible (m, d) weights nearest to ``weights`` in the norm of a (d, d) ``matrix``."""
        nearest, matrix = np.array(weights, float, order="C"), np.array(matrix, float, order="C")
        shapes = (self.n_rows, self.dim), (self.dim, self.dim)
        if (nearest.shape, matrix.shape) != shapes:
            raise ValueError(
                f"weights and matrix must have the shapes {shapes[0]} and {shapes[1]}, not "
                f"{nearest.shape} and {matrix.shape}."
            )
        self.link.project(nearest, matrix, self.norm_bound)
        return nearest


@dataclass(frozen=True, kw_only=True)
class Problem(GLM):
    """One such model for each state and action, with linear rewards and a horizon."""

    n_actions: int
    horizon: int
    reward_bound: float  # B_r ≥ ‖θ*‖
    reward_distance_squared: float  # ≥ ‖θ* − ½‖²

    @property
    def n_pairs(self) -> int:
        return self.n_states * self.n_actions


def problem_of(
    link: LinkFunction,
    weights: Floats,
    reward_weights: Floats,
    *,
    horizon: int,
    norm_bound: float | None,
    context_bound: float,
) -> Problem:
    """What learners know of a model. A bound that nothing else sets is the truth's own."""
    (n_states, n_actions, _, dim), row_norms = weights.shape, np.linalg.norm(weights, axis=-1)
    if norm_bound is not None:
        norm_bound = validation.number("norm_bound", norm_bound, 0, ends="()")
        within = row_norms <= norm_bound + validation.TOLERANCE
        rule = f"must have rows within norm_bound={norm_bound:g}"
        validation.require("weights", row_norms, within, rule, "has norm")
    if bound := norm_bound or link.own_norm_bound(dim):
        distance_squared = link.distance_squared(n_states, dim, bound)
    else:
        bound = float(max(row_norms.max(), 1e-6))
        distance_squared = float((row_norms**2).sum(-1).max())
    return Problem(
        link=link,
        n_states=n_states,
        n_actions=n_actions,
        dim=dim,
        horizon=horizon,
        norm_bound=bound,
        context_bound=context_bound,
        distance_squared=distance_squared,
        reward_bound=math.sqrt(max(dim, (reward_weights**2).sum(-1).max())),
        reward_distance_squared=float(max(dim / 4, ((reward_weights - 0.5) ** 2).sum(-1).max())),
    )


def for_each_pair(value: Floats | float, n_pairs: int) -> Floats:
    """Copies of ``value`` along a new last axis."""
    return np.repeat(np.asarray(value, dtype=np.float64)[..., None], n_pairs, axis=-1)


def pairs_last(table: Floats) -> Floats:
    """A copy of an (S, A, …) table, laid out as compiled code wants it: (…, S·A)."""
    return np.moveaxis(table.reshape(-1, *table.shape[2:]), 0, -1).copy()
