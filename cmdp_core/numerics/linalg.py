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
def fill(out: Floats, value: float) -> None:
    for i in range(len(out)):
        out[i] = value


@kernel
def add_scaled(out: Floats, scale: float, vector: Floats) -> None:
    """out += scale · vector."""
    for i in range(len(out)):
        out[i] += scale * vector[i]


@kernel
def add_rows(out: Floats, coefficients: Floats, rows: Floats) -> None:
    """out += Σ_i coefficients[i] · rows[i], four rows a pass to spare the traffic to ``out``."""
    last = len(coefficients) - 1
    for block in range(last // 4 + 1):
        i = 4 * block
        j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)  # repeats count for 0
        a, b = coefficients[i], coefficients[j] * (j > i)
        c, d = coefficients[k] * (k > j), coefficients[m] * (m > k)
        if a == b == c == d == 0:
            continue
        for t in range(len(out)):
            out[t] += (a * rows[i, t] + b * rows[j, t]) + (c * rows[k, t] + d * rows[m, t])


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
def factorize(matrix: Floats) -> None:
    """Overwrite a positive definite matrix with LDLᵀ: L below the diagonal, and 1/D on it."""
    for i in range(len(matrix)):
        for j in range(i):
            for k in range(j):
                matrix[i, j] -= matrix[i, k] * matrix[j, k]
        pivot = matrix[i, i]
        for j in range(i):
            scaled = matrix[i, j]
            matrix[i, j] = scaled * matrix[j, j]
            pivot -= scaled * matrix[i, j]
        matrix[i, i] = 1 / max(pivot, 1e-300)


@kernel
def solve_factorized(factor: Floats, vector: Floats) -> None:
    """Overwrite ``vector`` with matrix⁻¹ vector, given the result of ``factorize``."""
    n = len(vector)
    for i in range(n):
        total = vector[i]
        for k in range(i):
            total -= factor[i, k] * vector[k]
        vector[i] = total
    for i in range(n - 1, -1, -1):
        total = vector[i] * factor[i, i]
        for k in range(i + 1, n):
            total -= factor[k, i] * vector[k]
        vector[i] = total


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
        scores[i] *= 1 / total
