"""Matrix Geometric Resampling: an estimate of Σ⁻¹ from samples, with no inversion.

With f_k the feature that path k meets in the layer, or zero if it takes another action,

    C_0 = I,   C_k = (I − β f_k f_kᵀ) C_{k−1},   estimate = β (C_0 + … + C_M).

New factors go on the left, so that the fast form returns exactly estimate · φ.
"""

from typing import Any

import numpy as np

from cmdp_core.numerics.arrays import Bools, Floats, Ints
from cmdp_core.numerics.jit import allocating_entry, kernel
from cmdp_core.numerics.linalg import add_outer, add_rows, fill
from cmdp_core.runs import validation


@kernel
def find_hits(actions: Ints | Bools, action: int, hits: Ints) -> int:
    """List and count the paths that took ``action``. This spares the recursion a random branch."""
    count = 0
    for k in range(len(actions)):
        hits[count] = k
        count += actions[k] == action
    return count


@kernel
def resample(
    features: Floats, rows: Ints, hits: Ints, step_size: float, phi: Floats, y: Floats, out: Floats
) -> None:
    """The fast form: out = β Σ_k y_k, with y_k = y_{k−1} − β (f_kᵀy_{k−1}) f_k and y_0 = φ.

    f_k is ``features[rows[k]]`` on a hit. Any other path leaves y alone, and counts it again.
    One sweep over the coordinates finishes the last hit's step and starts this hit's.
    """
    last, last_row, last_dot = -1, 0, 0.0
    for i in range(len(y)):
        y[i], out[i] = phi[i], 0.0
    for k in hits:
        row, weight, along = rows[k], step_size * (k - last), 0.0
        for i in range(len(y)):
            y_i = y[i] - step_size * features[last_row, i] * last_dot
            y[i], out[i] = y_i, out[i] + weight * y_i
            along += features[row, i] * y_i
        last, last_row, last_dot = k, row, along
    for i in range(len(y)):
        y[i] -= step_size * features[last_row, i] * last_dot
        out[i] += step_size * (len(rows) - last) * y[i]


@allocating_entry
def resample_draws(
    features: Floats, rows: Ints, taken: Bools, step_size: float, vectors: Floats, out: Floats
) -> None:
    """out[n, v] = (draw n's estimate) · vectors[v]. ``rows`` and ``taken`` are (draws, M)."""
    hits, y = np.empty(rows.shape[1], np.int64), np.empty(features.shape[1])
    for n in range(len(out)):
        count = find_hits(taken[n], True, hits)
        for v in range(len(vectors)):
            resample(features, rows[n], hits[:count], step_size, vectors[v], y, out[n, v])


@allocating_entry
def _naive_mgr(features: Floats, step_size: float, product: Floats, out: Floats) -> None:
    """``product`` holds C_k, and ``out[k]`` the estimate so far. A short ``out`` keeps the last."""
    along, last = np.empty(len(product)), len(out) - 1
    for k in range(len(features)):
        fill(along, 0.0)
        add_rows(along, features[k], product)
        add_outer(product, -step_size, features[k], along)
        before, after = out[min(k, last)], out[min(k + 1, last)]
        for i in range(len(along)):
            for j in range(len(along)):
                after[i, j] = before[i, j] + step_size * product[i, j]


def check_step_size(step_size: Any) -> float:
    """Any positive β is allowed, to show what goes wrong; the paper needs β ≤ ½."""
    return validation.number("step_size", step_size, 0, ends="()")


def _estimates(features: Any, step_size: float, every_step: bool) -> Floats:
    features = validation.array("features", features, ("M", "d"))
    count, dim = 1 + every_step * len(features), features.shape[1]
    validation.fits_in_memory("These estimates", (count + 2) * dim**2, "Use fast_mgr.")
    step_size, identity = check_step_size(step_size), np.eye(dim)
    estimates = np.tile(step_size * identity, (count, 1, 1))
    _naive_mgr(features, step_size, identity, estimates)
    return estimates


def mgr(features: Any, *, step_size: float = 0.5) -> Floats:
    """One (d, d) estimate from ``features``, (M, d), in O(Md²). It is not symmetric."""
    return _estimates(features, step_size, every_step=False)[0]


def mgr_steps(features: Any, *, step_size: float = 0.5) -> Floats:
    """(M + 1, d, d): one estimate as it stands after 0, 1, … M paths."""
    return _estimates(features, step_size, every_step=True)


def fast_mgr(features: Any, vector: Any, *, step_size: float = 0.5) -> Floats:
    """``mgr(features) @ vector`` in O(Md)."""
    features = validation.array("features", features, ("M", "d"))
    vector = validation.array("vector", vector, features.shape[1:])
    rows, out = np.arange(len(features))[None], np.empty((1, 1, len(vector)))
    resample_draws(features, rows, rows >= 0, check_step_size(step_size), vector[None], out)
    return out[0, 0]


def mgr_mean(covariance: Any, *, step_size: float = 0.5, n_paths: int = 100) -> Floats:
    """The estimate's mean, β Σ_{k=0..M} (I − βΣ)^k. For invertible Σ it tends to Σ⁻¹."""
    covariance = validation.array("covariance", covariance, ("d", "d"))
    symmetric = np.abs(covariance - covariance.T) <= validation.TOLERANCE
    validation.require("covariance", covariance, symmetric, "must be symmetric")
    step_size, terms = check_step_size(step_size), validation.integer("n_paths", n_paths, 0) + 1
    least, identity = np.linalg.eigvalsh(covariance)[0], np.eye(len(covariance))
    if least < -validation.TOLERANCE:
        raise ValueError(f"covariance must have no negative eigenvalue, but has {least:.7g}.")
    # The n-th power of [[A, I], [0, I]] holds I + A + … + Aⁿ⁻¹ in its corner, even for singular Σ.
    block = np.block([[identity - step_size * covariance, identity], [0 * identity, identity]])
    return step_size * np.linalg.matrix_power(block, terms)[: len(identity), len(identity) :]
