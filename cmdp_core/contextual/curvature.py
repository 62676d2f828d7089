"""Matrices λI + Σ JᵀGJ of the logit link, one for each state and action, and their inverses.

The weights W are flattened to w, and J maps w to the m scores at one context x. Each G is
size · (diag p − ppᵀ), for a distribution p over the S states.
"""

import math
from typing import NamedTuple

import numpy as np

from cmdp_core.compiling.jit import compiled, kernel
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.linalg import add_outer, add_rows, add_scaled, combine_rows, dot, fill


@kernel
def set_to_identity(matrix: Floats, scale: float) -> None:
    for i in range(len(matrix)):
        fill(matrix[i], 0.0)
        matrix[i, i] = scale


@kernel
def add_curvature(matrix: Floats, x: Floats, p: Floats, size: float, scratch: Floats) -> None:
    """matrix += JᵀGJ."""
    dim = len(x)
    for i in range(len(p) - 1):
        block = slice(i * dim, (i + 1) * dim)
        add_outer(matrix[block, block], size * p[i], x, x)
        for j in range(dim):
            scratch[i * dim + j] = p[i] * x[j]
    add_outer(matrix, -size, scratch, scratch)


@kernel
def add_gradient(flat: Floats, x: Floats, by_score: Floats) -> None:
    """flat += Jᵀ by_score."""
    for i in range(len(by_score) - 1):
        for j in range(len(x)):
            flat[i * len(x) + j] += by_score[i] * x[j]


@kernel
def score(flat: Floats, i: int, x: Floats) -> float:
    """Entry i of J · flat."""
    total = 0.0
    for j in range(len(x)):
        total += flat[i * len(x) + j] * x[j]
    return total


@compiled
class Inverse(NamedTuple):
    """A⁻¹, kept up to date as A grows."""

    matrix: Floats  # (pairs, md, md): only the d × d blocks on and below the diagonal are kept
    reach: Floats  # (m, md): J A⁻¹, for the pair last added to
    gains: Floats  # (m, md); this and the rest are scratch space
    contrast: Floats  # (m,)
    moved: Floats  # (m,)
    shrink: Floats  # (m,)

    def add(self, pair: int, x: Floats, p: Floats, size: float) -> None:
        """A += JᵀGJ.

        diag p − ppᵀ is a sum of m terms c·rrᵀ, where r sets state i against the later states.
        Each is one Sherman–Morrison step, which takes shrink · gain gainᵀ from the inverse.
        """
        self.find_reach(pair, x)
        m, later = len(self.reach), p[-1]
        r, moved, shrink = self.contrast, self.moved, self.shrink
        for i in range(m - 1, -1, -1):
            gain, weight = self.gains[i], size * p[i] * later / (p[i] + later)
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
                add_rows(self.matrix[pair, row, :stop], moved, self.gains)

    def find_reach(self, pair: int, x: Floats) -> None:
        dim, inverse = len(x), self.matrix[pair]
        for i in range(len(self.reach)):
            combine_rows(self.reach[i, : (i + 1) * dim], x, inverse[i * dim :])
            for row in range((i + 1) * dim, len(inverse)):
                self.reach[i, row] = score(inverse[row], i, x)


def new_inverse(m: int, dim: int, n_pairs: int, regularizer: float) -> Inverse:
    return Inverse(
        matrix=np.tile(np.eye(m * dim) / regularizer, (n_pairs, 1, 1)),
        reach=np.zeros((m, m * dim)),
        gains=np.zeros((m, m * dim)),
        contrast=np.zeros(m),
        moved=np.zeros(m),
        shrink=np.zeros(m),
    )


@kernel
def invert(matrix: Floats) -> None:
    """Overwrite a positive definite matrix with its inverse, by Gauss–Jordan elimination."""
    for k in range(len(matrix)):
        row, scale = matrix[k], 1 / matrix[k, k]
        row[k] = 1.0
        for j in range(len(row)):
            row[j] *= scale
        for i in range(len(matrix)):
            if i != k:
                factor, matrix[i, k] = matrix[i, k], 0.0
                add_scaled(matrix[i], -factor, row)


