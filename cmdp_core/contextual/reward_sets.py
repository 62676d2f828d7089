"""Confidence sets ‖θ − centre‖²_V ≤ γ for the reward weights, by ridge regression."""

import math
from typing import NamedTuple

import numpy as np

from cmdp_core.contextual.design import Design
from cmdp_core.contextual.problem import Problem
from cmdp_core.contextual.sets import ridge_step
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.jit import compiled


@compiled
class PaperRewards(NamedTuple):
    """Eq 15: √γ = √λ B_r + √(½ log(1/δ) + ¼ log det(V/λ))."""

    center: Floats  # (1, d, pairs)
    gamma: Floats  # (pairs,)
    noise: Floats  # (pairs,): what stands under the second root
    prior: float  # √λ B_r

    def update(self, design: Design, pair: int, x: Floats, reward: float) -> None:
        ridge_step(self.center, design, pair, x, 0, reward)
        self.noise[pair] += design.log_det_growth(x) / 4
        self.gamma[pair] = (self.prior + math.sqrt(self.noise[pair])) ** 2


def paper_rewards(problem: Problem, regularizer: float, delta: float) -> PaperRewards:
    noise = np.full(problem.n_pairs, math.log(1 / delta) / 2)
    prior = math.sqrt(regularizer) * problem.reward_bound
    center = np.zeros((1, problem.dim, problem.n_pairs))
    return PaperRewards(center, (prior + np.sqrt(noise)) ** 2, noise, prior)


@compiled
class TightRewards(NamedTuple):
    """The tight linear set's recursion, on one row."""

    center: Floats
    gamma: Floats

    def update(self, design: Design, pair: int, x: Floats, reward: float) -> None:
        self.gamma[pair] += ridge_step(self.center, design, pair, x, 0, reward) * design.leverage(x)


def tight_rewards(problem: Problem, regularizer: float, delta: float) -> TightRewards:
    gamma = regularizer * problem.reward_distance_squared + math.log(1 / delta) / 2
    center = np.full((1, problem.dim, problem.n_pairs), 0.5)
    return TightRewards(center, np.full(problem.n_pairs, gamma))


RewardSets = PaperRewards | TightRewards
