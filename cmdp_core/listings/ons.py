"""Confidence sets for one state and action, after Modi & Tewari (2019), Sections 3 and 4.

A set is built as ``cls(problem, delta=…)``, and has ``update``, ``center``, ``matrix`` and
``radius_squared``. It holds the weights W with ‖W − center‖²_Z ≤ γ, where Z is the matrix.
"""

import math

import numpy as np

from cmdp_core.contextual.problem import Problem
from cmdp_core.numerics.arrays import Floats


def loss_gradient(problem: Problem, weights: Floats, x: Floats, next_state: int) -> Floats:
    """g = ∇Φ(Wx) − y, for the one-hot next state y. The loss of eq 4 has the gradient g xᵀ."""
    g = problem.link.probabilities(weights @ x)
    g[next_state] -= 1
    return g[: len(weights)]


class ONS:
    """Theorem 3.1: the Online Newton Step. Its step size η = 2/α makes Z = λI + Σ xxᵀ."""

    def __init__(self, problem: Problem, delta: float = 0.1, regularizer: float = 1.0) -> None:
        self.problem, self.delta, self.regularizer = problem, delta, regularizer
        self.eta = 2 / problem.alpha
        self.center = problem.initial_weights  # W, (m, d)
        self.matrix = regularizer * np.eye(problem.dim)  # Z
        self.t, self.log_det = 0, 0.0  # log det(Z/λ)
        self.regret_bound = regularizer * problem.distance_squared / (2 * self.eta)  # B_t

    def update(self, x: Floats, next_state: int) -> None:
        """Eq 6: a Newton step, projected on the feasible weights in the norm of Z."""
        g = loss_gradient(self.problem, self.center, x, next_state)
        weight = self.eta * self.problem.alpha / 2
        self.matrix += weight * np.outer(x, x)
        gain = np.linalg.solve(self.matrix, x)  # Z⁻¹x
        self.center = self.problem.project(self.center - self.eta * np.outer(g, gain), self.matrix)
        self.t, leverage = self.t + 1, float(x @ gain)
        self.log_det -= math.log1p(-weight * leverage)  # the matrix determinant lemma
        self.regret_bound += self.eta / 2 * float(g @ g) * leverage

    @property
    def radius_squared(self) -> float:
        """Eq 8. As printed, τ is log 0 at t = 1; the two maxima repair that."""
        p, eta, t = self.problem, self.eta, max(self.t, 1)
        score_bound = p.norm_bound * p.context_bound  # B·R
        tau = math.log(2 * max(1, math.ceil(2 * math.log(t))) * t**2 / self.delta)
        noise = (4 / p.alpha + 8 * score_bound / 3) * tau + 4 / p.alpha * self.log_det
        return self.regularizer * p.distance_squared + 8 * eta * score_bound + 2 * eta * noise


class RewardSet:
    """Eq 15: ridge regression for the weights θ of the mean reward θᵀx."""

    def __init__(self, problem: Problem, delta: float = 0.1, regularizer: float = 1.0) -> None:
        self.delta, self.prior = delta, math.sqrt(regularizer) * problem.reward_bound
        self.center = np.zeros(problem.dim)  # θ
        self.matrix, self.log_det = regularizer * np.eye(problem.dim), 0.0

    def update(self, x: Floats, reward: float) -> None:
        self.matrix += np.outer(x, x)
        gain = np.linalg.solve(self.matrix, x)
        self.center -= (self.center @ x - reward) * gain
        self.log_det -= math.log1p(-(x @ gain))

    @property
    def radius_squared(self) -> float:
        return (self.prior + math.sqrt(math.log(1 / self.delta) / 2 + self.log_det / 4)) ** 2
