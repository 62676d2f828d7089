"""Theorem 5.1 of Modi & Tewari (2019): a confidence set from any online learner.

An online learner, such as ``ONS``, is built as ``cls(problem, regularizer=…)``, and has ``update``,
``center`` and ``regret_bound``.
"""

import math
from typing import Any

import numpy as np

from cmdp_core.contextual.problem import Problem
from cmdp_core.listings.ons import ONS, loss_gradient
from cmdp_core.numerics.arrays import Floats


class Conversion:
    """Ridge regression on the online learner's predictions C. Set ``online_learner`` to vary it."""

    online_learner: Any = ONS

    def __init__(self, problem: Problem, delta: float = 0.1, regularizer: float = 1.0) -> None:
        self.problem, self.delta, self.regularizer = problem, delta, regularizer
        self.learner = self.online_learner(problem, regularizer=regularizer)
        self.center, self.cross = np.zeros((2, problem.n_rows, problem.dim))  # cross is CᵀX
        self.matrix = regularizer * np.eye(problem.dim)
        self.squares, self.regret_bound = 0.0, 0.0  # ‖C‖² and B_t

    def update(self, x: Floats, next_state: int) -> None:
        prediction = self.learner.center @ x
        self.learner.update(x, next_state)
        self.regret_bound = self.learner.regret_bound
        self.matrix += np.outer(x, x)
        self.cross += np.outer(prediction, x)
        self.squares += prediction @ prediction
        self.center = self.cross @ np.linalg.inv(self.matrix)

    @property
    def radius_squared(self) -> float:
        """γ′(B_t) + λF², less the regression's residual."""
        alpha, delta, bound = self.problem.alpha, self.delta, self.regret_bound
        root = math.sqrt(4 + 8 * bound / alpha + 16 / (alpha**4 * delta**2))
        gamma = 1 + 4 * bound / alpha + 8 / alpha**2 * math.log(root / delta)
        residual = self.squares - np.vdot(self.center, self.cross)
        return gamma + self.regularizer * self.problem.norm_squared - float(residual)


class OnlineGradientDescent:
    """Projected gradient descent. Its regret bound grows like √t, where ONS's grows like log t."""

    def __init__(self, problem: Problem, regularizer: float = 1.0) -> None:
        self.problem, self.center, self.t, self.total = problem, problem.initial_weights, 0, 0.0

    def update(self, x: Floats, next_state: int) -> None:
        p, self.t = self.problem, self.t + 1
        gradient = np.outer(loss_gradient(p, self.center, x, next_state), x)
        eta = p.diameter / (2 * p.context_bound * math.sqrt(self.t))
        self.center = p.project(self.center - eta * gradient, np.eye(p.dim))
        self.total += eta / 2 * (gradient**2).sum()
        self.regret_bound = p.diameter**2 / (2 * eta) + self.total
