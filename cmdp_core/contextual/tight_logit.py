"""The tight set for the logit link, and its bonus. They are not in the paper.

The set is ‖w − centre‖²_A ≤ γ, where w is W flattened, and J maps w to the scores at a context.
Its radius adds up the curvature that was actually met. docs/contextual.md has the proof.
"""

import math
from typing import NamedTuple

import numpy as np

from cmdp_core.compiling.jit import compiled, kernel, vector_kernel
from cmdp_core.contextual.curvature import Curvature, new_curvature, score
from cmdp_core.contextual.ellipsoids import Design
from cmdp_core.contextual.links import LinkKernel, predict_all
from cmdp_core.contextual.problem import GLM
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.numerics.linalg import (
    add_scaled,
    combine_rows,
    dot,
    exp,
    extremes,
    factorize,
    fill,
    multiply,
    softmax,
)


@compiled
class TightLogitSets(NamedTuple):
    center: Floats
    gamma: Floats
    curvature: Curvature  # A
    norm_bound: float
    probabilities: Floats  # (S,); this and the rest are scratch space
    excess: Floats  # (S,)
    step: Floats  # (md,)
    factor: Floats  # (m, m)

    def width(self, pair: int, i: int, j: int) -> float:
        """How far score i minus score j < i varies over the set, for the pair last measured."""
        a = self.curvature
        variance = a.covariance(i, i) + a.covariance(j, j) - 2 * a.covariance(i, j)
        return math.sqrt(max(self.gamma[pair], 0.0) * max(variance, 0.0))

    def update(self, design: Design, pair: int, x: Floats, next_state: float) -> None:
        """A += JᵀGJ;  v = Jᵀ(g + Ge);  w −= A⁻¹v;  γ += vᵀA⁻¹v − 2gᵀe − eᵀGe.

        G is the Hessian of the loss at the clipped scores, times a factor that makes it a
        lower bound on the curvature all the way to the truth.
        """
        p, excess, step = self.probabilities, self.excess, self.step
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

    def perturb(self, design: Design, x: Floats, normals: Floats, scores: Floats) -> None:
        """The covariance is A⁻¹."""
        m, factor = len(self.center), self.factor
        self.curvature.set_context(x)
        for pair in range(scores.shape[1]):
            self.curvature.measure(pair)
            for i in range(m):
                for j in range(i + 1):
                    factor[i, j] = self.curvature.covariance(i, j)
            factorize(factor)
            for j in range(m):
                draw = normals[j, pair] / math.sqrt(factor[j, j])
                scores[j, pair] += draw
                for i in range(j + 1, m):
                    scores[i, pair] += factor[i, j] * draw

    def metric(self, design: Design) -> Curvature:
        return self.curvature

    def bonus(self, glm: GLM) -> "TightLogitBonus":
        n_states, n_pairs = glm.n_states, len(self.gamma)
        return TightLogitBonus(
            link=glm.link_kernel,
            estimate=np.zeros((n_states, n_pairs)),
            shape=np.zeros((n_states, n_states, n_pairs)),
            widest=np.zeros(n_pairs),
            low=np.zeros((n_states, n_pairs)),
            high=np.zeros((n_states, n_pairs)),
            slope=np.zeros((glm.n_rows, n_pairs)),
            scratch=(np.zeros(n_pairs), np.zeros(n_pairs)),
            order=np.zeros(n_states, np.int64),
        )


def tight_logit_sets(glm: GLM, n_pairs: int, regularizer: float, delta: float) -> TightLogitSets:
    m, dim = glm.n_rows, glm.dim
    n_floats = 3.0 * n_pairs * (m * dim) ** 2
    advice = "Lower dim or n_states, or use the paper's set."
    validation.fits_in_memory("The tight logit set", n_floats, advice)
    return TightLogitSets(
        center=np.zeros((m, dim, n_pairs)),
        gamma=np.full(n_pairs, regularizer * glm.distance_squared + 2 * math.log(1 / delta)),
        curvature=new_curvature(m, dim, n_pairs, regularizer),
        norm_bound=glm.norm_bound,
        probabilities=np.zeros(m + 1),
        excess=np.zeros(m + 1),
        step=np.zeros(m * dim),
        factor=np.zeros((m, m)),
    )


