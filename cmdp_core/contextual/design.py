"""The design matrix Z = λI + weight · Σ xxᵀ of each state and action."""

import math
from typing import NamedTuple

import numpy as np

from cmdp_core.contextual.problem import for_each_pair
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.jit import compiled
from cmdp_core.numerics.linalg import add_outer, add_scaled, dot, fill, sherman_morrison


@compiled
class Design(NamedTuple):
    """A learner keeps one, and adds each context before its confidence sets read it."""

    matrix: Floats  # (d, d, pairs)
    inverse: Floats  # (d, d, pairs)
    weight: float
    gain: Floats  # (d,): Z⁻¹x for the context just added
    width: Floats  # (pairs,): ‖x‖_{Z⁻¹} for the context last measured

    def add(self, pair: int, x: Floats) -> None:
        add_outer(self.matrix[:, :, pair], self.weight, x, x)
        sherman_morrison(self.inverse[:, :, pair], self.weight, x, self.gain)

    def leverage(self, x: Floats) -> float:
        """xᵀZ⁻¹x for the context just added."""
        return dot(x, self.gain)

    def log_det_growth(self, x: Floats) -> float:
        """How much the context just added raised log det Z."""
        return -math.log1p(-self.weight * dot(x, self.gain))

    def measure(self, x: Floats) -> None:
        """Fill ``width``."""
        width = self.width
        fill(width, 0.0)
        for i in range(len(x)):
            if x[i] != 0:
                for j in range(i + 1):
                    add_scaled(width, x[i] * x[j] * (1 + (j < i)), self.inverse[i, j])
        for pair in range(len(width)):
            width[pair] = math.sqrt(max(width[pair], 0.0))

    def distance_squared(self, a: Floats, b: Floats, pair: int) -> float:
        """‖a − b‖²_Z for one pair of two (m, d, pairs) arrays."""
        total = 0.0
        for j in range(a.shape[1]):
            for k in range(j + 1):
                product = 0.0
                for i in range(a.shape[0]):
                    product += (a[i, j, pair] - b[i, j, pair]) * (a[i, k, pair] - b[i, k, pair])
                total += (1 + (k < j)) * self.matrix[j, k, pair] * product
        return total


def new_design(dim: int, n_pairs: int, regularizer: float, weight: float = 1.0) -> Design:
    matrix = for_each_pair(regularizer * np.eye(dim), n_pairs)
    inverse = for_each_pair(np.eye(dim) / regularizer, n_pairs)
    return Design(matrix, inverse, weight, np.zeros(dim), np.zeros(n_pairs))
