"""Theorem 5.1: a confidence set from the regret bound B_t of any online learner of W."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from cmdp_core.compiling.jit import compiled
from cmdp_core.contextual.ellipsoids import Design, new_design, ridge_step
from cmdp_core.contextual.links import LinkKernel
from cmdp_core.contextual.ons import PaperBonus, newton_step, paper_bonus
from cmdp_core.contextual.problem import GLM, for_each_pair
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.linalg import dot

ONLINE_LEARNERS = ("ons", "gradient")


class OnlineLearner(Protocol):
    @property
    def weights(self) -> Floats:
        """(m, d, pairs): what it will predict with next."""

    def update(self, pair: int, x: Floats, next_state: float) -> float:
        """Learn from one sample, and return B_t."""


@compiled
class ConversionSets(NamedTuple):
    """Ridge regression on the online learner's predictions C."""

    learner: OnlineLearner
    center: Floats
    gamma: Floats
    regret_bound: Floats  # (pairs,): B_t
    residual: Floats  # (pairs,): ‖C‖² − ⟨centre, CᵀX⟩, summed step by step so that nothing cancels
    alpha: float
    prior: float  # λF², where F² ≥ ‖W*‖²
    delta: float

    def update(self, design: Design, pair: int, x: Floats, next_state: float) -> None:
        for i in range(len(self.center)):
            prediction = dot(self.learner.weights[i, :, pair], x)
            squared = ridge_step(self.center, design, pair, x, i, prediction)
            self.residual[pair] += squared * (1 - design.leverage(x))
        self.regret_bound[pair] = self.learner.update(pair, x, next_state)
        self.gamma[pair] = self.radius_squared(self.regret_bound[pair]) - self.residual[pair]

    def radius_squared(self, regret_bound: float) -> float:
        """γ′(B_t) + λF²."""
        alpha, delta = self.alpha, self.delta
        root = math.hypot(math.sqrt(4 + 8 * regret_bound / alpha), 4 / (alpha**2 * delta))
        return 1 + 4 * regret_bound / alpha + 8 / alpha**2 * math.log(root / delta) + self.prior

    def metric(self, design: Design) -> Design:
        return design

    def bonus(self, glm: GLM) -> PaperBonus:
        return paper_bonus(glm, len(self.gamma))


@compiled
class NewtonLearner(NamedTuple):
    """Eq 6, moving only the columns in a support. B_t = λD²/(2η) + (η/2) Σ ‖g‖² ‖x‖²_{Z⁻¹}."""

    link: LinkKernel
    weights: Floats
    design: Design
    step_size: float
    support: Floats  # (d,): 1 for a column that may differ from W₁, else 0
    regret_bound: Floats  # (pairs,)
    masked: Floats  # (d,) of scratch space
    probabilities: Floats  # (S,) of scratch space

    def update(self, pair: int, x: Floats, next_state: float) -> float:
        design, eta = self.design, self.step_size
        for j in range(len(x)):
            self.masked[j] = self.support[j] * x[j]
        design.add(pair, self.masked)
        squared = newton_step(
            self.link, self.weights, design, pair, x, next_state, eta, self.probabilities
        )
        self.regret_bound[pair] += eta / 2 * squared * design.leverage(x)
        return self.regret_bound[pair]


@compiled
class GradientLearner(NamedTuple):
    """Projected gradient descent with η_t = diameter / (2R√t).

    B_t = diameter²/(2η_t) + ½ Σ η_i ‖g_i‖² ‖x_i‖², which grows like √t.
    """

    link: LinkKernel
    weights: Floats
    identity: Design  # with a weight of 0, Z stays I, and a Newton step is a gradient step
    diameter: float
    context_bound: float
    gradient_sum: Floats  # (pairs,): the sum in B_t
    probabilities: Floats  # (S,) of scratch space

    def update(self, pair: int, x: Floats, next_state: float) -> float:
        design = self.identity
        design.add(pair, x)
        eta = self.diameter / (2 * self.context_bound * math.sqrt(design.visits[pair]))
        squared = newton_step(
            self.link, self.weights, design, pair, x, next_state, eta, self.probabilities
        )
        self.gradient_sum[pair] += eta / 2 * squared * design.leverage(x)
        return self.diameter**2 / (2 * eta) + self.gradient_sum[pair]


def conversion_sets(
    glm: GLM,
    n_pairs: int,
    regularizer: float,
    delta: float,
    online_learner: str,
    support: Sequence[int] | None,
) -> ConversionSets:
    learner: OnlineLearner
    if validation.choice("online_learner", online_learner, ONLINE_LEARNERS) == "ons":
        learner = _newton_learner(glm, n_pairs, regularizer, support)
    elif support is None:
        learner = _gradient_learner(glm, n_pairs)
    else:
        raise ValueError("Only online_learner='ons' can be told a support.")
    sets = ConversionSets(
        learner=learner,
        center=np.zeros((glm.n_rows, glm.dim, n_pairs)),
        gamma=np.zeros(n_pairs),
        regret_bound=np.zeros(n_pairs),
        residual=np.zeros(n_pairs),
        alpha=glm.alpha,
        prior=regularizer * glm.norm_squared,
        delta=delta,
    )
    sets.gamma[:] = sets.radius_squared(0.0)
    return sets


def _newton_learner(
    glm: GLM, n_pairs: int, regularizer: float, support: Sequence[int] | None
) -> NewtonLearner:
    columns = range(glm.dim) if support is None else np.ravel(support).tolist()
    mask, step_size = np.zeros(glm.dim), 2 / glm.alpha
    mask[[validation.integer("support", column, 0, glm.dim - 1) for column in columns]] = 1.0
    return NewtonLearner(
        link=glm.link_kernel,
        weights=for_each_pair(glm.initial_weights, n_pairs),
        design=new_design(glm.dim, n_pairs, regularizer),
        step_size=step_size,
        support=mask,
        regret_bound=np.full(n_pairs, regularizer * glm.distance_squared / (2 * step_size)),
        masked=np.zeros(glm.dim),
        probabilities=np.zeros(glm.n_states),
    )


def _gradient_learner(glm: GLM, n_pairs: int) -> GradientLearner:
    return GradientLearner(
        link=glm.link_kernel,
        weights=for_each_pair(glm.initial_weights, n_pairs),
        identity=new_design(glm.dim, n_pairs, 1.0, weight=0.0),
        diameter=glm.diameter,
        context_bound=glm.context_bound,
        gradient_sum=np.zeros(n_pairs),
        probabilities=np.zeros(glm.n_states),
    )
