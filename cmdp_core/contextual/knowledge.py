"""The bounds that a learner is told, where the user does not give them."""

import math

import numpy as np

from cmdp_core.contextual.links import Link
from cmdp_core.contextual.problem import Problem
from cmdp_core.numerics.arrays import Floats
from cmdp_core.runs import validation


def largest_distance_squared(link: str | Link, n_states: int, dim: int, norm_bound: float) -> float:
    """D²: how far from W₁ the link's feasible weights can lie, squared."""
    return dim * (1 - 1 / n_states) if link == "linear" else (n_states - 1) * norm_bound**2


def problem_of(
    link: str | Link,
    weights: Floats,
    reward_weights: Floats,
    *,
    horizon: int,
    norm_bound: float | None,
    context_bound: float,
) -> Problem:
    """What learners know of a model. Without ``norm_bound``, they are told the truth's own."""
    (n_states, n_actions, _, dim), row_norms = weights.shape, np.linalg.norm(weights, axis=-1)
    if norm_bound is None:
        bound = math.sqrt(dim) if link == "linear" else float(max(row_norms.max(), 1e-6))
    else:
        bound = validation.number("norm_bound", norm_bound, 0, ends="()")
        within = row_norms <= bound + validation.TOLERANCE
        rule = f"must have rows within norm_bound={bound:g}"
        validation.require("weights", row_norms, within, rule, "has norm")
    distance_squared = largest_distance_squared(link, n_states, dim, bound)
    if norm_bound is None and link != "linear":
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