@compiled
class TightLogitBonus(NamedTuple):
    """The smaller of two valid bounds: Taylor's is better late, and the box is better early."""

    link: LinkKernel
    estimate: Floats
    shape: Floats  # (S, S, pairs): γ J A⁻¹ Jᵀ
    widest: Floats  # (pairs,): the largest width of a difference of scores
    low: Floats  # (S, pairs): the box that holds the true probabilities
    high: Floats  # (S, pairs)
    slope: Floats  # (m, pairs) of scratch space
    scratch: tuple[Floats, Floats]  # each (pairs,)
    order: Ints  # (S,) of scratch space

    def prepare(self, sets: TightLogitSets, design: Design, x: Floats, scale: float) -> None:
        predict_all(self.link, sets.center, x, self.estimate)
        sets.curvature.set_context(x)
        for pair in range(len(self.widest)):
            sets.curvature.measure(pair)
            gamma = scale**2 * max(sets.gamma[pair], 0.0)
            for i in range(len(self.slope)):
                for j in range(i + 1):
                    self.shape[i, j, pair] = gamma * sets.curvature.covariance(i, j)
        self.find_box()

    def find_box(self) -> None:
        """Probability i lies between p̂_i / Σ_j p̂_j exp(±width_ij)."""
        p, shape, low, high = self.estimate, self.shape, self.low, self.high
        up, down = self.scratch
        fill(self.widest, 0.0)
        for i in range(len(p)):
            for pair in range(len(up)):
                low[i, pair] = high[i, pair] = p[i, pair]
            for j in range(i):
                for pair in range(len(up)):
                    squared = shape[i, i, pair] + shape[j, j, pair] - 2 * shape[i, j, pair]
                    up[pair] = math.sqrt(max(squared, 0.0))
                    self.widest[pair] = max(self.widest[pair], up[pair])
                for pair in range(len(up)):
                    up[pair] = exp(up[pair])
                    down[pair] = 1 / up[pair]
                _add_product(low[i], p[j], up)
                _add_product(low[j], p[i], up)
                _add_product(high[i], p[j], down)
                _add_product(high[j], p[i], down)
        for i in range(len(p)):
            for pair in range(len(up)):
                in_range = self.widest[pair] < 300  # of exp; past it, the box is all of [0, 1]
                floor, ceiling = p[i, pair] / low[i, pair], p[i, pair] / high[i, pair]
                low[i, pair], high[i, pair] = (
                    floor if in_range else 0.0,
                    ceiling if in_range else 1.0,
                )

    def upper(self, values: Floats, out: Floats) -> None:
        least, most = extremes(values)
        if least == most:
            fill(out, least)
        else:
            self.taylor(values, most - least, out)
            self.tighten_by_box(values, out)

    def taylor(self, values: Floats, span: float, out: Floats) -> None:
        """p̂ᵀV + √γ ‖Jᵀ(p̂ ∘ (V − p̂ᵀV))‖_{A⁻¹} + span(V) · widest² / 8."""
        slope, (squared, _) = self.slope, self.scratch
        combine_rows(out, values, self.estimate)
        fill(squared, 0.0)
        for i in range(len(slope)):
            for pair in range(len(out)):
                slope[i, pair] = self.estimate[i, pair] * (values[i] - out[pair])
            for j in range(i + 1):
                copies = 1.0 + (j < i)
                for pair in range(len(out)):
                    squared[pair] += (
                        copies * self.shape[i, j, pair] * slope[i, pair] * slope[j, pair]
                    )
        for pair in range(len(out)):
            out[pair] += math.sqrt(max(squared[pair], 0.0)) + span * self.widest[pair] ** 2 / 8

    def tighten_by_box(self, values: Floats, out: Floats) -> None:
        """The best distribution in the box starts from its floor, and fills the best states."""
        spare, total = self.scratch
        for pair in range(len(out)):
            spare[pair], total[pair] = 1.0, 0.0
        for i in range(len(values)):
            add_scaled(spare, -1.0, self.low[i])
        _sort_descending(values, self.order)
        for rank in range(len(values)):
            i = self.order[rank]
            low, high, value = self.low[i], self.high[i], values[i]
            for pair in range(len(out)):
                added = min(spare[pair], high[pair] - low[pair])
                spare[pair] -= added
                total[pair] += (low[pair] + added) * value
        for pair in range(len(out)):
            out[pair] = min(out[pair], total[pair])


@vector_kernel
def _add_product(out: Floats, a: Floats, b: Floats) -> None:
    for i in range(len(out)):
        out[i] += a[i] * b[i]


@kernel
def _sort_descending(values: Floats, order: Ints) -> None:
    """Fill ``order`` with the indices of ``values``, the largest first."""
    for i in range(len(values)):
        rank = 0
        for j in range(len(values)):
            rank += (values[j] > values[i]) | ((values[j] == values[i]) & (j < i))
        order[rank] = i
