"""Theorem A, our bound on GL-ORL's regret. Lesson 5 proves it, and lesson 6 its tight radii.

    regret ≤ √(K Σ_h c_h²) √(SAd (log(1 + KHR²/(SAdλ)) + HR²/λ)) + m(K Σ_h (H − h)²/4),

where c_h = 2√γ_r + σ√γ (H − h), and m is the ``margin``.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # it imports scipy.optimize, which is slow, only on first use

from cmdp_core.contextual.glorl import GLORL
from cmdp_core.contextual.problem import Problem
from cmdp_core.numerics.arrays import Floats


def margin(variance: Floats, delta: float) -> Floats:
    """m(v), which a martingale with Σ range²/4 = v ever passes with a chance of at most δ."""
    return np.sqrt((1 + variance) * np.log((1 + variance) / delta**2))


@dataclass(frozen=True)
class TheoremA:
    """Its terms after k episodes. The radii are √γ_r and σ√γ."""

    problem: Problem
    learner: GLORL

    @property
    def margin_delta(self) -> float:
        """The paper sets a share of δ aside for the martingale. The tight sets use all theirs."""
        p, delta = self.problem, self.learner.delta
        if self.learner.confidence_set == "tight":
            return delta
        return delta * p.n_states * p.horizon / (2 * p.n_pairs + p.n_states * p.horizon)

    @property
    def frozen_cost(self) -> float:
        """SAdHR²/λ: what it costs the potential that the sets change only between episodes."""
        p = self.problem
        return p.n_pairs * p.dim * p.horizon * p.context_bound**2 / self.learner.regularizer

    def log_det_bound(self, k: Floats, n_pairs: int) -> Floats:
        """The most that Σ log det(Z/λ) can be, when ``n_pairs`` share the kH visits."""
        size = n_pairs * self.problem.dim
        trace = k * self.problem.horizon * self.problem.context_bound**2
        return size * np.log1p(trace / (size * self.learner.regularizer))

    def scale(self, k: Floats, reward_radius: Floats, future_radius: Floats) -> Floats:
        """√(k Σ_h c_h²)."""
        steps = range(self.problem.horizon)
        return np.sqrt(k * sum((2 * reward_radius + later * future_radius) ** 2 for later in steps))

    def bound(self, k: Floats, reward_radius: Floats, future_radius: Floats) -> Floats:
        potential = self.log_det_bound(k, self.problem.n_pairs) + self.frozen_cost
        variance = k * sum(later**2 for later in range(self.problem.horizon)) / 4
        widths = self.scale(k, reward_radius, future_radius) * np.sqrt(potential)
        return widths + margin(variance, self.margin_delta)

    @property
    def knows_radii(self) -> bool:
        """Whether we can bound the radii before the run. For the other sets we have no proof."""
        kind = self.learner.confidence_set
        return kind == "paper" or (kind == "tight" and self.problem.link.on_simplex)

    def beforehand(self, k: Floats) -> Floats:
        """The bound with the largest radii that k episodes can bring."""
        radii = self._paper_radii if self.learner.confidence_set == "paper" else self._tight_radii
        reward_radius, future_radius = self.learner.radius_scale * np.array(radii(k))
        return self.bound(k, reward_radius, future_radius)

    def beats_trivial_from(self) -> float:
        """The number of episodes from which ``beforehand`` is below HK."""

        def excess(log_k: float) -> float:
            k = np.exp([log_k])
            return math.log(self.beforehand(k)[0] / (self.problem.horizon * k[0]))

        return (
            math.exp(scipy.optimize.brentq(excess, 0, 300))
            if excess(0) > 0 > excess(300)
            else math.nan
        )

    def _tight_radii(self, k: Floats) -> tuple[Floats, Floats]:
        p, lam, log_det = self.problem, self.learner.regularizer, self.log_det_bound(k, 1)
        factor, risk = 1 + p.context_bound**2 / lam, math.log(2 * p.n_pairs / self.learner.delta)
        reward = factor * (lam * p.reward_distance_squared + risk / 2 + log_det)
        future = factor * (lam * p.distance_squared + risk + 2 * log_det)
        return np.sqrt(reward), np.sqrt(p.n_states * future)

    def _paper_radii(self, k: Floats) -> tuple[Floats, Floats]:
        """Eqs 15 and 8, for a pair that had all the kH visits."""
        agent: Any = self.learner.start(self.problem).agent
        p, log_det, rewards = self.problem, self.log_det_bound(k, 1), agent.reward_sets
        gamma = np.vectorize(agent.transition_sets.radius_squared)(k * p.horizon, log_det)
        reward = rewards.prior + np.sqrt(rewards.noise[0] + log_det / 4)
        return reward, 2 * p.beta * np.sqrt(p.n_states * gamma)
