"""Small dense linear algebra as plain loops, which compile far faster than ``np.linalg``."""

import math

from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.jit import kernel


@kernel
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def add_scaled(out: Floats, scale: float, vector: Floats) -> None:
    """out += scale · vector."""
    for i in range(len(out)):
        out[i] += scale * vector[i]


@kernel
def add_outer(matrix: Floats, scale: float, left: Floats, right: Floats) -> None:
    """matrix += scale · left rightᵀ."""
    for i in range(matrix.shape[0]):
        factor = scale * left[i]
        for j in range(matrix.shape[1]):
            matrix[i, j] += factor * right[j]


@kernel
def multiply(matrix: Floats, vector: Floats, out: Floats) -> None:
    """out = matrix · vector."""
    for i in range(matrix.shape[0]):
        total = 0.0
        for j in range(matrix.shape[1]):
            total += matrix[i, j] * vector[j]
        out[i] = total


@kernel
def sherman_morrison(inverse: Floats, weight: float, x: Floats, gain: Floats) -> None:
    """Turn Z⁻¹ into (Z + weight · xxᵀ)⁻¹, and leave the new inverse times x in ``gain``."""
    multiply(inverse, x, gain)
    shrink = 1.0 / (1.0 + weight * dot(x, gain))
    add_outer(inverse, -weight * shrink, gain, gain)
    for i in range(len(gain)):
        gain[i] *= shrink


@kernel
def cholesky(matrix: Floats) -> None:
    """Overwrite the lower triangle of a positive definite matrix with L, where LLᵀ = matrix."""
    for i in range(len(matrix)):
        for j in range(i + 1):
            total = matrix[i, j]
            for k in range(j):
                total -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = math.sqrt(max(total, 1e-300)) if i == j else total / matrix[j, j]


@kernel
def cholesky_solve(factor: Floats, vector: Floats) -> None:
    """Overwrite ``vector`` with (LLᵀ)⁻¹ vector, given the result of ``cholesky``."""
    n = len(vector)
    for i in range(n):
        for k in range(i):
            vector[i] -= factor[i, k] * vector[k]
        vector[i] /= factor[i, i]
    for i in range(n - 1, -1, -1):
        for k in range(i + 1, n):
            vector[i] -= factor[k, i] * vector[k]
        vector[i] /= factor[i, i]


@kernel
def extremes(values: Floats) -> tuple[float, float]:
    """The least and the largest entry."""
    low = high = values[0]
    for i in range(1, len(values)):
        low, high = min(low, values[i]), max(high, values[i])
    return low, high


@kernel
def softmax(scores: Floats) -> None:
    """Overwrite scores with probabilities ∝ exp(score); no score is too large."""
    _, top = extremes(scores)
    total = 0.0
    for i in range(len(scores)):
        scores[i] = math.exp(scores[i] - top)
        total += scores[i]
    for i in range(len(scores)):
        scores[i] /= total
