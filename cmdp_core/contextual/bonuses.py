"""From a confidence set on W to the largest pᵀV that it allows at one context."""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np

from cmdp_core.contextual.design import Design
from cmdp_core.contextual.links import LinkKernel, predict_all
from cmdp_core.contextual.problem import Problem
from cmdp_core.contextual.sets import Sets
from cmdp_core.contextual.tight_sets import TightLinearSets, TightLogitSets
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.numerics.jit import compiled, kernel, vector_kernel
from cmdp_core.numerics.linalg import add_rows, add_scaled, combine_rows, exp, extremes, fill


class UpperBound(Protocol):
    def upper(self, values: Floats, out: Floats) -> None:
        """out[pair] = p̂ᵀ values + bonus."""


class Bonus(UpperBound, Protocol):
    @property
    def predicted(self) -> Floats:
        """(S, pairs): p̂."""

    def forecast(self, sets: Any, design: Design, x: Floats, scale: float) -> None:
        """Prepare for the context that ``design`` has just measured, with radii times ``scale``."""


@vector_kernel
def widths(gamma: Floats, design: Design, scale: float, out: Floats) -> None:
    """scale · √γ ‖x‖_{Z⁻¹}."""
    for pair in range(len(out)):
        out[pair] = scale * math.sqrt(max(gamma[pair], 0.0)) * design.width[pair]


@vector_kernel
def mean_plus(predicted: Floats, values: Floats, width: Floats, size: float, out: Floats) -> None:
    """p̂ᵀ values + width · size."""
    for pair in range(len(out)):
        out[pair] = width[pair] * size
    add_rows(out, values, predicted)


@compiled
class PaperBonus(NamedTuple):
    """Eq 14 and Algorithm 1: ‖V‖_∞ β √(Sγ) ‖x‖_{Z⁻¹}."""

    link: LinkKernel
    predicted: Floats
    width: Floats
    beta: float

    def forecast(self, sets: Sets, design: Design, x: Floats, scale: float) -> None:
        predict_all(self.link, sets.center, x, self.predicted)
        widths(sets.gamma, design, scale * self.beta * math.sqrt(len(self.predicted)), self.width)

    def upper(self, values: Floats, out: Floats) -> None:
        low, high = extremes(values)
        mean_plus(self.predicted, values, self.width, max(high, -low), out)


@compiled
class LinearBonus(NamedTuple):
    """√γ ‖x‖_{Z⁻¹} ‖V − mean V‖₂. The mean is free, because p − p̂ sums to 0."""

    link: LinkKernel
    predicted: Floats
    width: Floats

    def forecast(self, sets: Sets, design: Design, x: Floats, scale: float) -> None:
        predict_all(self.link, sets.center, x, self.predicted)
        widths(sets.gamma, design, scale, self.width)

    def upper(self, values: Floats, out: Floats) -> None:
        total = squares = 0.0
        for s in range(1, len(values)):  # measured from one of them, so that little cancels
            total += values[s] - values[0]
            squares += (values[s] - values[0]) ** 2
        size = math.sqrt(max(squares - total * total * (1 / len(values)), 0.0))
        mean_plus(self.predicted, values, self.width, size, out)


@compiled
class LogitBonus(NamedTuple):
    """The smaller of two valid bounds: Taylor's is better late, and the box is better early."""

    link: LinkKernel
    predicted: Floats
    shape: Floats  # (S, S, pairs): γ J A⁻¹ Jᵀ
    widest: Floats  # (pairs,): the largest width of a difference of scores
    low: Floats  # (S, pairs): the box that holds the true probabilities
    high: Floats  # (S, pairs)
    slope: Floats  # (m, pairs) of scratch space
    by_pair: Floats  # (2, pairs) of scratch space
    order: Ints  # (S,) of scratch space

    def forecast(self, sets: TightLogitSets, design: Design, x: Floats, scale: float) -> None:
        predict_all(self.link, sets.center, x, self.predicted)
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
        p, shape, low, high = self.predicted, self.shape, self.low, self.high
        up, down = self.by_pair[0], self.by_pair[1]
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
        slope, squared = self.slope, self.by_pair[0]
        combine_rows(out, values, self.predicted)
        fill(squared, 0.0)
        for i in range(len(slope)):
            for pair in range(len(out)):
                slope[i, pair] = self.predicted[i, pair] * (values[i] - out[pair])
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
        spare, total = self.by_pair[0], self.by_pair[1]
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


def bonus_for(sets: Sets, problem: Problem) -> Bonus:
    link, m, n_pairs = problem.link_kernel, problem.n_rows, problem.n_pairs
    predicted, low, high = np.zeros((3, problem.n_states, n_pairs))
    width = np.zeros(n_pairs)
    if isinstance(sets, TightLinearSets):
        return LinearBonus(link, predicted, width)
    if isinstance(sets, TightLogitSets):
        scratch = np.zeros((m, n_pairs)), np.zeros((2, n_pairs))
        shape, order = np.zeros((m + 1, m + 1, n_pairs)), np.zeros(problem.n_states, np.int64)
        return LogitBonus(link, predicted, shape, width, low, high, *scratch, order)
    return PaperBonus(link, predicted, width, problem.beta)
