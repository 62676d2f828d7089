"""Exact projections in the norm ‖W‖²_Z = Σ_rows wᵀZw."""

import math

import numpy as np

from cmdp_core.compiling.jit import allocating_entry, kernel
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.linalg import add_rows, dot, factorize, multiply, solve_factorized


@allocating_entry
def project_on_balls(rows: Floats, matrix: Floats, radius: float) -> None:
    """Overwrite each row u with the nearest point of the ball.

    For u outside, that is w = (Z + μI)⁻¹Zu with the μ that makes ‖w‖ the radius. Newton's
    method on 1/‖w‖ climbs to it from any smaller μ, and Jensen's inequality gives one.
    """
    dim = len(matrix)
    space = np.empty((dim + 2, dim))
    factor, pull, slope = space[:dim], space[dim], space[dim + 1]
    for row in range(len(rows)):
        w = rows[row]
        if dot(w, w) <= radius**2:
            continue
        multiply(matrix, w, pull)
        multiply(matrix, pull, slope)
        squared = dot(pull, pull)
        mu = max(0.0, math.sqrt(squared) / radius - dot(pull, slope) / squared)
        for _ in range(100):
            for i in range(dim):
                for j in range(i + 1):
                    factor[i, j] = matrix[i, j] + mu * (i == j)
                w[i] = pull[i]
            factorize(factor)
            solve_factorized(factor, w)
            for i in range(dim):
                slope[i] = w[i]
            solve_factorized(factor, slope)  # −dw/dμ
            squared = dot(w, w)
            step = squared / dot(w, slope) * (math.sqrt(squared) / radius - 1)
            mu += step
            if step**2 * dot(slope, slope) <= 1e-14 * squared:  # a last, linear step is exact
                for i in range(dim):
                    w[i] -= step * slope[i]
                break


@allocating_entry
def project_on_simplices(weights: Floats, matrix: Floats, inverse: Floats) -> None:
    """Overwrite U, whose columns sum to 1, with the nearest matrix that is also non-negative.

    A primal active-set method, from U with its negative entries pinned to 0. For given pins the
    best row i is base_i + M_i ν, where M_i inverts Z on the row's free entries, and ν makes the
    columns sum to 1. Entry j of row i has the index i·d + j in the flat arrays.
    """
    n_rows, dim = weights.shape
    flat, square = np.empty((dim + 5, n_rows * dim)), np.empty((dim + 2, dim))
    free, current, target = flat[:dim], flat[dim], flat[dim + 1]
    base, goal, pinned = flat[dim + 2], flat[dim + 3], flat[dim + 4]
    total, nu, scratch = square[:dim], square[dim], square[dim + 1]
    for j in range(dim):
        positive = 0.0
        for i in range(n_rows):
            positive += max(weights[i, j], 0.0)
        for i in range(n_rows):
            target[i * dim + j], pinned[i * dim + j] = weights[i, j], weights[i, j] <= 0
            current[i * dim + j] = max(weights[i, j], 0.0) * (1 / positive)
    first, stop = 0, n_rows  # the rows whose pins have changed
    for _ in range(50 * len(goal)):  # only rounding, at the optimum, could cycle this long
        for i in range(first, stop):
            _restrict(i * dim, target, inverse, pinned, base, free, scratch)
        _balance(base, free, total, nu, goal)
        index = _walk(current, goal)
        if index < 0:
            index = _most_wanted(current, target, matrix, nu, pinned)
        if index < 0:
            break
        pinned[index] = 1 - pinned[index]
        first, stop = index // dim, index // dim + 1
    for i in range(n_rows):
        for j in range(dim):
            weights[i, j] = current[i * dim + j]


@kernel
def _restrict(
    at: int, target: Floats, inverse: Floats, pinned: Floats, base: Floats, free: Floats, m: Floats
) -> None:
    """Base and M of the row that starts ``at``: eliminate its pinned entries from u and Z⁻¹."""
    dim = len(inverse)
    for j in range(dim):
        base[at + j] = target[at + j]
        for k in range(dim):
            free[j, at + k] = inverse[j, k]
    for j in range(dim):
        if pinned[at + j]:
            scale, overshoot = 1 / free[j, at + j], base[at + j]
            for k in range(dim):
                m[k] = free[j, at + k]
            for k in range(dim):
                base[at + k] -= overshoot * scale * m[k]
                for other in range(dim):
                    free[k, at + other] -= scale * m[k] * m[other]
            base[at + j] = 0.0
            for k in range(dim):
                free[j, at + k] = free[k, at + j] = 0.0


@kernel
def _balance(base: Floats, free: Floats, total: Floats, nu: Floats, goal: Floats) -> None:
    """Solve (Σ M_i) ν = 1 − Σ base_i, and set goal_i = base_i + M_i ν."""
    dim = len(nu)
    for j in range(dim):
        nu[j] = 1 - _column_sum(base, j, dim)
        for k in range(j + 1):
            total[j, k] = _column_sum(free[j], k, dim)
    factorize(total)
    solve_factorized(total, nu)
    for index in range(len(goal)):
        goal[index] = base[index]
    add_rows(goal, nu, free)


@kernel
def _column_sum(flat: Floats, column: int, dim: int) -> float:
    total = 0.0
    while column < len(flat):
        total += flat[column]
        column += dim
    return total


@kernel
def _walk(current: Floats, goal: Floats) -> int:
    """Move toward the goal until an entry reaches 0. Return its index, or -1 on arrival."""
    length, blocked = 1.0, -1
    for index in range(len(goal)):
        if goal[index] < 0 and current[index] < length * (current[index] - goal[index]):
            length, blocked = current[index] / (current[index] - goal[index]), index
    for index in range(len(goal)):
        moved = max(0.0, current[index] + length * (goal[index] - current[index]))
        current[index] = 0.0 if index == blocked else moved
    return blocked


@kernel
def _most_wanted(
    current: Floats, target: Floats, matrix: Floats, nu: Floats, pinned: Floats
) -> int:
    """The pinned entry with the most negative multiplier (Z(w_i − u_i) − ν)_j, or -1."""
    dim, least, wanted = len(nu), -1e-13, -1
    for at in range(0, len(pinned), dim):
        for j in range(dim):
            if pinned[at + j]:
                multiplier = -nu[j]
                for k in range(dim):
                    multiplier += matrix[j, k] * (current[at + k] - target[at + k])
                if multiplier < least * matrix[j, j]:
                    least, wanted = multiplier / matrix[j, j], at + j
    return wanted
