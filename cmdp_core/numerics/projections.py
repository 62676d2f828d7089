"""Exact projections in the norm ‖W‖²_Z = Σ_rows wᵀZw."""

import math

import numpy as np

from cmdp_core.numerics.arrays import Bools, Floats
from cmdp_core.numerics.jit import entry, kernel
from cmdp_core.numerics.linalg import add_outer, add_scaled, cholesky, cholesky_solve, dot, multiply


@entry
def project_on_ball(point: Floats, matrix: Floats, radius: float) -> None:
    """Overwrite ``point``, which is outside the ball, with the ball's nearest point.

    That is w = (Z + μI)⁻¹Zu for the μ that makes ‖w‖ the radius. Newton's method on 1/‖w‖
    climbs to it from μ = 0 without overshooting.
    """
    dim = len(point)
    factor, pull, solved = np.empty((dim, dim)), np.empty(dim), np.empty(dim)
    multiply(matrix, point, pull)
    mu = 0.0
    for _ in range(100):
        for i in range(dim):
            for j in range(i + 1):
                factor[i, j] = matrix[i, j] + mu * (i == j)
            point[i] = pull[i]
        cholesky(factor)
        cholesky_solve(factor, point)
        norm = math.sqrt(dot(point, point))
        if norm <= radius * (1 + 1e-13):
            break
        for i in range(dim):
            solved[i] = point[i]
        cholesky_solve(factor, solved)
        mu += norm**2 / dot(point, solved) * (norm - radius) / radius


@entry
def project_on_simplices(target: Floats, matrix: Floats, inverse: Floats, current: Floats) -> None:
    """Move ``current``, whose columns are distributions, to the nearest such matrix to ``target``.

    A primal active-set method. With some entries pinned to 0, the best row i is
    base_i + M_i ν, where M_i inverts Z on the free entries and ν makes the columns sum to 1.
    """
    n_rows, dim = target.shape
    pinned = np.empty((n_rows, dim), np.bool_)
    base, goal = np.empty((n_rows, dim)), np.empty((n_rows, dim))
    free_inverse, total = np.empty((n_rows, dim, dim)), np.empty((dim, dim))
    nu, scratch = np.empty(dim), np.empty(dim)
    for i in range(n_rows):
        for j in range(dim):
            pinned[i, j] = current[i, j] <= 0
    first, stop = 0, n_rows  # the rows whose pins have changed
    for _ in range(50 * n_rows * dim):  # only rounding, at the optimum, could cycle this long
        for i in range(first, stop):
            _restrict(target[i], inverse, pinned[i], base[i], free_inverse[i], scratch)
        _balance(base, free_inverse, total, nu, goal)
        row, column = _walk(current, goal, pinned)
        if row < 0:
            row, column = _most_wanted(current, target, matrix, nu, pinned)
        if row < 0:
            break
        pinned[row, column] = not pinned[row, column]
        first, stop = row, row + 1


@kernel
def _restrict(
    target: Floats, inverse: Floats, pinned: Bools, base: Floats, free: Floats, column: Floats
) -> None:
    """One row's base and M: eliminate each pinned entry from the target and from Z⁻¹."""
    dim = len(target)
    for j in range(dim):
        base[j] = target[j]
        for k in range(dim):
            free[j, k] = inverse[j, k]
    for j in range(dim):
        if pinned[j]:
            for k in range(dim):
                column[k] = free[j, k]
            add_scaled(base, -base[j] / column[j], column)
            add_outer(free, -1 / column[j], column, column)
            base[j] = 0.0
            for k in range(dim):
                free[j, k] = free[k, j] = 0.0


@kernel
def _balance(base: Floats, free: Floats, total: Floats, nu: Floats, goal: Floats) -> None:
    """Solve (Σ M_i) ν = 1 − Σ base_i, and set goal_i = base_i + M_i ν."""
    n_rows, dim = base.shape
    for j in range(dim):
        nu[j] = 1.0
        for i in range(n_rows):
            nu[j] -= base[i, j]
        for k in range(j + 1):
            summed = 0.0
            for i in range(n_rows):
                summed += free[i, j, k]
            total[j, k] = summed
    cholesky(total)
    cholesky_solve(total, nu)
    for i in range(n_rows):
        multiply(free[i], nu, goal[i])
        add_scaled(goal[i], 1.0, base[i])


@kernel
def _walk(current: Floats, goal: Floats, pinned: Bools) -> tuple[int, int]:
    """Move toward the goal until an entry reaches 0; return it, or (-1, -1) on arrival."""
    n_rows, dim = goal.shape
    length, row, column = 1.0, -1, -1
    for i in range(n_rows):
        for j in range(dim):
            if goal[i, j] < 0 and not pinned[i, j]:
                reach = current[i, j] / (current[i, j] - goal[i, j])
                if reach < length:
                    length, row, column = reach, i, j
    for i in range(n_rows):
        for j in range(dim):
            current[i, j] = max(0.0, current[i, j] + length * (goal[i, j] - current[i, j]))
    if row >= 0:
        current[row, column] = 0.0
    return row, column


@kernel
def _most_wanted(
    current: Floats, target: Floats, matrix: Floats, nu: Floats, pinned: Bools
) -> tuple[int, int]:
    """The pinned entry with the most negative multiplier (Z(w_i − u_i) − ν)_j, or (-1, -1)."""
    n_rows, dim = target.shape
    least, row, column = -1e-13, -1, -1
    for i in range(n_rows):
        for j in range(dim):
            if pinned[i, j]:
                multiplier = -nu[j]
                for k in range(dim):
                    multiplier += matrix[j, k] * (current[i, k] - target[i, k])
                if multiplier < least * matrix[j, j]:
                    least, row, column = multiplier / matrix[j, j], i, j
    return row, column
