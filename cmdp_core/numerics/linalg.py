"""Small dense linear algebra as plain loops, which compile far faster than ``np.linalg``."""

import math

import numpy as np

from cmdp_core.compiling.jit import kernel, vector_kernel
from cmdp_core.numerics.arrays import Floats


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


@vector_kernel
def add_scaled(out: Floats, scale: float, vector: Floats) -> None:
    """out += scale · vector."""
    for i in range(len(out)):
        out[i] += scale * vector[i]


@kernel
def add_rows(out: Floats, coefficients: Floats, rows: Floats) -> None:
    """out += Σ_i coefficients[i] · rows[i]."""
    for i in range(0, len(coefficients), 4):
        _add_four_rows(out, coefficients, rows, i, True)


@kernel
def combine_rows(out: Floats, coefficients: Floats, rows: Floats) -> None:
    """out = Σ_i coefficients[i] · rows[i]."""
    _add_four_rows(out, coefficients, rows, 0, False)
    for i in range(4, len(coefficients), 4):
        _add_four_rows(out, coefficients, rows, i, True)


@vector_kernel
def _add_four_rows(out: Floats, coefficients: Floats, rows: Floats, i: int, keep: bool) -> None:
    """Four rows a pass spare the traffic to ``out``. Those past the last count for 0."""
    last = len(coefficients) - 1
    j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
    a, b = coefficients[i], coefficients[j] if j > i else 0.0
    c, d = coefficients[k] if k > j else 0.0, coefficients[m] if m > k else 0.0
    if keep and a == b == c == d == 0:
        return
    for t in range(len(out)):
        total = out[t] if keep else -0.0
        out[t] = total + a * rows[i, t] + b * rows[j, t] + c * rows[k, t] + d * rows[m, t]


@vector_kernel
def add_outer(matrix: Floats, scale: float, left: Floats, right: Floats) -> None:
    """matrix += scale · left rightᵀ."""
    for i in range(matrix.shape[0]):
        factor = scale * left[i]
        for j in range(matrix.shape[1]):
            matrix[i, j] += factor * right[j]


@vector_kernel
def multiply(matrix: Floats, vector: Floats, out: Floats) -> None:
    """out = matrix · vector."""
    for i in range(matrix.shape[0]):
        total = 0.0
        for j in range(matrix.shape[1]):
            total += matrix[i, j] * vector[j]
        out[i] = total


@vector_kernel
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
            total = matrix[i, j]
            for k in range(j):
                total -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = total
        pivot = matrix[i, i]
        for j in range(i):
            scaled = matrix[i, j]
            matrix[i, j] = scaled * matrix[j, j]
            pivot -= scaled * matrix[i, j]
        matrix[i, i] = 1 / max(pivot, 1e-300)


@vector_kernel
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
        for k in range(n - 1, i, -1):  # the entry found last is needed last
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
def exp(x: float) -> float:
    """eˣ to rounding, up to x = 709. Unlike ``math.exp``, a loop of these runs as vectors.

    It is 2ᵏ eʳ with |r| ≤ ½ log 2, and eʳ comes from the Padé approximant of order 6.
    """
    x = min(max(x, -709.0), 709.0)
    k = np.rint(x * (1 / math.log(2)))
    r = x - k * 0.6931471803691238 - k * 1.9082149292705877e-10  # log 2, in two parts
    square = r * r
    even = 665280 + square * (75600 + square * (840 + square))
    odd = r * (332640 + square * (10080 + square * 42))
    exponent_bits = np.float64(k + (2.0**52 + 1023)).view(np.int64) << 52
    return (1 + 2 * odd / (even - odd)) * np.int64(exponent_bits).view(np.float64)


@kernel
def _lower_to_zero(scores: Floats) -> None:
    _, top = extremes(scores)
    for i in range(len(scores)):
        scores[i] -= top


@kernel
def _exponentiate(values: Floats) -> None:
    for i in range(len(values)):
        values[i] = exp(values[i])


@kernel
def _normalize(weights: Floats) -> None:
    total = 0.0
    for i in range(len(weights)):
        total += weights[i]
    for i in range(len(weights)):
        weights[i] *= 1 / total


@kernel
def softmax(scores: Floats) -> None:
    """Overwrite scores with probabilities ∝ exp(score); no score is too large."""
    _lower_to_zero(scores)
    _exponentiate(scores)
    _normalize(scores)


@kernel
def softmax_columns(scores: Floats) -> None:
    """``softmax`` of each column, with the exponentials taken along the rows."""
    for column in range(scores.shape[1]):
        _lower_to_zero(scores[:, column])
    for row in range(len(scores)):
        _exponentiate(scores[row])
    for column in range(scores.shape[1]):
        _normalize(scores[:, column])