@compiled
class ScoreCovariance(NamedTuple):
    """J A⁻¹ Jᵀ. Planning needs it for every pair in every episode, so it is made one short sum.

    A triangle holds a symmetric matrix flat: entry (i, k), for k ≤ i, is at i(i + 1)/2 + k.
    """

    forms: Floats  # (pairs, triangle of d, triangle of m): what x_j x_l adds to it
    products: Floats  # (triangle of d,): x_j x_l, for the context last set
    measured: Floats  # (triangle of m,): for the pair last measured
    n_rows: int  # m

    def set_context(self, x: Floats) -> None:
        for j in range(len(x)):
            for other in range(j + 1):
                self.products[in_triangle(j, other)] = x[j] * x[other] * (0.5 + 0.5 * (other < j))

    def measure(self, pair: int) -> None:
        combine_rows(self.measured, self.products, self.forms[pair])

    def entry(self, i: int, k: int) -> float:
        """Of scores i and k ≤ i. Score m is pinned to 0."""
        return self.measured[in_triangle(i, k)] if i < self.n_rows else 0.0

    def follow(self, pair: int, inverse: Floats) -> None:
        """Take in a new A⁻¹."""
        dim = len(inverse) // self.n_rows
        for i in range(self.n_rows):
            for j in range(dim):
                for other in range(j + 1):
                    form = self.forms[pair, in_triangle(j, other), in_triangle(i, 0) :]
                    row, twin = inverse[i * dim + j], inverse[i * dim + other]
                    for k in range(i + 1):
                        form[k] = row[k * dim + other] + twin[k * dim + j]


@kernel
def in_triangle(i: int, k: int) -> int:
    return (i * (i + 1) >> 1) + k


def new_score_covariance(m: int, dim: int, n_pairs: int, regularizer: float) -> ScoreCovariance:
    form = np.outer(np.eye(dim)[np.tril_indices(dim)], np.eye(m)[np.tril_indices(m)])
    forms = np.tile(2 * form / regularizer, (n_pairs, 1, 1))
    return ScoreCovariance(forms, np.zeros(form.shape[0]), np.zeros(form.shape[1]), m)


@compiled
class Curvature(NamedTuple):
    """The matrix A as a ``Metric``."""

    matrix: Floats  # (pairs, md, md)
    inverse: Inverse
    covariance: ScoreCovariance
    offset: Floats  # (md,) of scratch space
    product: Floats  # (md,) of scratch space

    def widths(self, x: Floats, gamma: Floats, scale: float, out: Floats) -> None:
        """scale · √(γ trace J A⁻¹ Jᵀ)."""
        self.covariance.set_context(x)
        for pair in range(len(out)):
            self.covariance.measure(pair)
            trace = 0.0
            for i in range(self.covariance.n_rows):
                trace += self.covariance.entry(i, i)
            out[pair] = scale * math.sqrt(max(gamma[pair], 0.0) * max(trace, 0.0))

    def distance_squared(self, a: Floats, b: Floats, pair: int) -> float:
        dim = a.shape[1]
        for i in range(len(a)):
            for j in range(dim):
                self.offset[i * dim + j] = b[i, j, pair] - a[i, j, pair]
        combine_rows(self.product, self.offset, self.matrix[pair])
        return dot(self.offset, self.product)

    def matrices(self) -> Floats:
        return self.matrix

    def inverses(self) -> Floats:
        return self.inverse.matrix


def new_curvature(m: int, dim: int, n_pairs: int, regularizer: float) -> Curvature:
    return Curvature(
        matrix=np.tile(regularizer * np.eye(m * dim), (n_pairs, 1, 1)),
        inverse=new_inverse(m, dim, n_pairs, regularizer),
        covariance=new_score_covariance(m, dim, n_pairs, regularizer),
        offset=np.zeros(m * dim),
        product=np.zeros(m * dim),
    )
