"""Build confidence sets from the options that users give, and read their shapes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cmdp_core.contextual.design import Design
from cmdp_core.contextual.online import OnlineLearner, gradient_learner, newton_learner
from cmdp_core.contextual.problem import Family
from cmdp_core.contextual.sets import Sets
from cmdp_core.contextual.tight_sets import TightLogitSets
from cmdp_core.numerics.arrays import Floats
from cmdp_core.runs import validation

ONLINE_LEARNERS = ("ons", "gradient")


def checked_delta(delta: Any) -> float:
    return validation.number("delta", delta, 1e-100, 1, ends="[)")


def checked_regularizer(regularizer: Any) -> float:
    """Below 1e-4, Sherman–Morrison updates lose their accuracy on nearly collinear contexts."""
    return validation.number("regularizer", regularizer, 1e-4, 1e12)


def plug_in(
    name: str, support: Sequence[int] | None, family: Family, n_pairs: int, regularizer: float
) -> OnlineLearner:
    """The online learner of a conversion."""
    if validation.choice("online_learner", name, ONLINE_LEARNERS) == "gradient":
        if support is not None:
            raise ValueError("Only online_learner='ons' can be told a support.")
        return gradient_learner(family, n_pairs)
    columns = range(family.dim) if support is None else np.ravel(support).tolist()
    mask = np.zeros(family.dim)
    mask[[validation.integer("support", column, 0, family.dim - 1) for column in columns]] = 1.0
    return newton_learner(family, n_pairs, regularizer, mask)


def row_shadows(sets: Sets, design: Design) -> Floats:
    """(pairs, m or 1, d, d): the shape matrix of each set's shadow on each row of W.

    A shadow takes a block of the inverse. Inverting a block would give a slice, which is smaller.
    """
    if isinstance(sets, TightLogitSets):
        m, dim, n_pairs = sets.center.shape
        inverse = sets.curvature.inverse.reshape(n_pairs, m, dim, m, dim)
        blocks = np.einsum("pijik->pijk", inverse)
    else:
        blocks = design.inverse.transpose(2, 0, 1)[:, None]
    return np.maximum(sets.gamma, 0.0)[:, None, None, None] * blocks
