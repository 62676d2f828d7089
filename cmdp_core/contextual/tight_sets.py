"""The tight confidence sets for the transition weights. They are not in the paper.

They are Newton steps too, but their radius adds up the errors and the curvature that were
actually met, where eq 8 charges the worst case. docs/contextual.md has the proofs.
"""

import math
from typing import NamedTuple

import numpy as np

from cmdp_core.contextual.design import Design
from cmdp_core.contextual.problem import Family, for_each_pair
from cmdp_core.contextual.sets import ridge_step
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.jit import compiled
from cmdp_core.numerics.linalg import (
    add_outer,
    add_rows,
    add_scaled,
    dot,
    factorize,
    fill,
    multiply,
    softmax,
)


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
    matrix: Floats  # (pairs, md, md): A
    inverse: Floats  # (pairs, md, md)
    norm_bound: float
    reach: Floats  # (m, md): J A⁻¹, for the pair last measured
    covariance: Floats  # (S, S): J A⁻¹ Jᵀ, with zeros for the pinned score
    gains: Floats  # (m, md) of scratch space
    by_state: Floats  # (5, S) of scratch space
    by_weight: Floats  # (2, md) of scratch space

    def measure(self, pair: int, x: Floats, whole: bool) -> None:
        """Fill ``covariance``, and ``reach``: the whole of it, or the half that this needs."""
        m, dim = len(self.reach), len(x)
        for i in range(m):
            reach = self.reach[i, : dim * (m if whole else i + 1)]
            fill(reach, 0.0)
            add_rows(reach, x, self.inverse[pair, i * dim :])
            for k in range(i + 1):
                self.covariance[i, k] = self.covariance[k, i] = self.score(reach, k, x)

    def score(self, flat: Floats, i: int, x: Floats) -> float:
        """Entry i of J · flat."""
        total = 0.0
        for j in range(len(x)):
            total += flat[i * len(x) + j] * x[j]
        return total

    def width(self, pair: int, i: int, j: int) -> float:
        """How far score i minus score j varies over the set, for the pair last measured."""
        variance = self.covariance[i, i] + self.covariance[j, j] - 2 * self.covariance[i, j]
        return math.sqrt(max(self.gamma[pair], 0.0) * max(variance, 0.0))

    def update(self, design: Design, pair: int, x: Floats, next_state: int) -> None:
        """A += JᵀGJ;  v = Jᵀ(g + Ge);  w −= A⁻¹v;  γ += vᵀA⁻¹v − 2gᵀe − eᵀGe.

        G is the Hessian of the loss at the clipped scores, times a factor that makes it a
        lower bound on the curvature all the way to the truth.
        """
        p, excess, step = self.by_state[0], self.by_state[1], self.by_weight[0]
        self.measure(pair, x, True)
        span = self.clip_scores(pair, x, p, excess)
        factor = 1.0 if span < 1e-6 else 2 * (math.expm1(-span) + span) / span**2
        softmax(p)
        self.add_curvature(pair, x, p, factor)
        self.update_inverse(pair, x, p, factor)
        mean_excess = dot(p, excess)
        fill(step, 0.0)
        for i in range(len(self.reach)):
            gradient = p[i] - (i == next_state)
            bend = factor * p[i] * (excess[i] - mean_excess)
            self.gamma[pair] -= (2 * gradient + bend) * excess[i]
            p[i] = gradient + bend
            add_scaled(step, p[i], self.reach[i])
        for i in range(len(self.reach)):
            self.gamma[pair] += p[i] * self.score(step, i, x)
            for j in range(len(x)):
                self.center[i, j, pair] -= step[i * len(x) + j]

    def clip_scores(self, pair: int, x: Floats, z: Floats, excess: Floats) -> float:
        """Split Jw into z, within ±B‖x‖, and the excess e. Return a bound on span(z* − z)."""
        m, limit = len(self.reach), self.norm_bound * math.sqrt(dot(x, x))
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

    def add_curvature(self, pair: int, x: Floats, p: Floats, factor: float) -> None:
        """A += factor · Jᵀ(diag p − ppᵀ)J."""
        m, dim, band = len(self.reach), len(x), self.by_weight[0]
        for i in range(m):
            for k in range(m):
                for j in range(dim):
                    band[k * dim + j] = factor * p[i] * ((i == k) - p[k]) * x[j]
            add_outer(self.matrix[pair, i * dim : (i + 1) * dim], 1.0, x, band)

    def update_inverse(self, pair: int, x: Floats, p: Floats, factor: float) -> None:
        """Bring A⁻¹ and ``reach`` up to date with ``add_curvature``.

        diag p − ppᵀ is a sum of m terms c·rrᵀ, where r sets state i against the later states.
        Each is one Sherman–Morrison step, which takes shrink · gain gainᵀ from the inverse.
        """
        m, later = len(self.reach), p[-1]
        r, moved, shrink = self.by_state[2, :-1], self.by_state[3, :-1], self.by_state[4, :-1]
        for i in range(m - 1, -1, -1):
            gain, weight = self.gains[i], factor * p[i] * later / (p[i] + later)
            for k in range(m):
                r[k] = -p[k] / later if k > i else 1.0 * (k == i)
            fill(gain, 0.0)
            add_rows(gain, r[i:], self.reach[i:])
            for k in range(m):
                moved[k] = self.score(gain, k, x)
            shrink[i] = weight / (1 + weight * dot(r, moved))
            add_outer(self.reach, -shrink[i], moved, gain)
            later += p[i]
        for row in range(self.gains.shape[1]):
            for i in range(m):
                moved[i] = -shrink[i] * self.gains[i, row]
            add_rows(self.inverse[pair, row], moved, self.gains)

    def distance_squared(self, design: Design, weights: Floats, pair: int) -> float:
        m, dim, _ = weights.shape
        offset, product = self.by_weight[0], self.by_weight[1]
        for i in range(m):
            for j in range(dim):
                offset[i * dim + j] = weights[i, j, pair] - self.center[i, j, pair]
        fill(product, 0.0)
        add_rows(product, offset, self.matrix[pair])
        return dot(offset, product)

    def perturb(self, design: Design, x: Floats, noise: Floats, scores: Floats) -> None:
        """Add to each Wx the effect of a Gaussian draw of w with covariance A⁻¹."""
        m = len(self.reach)
        for pair in range(scores.shape[1]):
            self.measure(pair, x, False)
            factorize(self.covariance[:m, :m])
            for j in range(m):
                draw = noise[j, pair] / math.sqrt(self.covariance[j, j])
                scores[j, pair] += draw
                for i in range(j + 1, m):
                    scores[i, pair] += self.covariance[i, j] * draw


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
    n_states, size = family.n_states, family.n_rows * family.dim
    identity = np.tile(np.eye(size), (n_pairs, 1, 1))
    return TightLogitSets(
        center,
        np.full(n_pairs, prior + 2 * surprise),
        identity * regularizer,
        identity / regularizer,
        family.norm_bound,
        np.zeros((family.n_rows, size)),
        np.zeros((n_states, n_states)),
        np.zeros((family.n_rows, size)),
        np.zeros((5, n_states)),
        np.zeros((2, size)),
    )
