"""The tight confidence sets for the transition weights. They are not in the paper.

They are Newton steps too, but their radius adds up the errors and the curvature that were
actually met, where eq 8 charges the worst case. docs/contextual.md has the proofs.
"""

import math
from typing import NamedTuple

import numpy as np

from cmdp_core.contextual.curvature import Curvature, new_curvature, score
from cmdp_core.contextual.design import Design
from cmdp_core.contextual.problem import Family, for_each_pair
from cmdp_core.contextual.sets import ridge_step
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.jit import compiled
from cmdp_core.numerics.linalg import combine_rows, dot, factorize, multiply, softmax


@compiled
class TightLinearSets(NamedTuple):
    """g = Wx − y;  W −= g xᵀZ⁻¹;  γ += ‖g‖² xᵀZ⁻¹x."""

    center: Floats
    gamma: Floats

    def update(self, design: Design, pair: int, x: Floats, next_state: int) -> None:
        squared = 0.0
        for i in range(len(self.center)):
            squared += ridge_step(self.center, design, pair, x, i, 1.0 * (i == next_state))
        self.gamma[pair] += squared * design.leverage(x)

    def distance_squared(self, design: Design, weights: Floats, pair: int) -> float:
        return design.distance_squared(self.center, weights, pair)

    def perturb(self, design: Design, x: Floats, noise: Floats, scores: Floats) -> None:
        """Add to each Wx the effect of a Gaussian draw of W: covariance Z⁻¹/S, rows centred."""
        n_states = len(self.center)
        for pair in range(scores.shape[1]):
            mean, deviation = 0.0, design.width[pair] / math.sqrt(n_states)
            for i in range(n_states):
                mean += noise[i, pair] / n_states
            for i in range(n_states):
                scores[i, pair] += deviation * (noise[i, pair] - mean)


@compiled
class TightLogitSets(NamedTuple):
    """The set ‖w − centre‖²_A ≤ γ, where w is W flattened and J maps it to the scores at x."""

    center: Floats
    gamma: Floats
    curvature: Curvature  # A
    norm_bound: float
    by_state: Floats  # (S, S) of scratch space
    by_weight: Floats  # (2, md) of scratch space

    def width(self, pair: int, i: int, j: int) -> float:
        """How far score i minus score j < i varies over the set, for the pair last measured."""
        a = self.curvature
        variance = a.covariance(i, i) + a.covariance(j, j) - 2 * a.covariance(i, j)
        return math.sqrt(max(self.gamma[pair], 0.0) * max(variance, 0.0))

    def update(self, design: Design, pair: int, x: Floats, next_state: int) -> None:
        """A += JᵀGJ;  v = Jᵀ(g + Ge);  w −= A⁻¹v;  γ += vᵀA⁻¹v − 2gᵀe − eᵀGe.

        G is the Hessian of the loss at the clipped scores, times a factor that makes it a
        lower bound on the curvature all the way to the truth.
        """
        p, excess, step = self.by_state[0], self.by_state[1], self.by_weight[0]
        self.curvature.set_context(x)
        self.curvature.measure(pair)
        span = self.clip_scores(pair, x, p, excess)
        factor = 1.0 if span < 1e-6 else 2 * (math.expm1(-span) + span) / span**2
        softmax(p)
        self.curvature.add(pair, x, p, factor)
        mean_excess = dot(p, excess)
        for i in range(len(self.center)):
            gradient = p[i] - (i == next_state)
            bend = factor * p[i] * (excess[i] - mean_excess)
            self.gamma[pair] -= (2 * gradient + bend) * excess[i]
            p[i] = gradient + bend
        combine_rows(step, p[:-1], self.curvature.reach)
        for i in range(len(self.center)):
            self.gamma[pair] += p[i] * score(step, i, x)
            for j in range(len(x)):
                self.center[i, j, pair] -= step[i * len(x) + j]

    def clip_scores(self, pair: int, x: Floats, z: Floats, excess: Floats) -> float:
        """Split Jw into z, within ±B‖x‖, and the excess e. Return a bound on span(z* − z)."""
        m, limit = len(self.center), self.norm_bound * math.sqrt(dot(x, x))
        multiply(self.center[:, :, pair], x, excess)
        z[m] = excess[m] = 0.0
        for i in range(m):
            z[i] = min(max(excess[i], -limit), limit)
            excess[i] -= z[i]
        span = 0.0
        for i in range(m + 1):
            for j in range(i):
                width, room = self.width(pair, i, j), limit * (1 + (i < m))
                shift, gap = excess[i] - excess[j], z[i] - z[j]
                span = max(span, min(width + shift, room - gap), min(width - shift, room + gap))
        return span

    def distance_squared(self, design: Design, weights: Floats, pair: int) -> float:
        m, dim, _ = weights.shape
        offset, product = self.by_weight[0], self.by_weight[1]
        for i in range(m):
            for j in range(dim):
                offset[i * dim + j] = weights[i, j, pair] - self.center[i, j, pair]
        combine_rows(product, offset, self.curvature.matrix[pair])
        return dot(offset, product)

    def perturb(self, design: Design, x: Floats, noise: Floats, scores: Floats) -> None:
        """Add to each Wx the effect of a Gaussian draw of w with covariance A⁻¹."""
        m = len(self.center)
        factor = self.by_state[:m, :m]
        self.curvature.set_context(x)
        for pair in range(scores.shape[1]):
            self.curvature.measure(pair)
            for i in range(m):
                for j in range(i + 1):
                    factor[i, j] = self.curvature.covariance(i, j)
            factorize(factor)
            for j in range(m):
                draw = noise[j, pair] / math.sqrt(factor[j, j])
                scores[j, pair] += draw
                for i in range(j + 1, m):
                    scores[i, pair] += factor[i, j] * draw


def tight_sets(
    family: Family, n_pairs: int, regularizer: float, delta: float
) -> TightLinearSets | TightLogitSets:
    center = for_each_pair(family.initial_weights, n_pairs)
    prior, surprise = regularizer * family.distance_squared, math.log(1 / delta)
    if family.link == "linear":
        return TightLinearSets(center, np.full(n_pairs, prior + surprise))
    if family.link != "logit":
        raise ValueError(
            "The tight sets are proved for the linear and logit links only. With your own link, "
            "use ONS or GLORL(confidence_set='paper')."
        )
    m, dim = family.n_rows, family.dim
    return TightLogitSets(
        center,
        np.full(n_pairs, prior + 2 * surprise),
        new_curvature(m, dim, n_pairs, regularizer),
        family.norm_bound,
        np.zeros((m + 1, m + 1)),
        np.zeros((2, m * dim)),
    )
