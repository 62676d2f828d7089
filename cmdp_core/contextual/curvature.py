"""The matrix A = λI + Σ JᵀGJ of the tight logit set, for each state and action.

The weights W are flattened to w, and J maps w to the m scores at one context x.
"""

import math
from typing import NamedTuple

import numpy as np

from cmdp_core.compiling.jit import compiled, kernel
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.linalg import add_outer, add_rows, combine_rows, dot


@compiled
class Curvature(NamedTuple):
    """A triangle holds a symmetric matrix flat: entry (i, k), for k ≤ i, is at i(i + 1)/2 + k."""

    matrix: Floats  # (pairs, md, md)
    inverse: Floats  # (pairs, md, md): only the d × d blocks on and below the diagonal are kept
    forms: Floats  # (pairs, triangle of d, triangle of m): what x_j x_l adds to J A⁻¹ Jᵀ
    products: Floats  # (triangle of d,): x_j x_l, for the context last set
    measured: Floats  # (triangle of m,): J A⁻¹ Jᵀ, for the pair last measured
    reach: Floats  # (m, md): J A⁻¹, for the pair last added to
    gains: Floats  # (m, md); this and the rest are scratch space
    contrast: Floats  # (m,)
    moved: Floats  # (m,)
    shrink: Floats  # (m,)
    vector: Floats  # (md,)
    product: Floats  # (md,)

    def set_context(self, x: Floats) -> None:
        for j in range(len(x)):
            for other in range(j + 1):
                self.products[in_triangle(j, other)] = x[j] * x[other] * (0.5 + 0.5 * (other < j))

    def measure(self, pair: int) -> None:
        """Find J A⁻¹ Jᵀ at the context last set."""
        combine_rows(self.measured, self.products, self.forms[pair])

    def covariance(self, i: int, k: int) -> float:
        """Of scores i and k ≤ i, for the pair last measured. Score m is pinned to 0."""
        return self.measured[in_triangle(i, k)] if i < len(self.reach) else 0.0

    def widths(self, x: Floats, gamma: Floats, scale: float, out: Floats) -> None:
        """scale · √(γ trace J A⁻¹ Jᵀ)."""
        self.set_context(x)
        for pair in range(len(out)):
            self.measure(pair)
            trace = 0.0
            for i in range(len(self.reach)):
                trace += self.covariance(i, i)
            out[pair] = scale * math.sqrt(max(gamma[pair], 0.0) * max(trace, 0.0))

    def distance_squared(self, a: Floats, b: Floats, pair: int) -> float:
        offset, product, dim = self.vector, self.product, a.shape[1]
        for i in range(len(a)):
            for j in range(dim):
                offset[i * dim + j] = b[i, j, pair] - a[i, j, pair]
        combine_rows(product, offset, self.matrix[pair])
        return dot(offset, product)

    def matrices(self) -> Floats:
        return self.matrix

    def inverses(self) -> Floats:
        return self.inverse

    def add(self, pair: int, x: Floats, p: Floats, factor: float) -> None:
        """A += factor · Jᵀ(diag p − ppᵀ)J."""
        dim, spread = len(x), self.vector
        for i in range(len(self.reach)):
            block = slice(i * dim, (i + 1) * dim)
            add_outer(self.matrix[pair, block, block], factor * p[i], x, x)
            for j in range(dim):
                spread[i * dim + j] = p[i] * x[j]
        add_outer(self.matrix[pair], -factor, spread, spread)
        self.find_reach(pair, x)
        self.update_inverse(pair, x, p, factor)
        self.update_forms(pair, dim)

    def find_reach(self, pair: int, x: Floats) -> None:
        dim, inverse = len(x), self.inverse[pair]
        for i in range(len(self.reach)):
            combine_rows(self.reach[i, : (i + 1) * dim], x, inverse[i * dim :])
            for row in range((i + 1) * dim, len(inverse)):
                self.reach[i, row] = score(inverse[row], i, x)

    def update_inverse(self, pair: int, x: Floats, p: Floats, factor: float) -> None:
        """Bring A⁻¹ and ``reach`` up to date.

        diag p − ppᵀ is a sum of m terms c·rrᵀ, where r sets state i against the later states.
        Each is one Sherman–Morrison step, which takes shrink · gain gainᵀ from the inverse.
        """
        m, later = len(self.reach), p[-1]
        r, moved, shrink = self.contrast, self.moved, self.shrink
        for i in range(m - 1, -1, -1):
            gain, weight = self.gains[i], factor * p[i] * later / (p[i] + later)
            for k in range(i, m):
                r[k] = -p[k] / later if k > i else 1.0
            combine_rows(gain, r[i:], self.reach[i:])
            for k in range(m):
                moved[k] = score(gain, k, x)
            shrink[i] = weight / (1 + weight * dot(r[i:], moved[i:]))
            add_outer(self.reach, -shrink[i], moved, gain)
            later += p[i]
        for stop in range(len(x), m * len(x) + 1, len(x)):
            for row in range(stop - len(x), stop):
                for i in range(m):
                    moved[i] = -shrink[i] * self.gains[i, row]
                add_rows(self.inverse[pair, row, :stop], moved, self.gains)

    def update_forms(self, pair: int, dim: int) -> None:
        """Planning measures every pair in every episode, and these make that one short sum."""
        inverse = self.inverse[pair]
        for i in range(len(self.reach)):
            for j in range(dim):
                for other in range(j + 1):
                    form = self.forms[pair, in_triangle(j, other), in_triangle(i, 0) :]
                    row, twin = inverse[i * dim + j], inverse[i * dim + other]
                    for k in range(i + 1):
                        form[k] = row[k * dim + other] + twin[k * dim + j]


@kernel
def in_triangle(i: int, k: int) -> int:
    return (i * (i + 1) >> 1) + k


@kernel
def score(flat: Floats, i: int, x: Floats) -> float:
    """Entry i of J · flat."""
    total = 0.0
    for j in range(len(x)):
        total += flat[i * len(x) + j] * x[j]
    return total


def new_curvature(m: int, dim: int, n_pairs: int, regularizer: float) -> Curvature:
    identity = np.tile(np.eye(m * dim), (n_pairs, 1, 1))
    form = np.outer(np.eye(dim)[np.tril_indices(dim)], np.eye(m)[np.tril_indices(m)])
    return Curvature(
        matrix=identity * regularizer,
        inverse=identity / regularizer,
        forms=np.tile(2 * form / regularizer, (n_pairs, 1, 1)),
        products=np.zeros(form.shape[0]),
        measured=np.zeros(form.shape[1]),
        reach=np.zeros((m, m * dim)),
        gains=np.zeros((m, m * dim)),
        contrast=np.zeros(m),
        moved=np.zeros(m),
        shrink=np.zeros(m),
        vector=np.zeros(m * dim),
        product=np.zeros(m * dim),
    )
