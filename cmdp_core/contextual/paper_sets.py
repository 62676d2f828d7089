"""The paper's confidence sets for the transition weights: Theorems 3.1 and 5.1."""

import math
from typing import NamedTuple

import numpy as np

from cmdp_core.contextual.design import Design
from cmdp_core.contextual.online import Descent, OnlineLearner, new_descent
from cmdp_core.contextual.problem import Family, for_each_pair
from cmdp_core.contextual.sets import ridge_step
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.jit import compiled
from cmdp_core.numerics.linalg import dot


@compiled
class NewtonSets(NamedTuple):
    """Theorem 3.1: an ellipsoid around the Online Newton Step."""

    descent: Descent
    center: Floats
    gamma: Floats
    samples: Floats  # (pairs,): t
    log_det: Floats  # (pairs,): log det(Z/λ)
    step_size: float
    alpha: float
    score_bound: float  # B·R
    prior: float  # λD²
    delta: float

    def update(self, design: Design, pair: int, x: Floats, next_state: int) -> None:
        self.descent.step(self.center, pair, x, next_state, self.step_size, design, pair)
        self.samples[pair] += 1
        self.log_det[pair] += design.log_det_growth(x)
        self.gamma[pair] = self.radius_squared(self.samples[pair], self.log_det[pair])

    def radius_squared(self, t: float, log_det: float) -> float:
        """Eq 8. As printed, τ is log 0 at t = 1; the max repairs that."""
        eta, alpha, bound = self.step_size, self.alpha, self.score_bound
        tau = math.log(2 * max(1, math.ceil(2 * math.log(t))) * t * t / self.delta)
        noise = (4 / alpha + 8 * bound / 3) * tau + 4 / alpha * log_det
        return self.prior + 8 * eta * bound + 2 * eta * noise

    def distance_squared(self, design: Design, weights: Floats, pair: int) -> float:
        return design.distance_squared(self.center, weights, pair)


def newton_sets(
    family: Family, n_pairs: int, regularizer: float, delta: float, step_size: float
) -> NewtonSets:
    center = for_each_pair(family.initial_weights, n_pairs)
    gamma, count, log_det = np.zeros((3, n_pairs))
    bound, prior = family.norm_bound * family.context_bound, regularizer * family.distance_squared
    constants = step_size, family.alpha, bound, prior, delta
    sets = NewtonSets(new_descent(family), center, gamma, count, log_det, *constants)
    gamma[:] = sets.radius_squared(1.0, 0.0)  # any smaller, and untried actions would stay untried
    return sets


@compiled
class ConversionSets(NamedTuple):
    """Theorem 5.1: ridge regression on the predictions C of any online learner."""

    learner: OnlineLearner
    center: Floats
    gamma: Floats
    regret_bound: Floats  # (pairs,): B_t
    misfit: Floats  # (pairs,): ‖C‖² − ⟨centre, CᵀX⟩, summed step by step so that nothing cancels
    alpha: float
    prior: float  # λF², where F² ≥ ‖W*‖²
    delta: float

    def update(self, design: Design, pair: int, x: Floats, next_state: int) -> None:
        for i in range(len(self.center)):
            prediction = dot(self.learner.weights[i, :, pair], x)
            squared = ridge_step(self.center, design, pair, x, i, prediction)
            self.misfit[pair] += squared * (1 - design.leverage(x))
        self.regret_bound[pair] = self.learner.update(pair, x, next_state)
        self.gamma[pair] = self.radius_squared(self.regret_bound[pair]) - self.misfit[pair]

    def radius_squared(self, regret_bound: float) -> float:
        """γ′(B_t) + λF²."""
        alpha, delta = self.alpha, self.delta
        root = math.hypot(math.sqrt(4 + 8 * regret_bound / alpha), 4 / (alpha**2 * delta))
        return 1 + 4 * regret_bound / alpha + 8 / alpha**2 * math.log(root / delta) + self.prior

    def distance_squared(self, design: Design, weights: Floats, pair: int) -> float:
        return design.distance_squared(self.center, weights, pair)


def conversion_sets(
    family: Family, n_pairs: int, regularizer: float, delta: float, learner: OnlineLearner
) -> ConversionSets:
    center = np.zeros((family.n_rows, family.dim, n_pairs))
    gamma, regret_bound, misfit = np.zeros((3, n_pairs))
    norm_squared = family.dim if family.link == "linear" else family.distance_squared
    constants = family.alpha, regularizer * norm_squared, delta
    sets = ConversionSets(learner, center, gamma, regret_bound, misfit, *constants)
    gamma[:] = sets.radius_squared(0.0)
    return sets
