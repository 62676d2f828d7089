"""Matrix Geometric Resampling: an estimate of Σ⁻¹ from samples, with no inversion.

With f_k the feature that path k meets in the layer, or zero if it takes another action,

    C_0 = I,   C_k = (I − β f_k f_kᵀ) C_{k−1},   estimate = β (C_0 + … + C_M).

New factors go on the left, so that the fast form returns exactly estimate · φ.

A factor stretches f_k once β‖f_k‖² passes 2, and the sum then grows without limit. The public
functions refuse such a step, unless ``allow_divergence`` asks to see what happens.

``cmdp_core/listings/mgr.py`` has both forms in plain NumPy.
"""

from typing import Any, NamedTuple

import numpy as np

from cmdp_core.compiling.jit import allocating_entry, entry, kernel, vector_kernel
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.numerics.linalg import add_outer, add_scaled, combine_rows


class Samples(NamedTuple):
    """For sum n, path k < M meets ``features[rows[n, k]]`` and takes ``actions[n, k]``."""

    features: Floats
    rows: Ints  # (n, at least M)
    actions: Ints  # (n, at least M)
    n_paths: int  # M


@kernel
def find_hits(actions: Ints, action: int, hits: Ints) -> int:
    """List and count the paths that took ``action``, and pad the list with M."""
    count = 0
    for k in range(len(actions)):
        hits[count] = k
        count += actions[k] == action  # an ``if`` would be a branch that no processor can guess
    hits[count:] = len(actions)
    return count


@vector_kernel
def two_steps(
    f: Floats, g: Floats, step_size: float, stays: tuple[int, int], y: Floats, out: Floats
) -> None:
    """y ← (I − βffᵀ) y, then the same for g. Add each new y to ``out`` as often as it ``stays``.

    A g that stays 0 times is padding, and leaves y as it is.
    """
    f_y = g_y = f_g = 0.0
    for i in range(len(y)):
        f_y, g_y, f_g = f_y + f[i] * y[i], g_y + g[i] * y[i], f_g + f[i] * g[i]
    along_f = step_size * f_y
    along_g = step_size * (g_y - along_f * f_g) if stays[1] else 0.0
    for i in range(len(y)):
        after_f = y[i] - along_f * f[i]
        after_g = after_f - along_g * g[i]
        y[i], out[i] = after_g, out[i] + stays[0] * after_f + stays[1] * after_g


@entry
def add_terms(
    samples: Samples,
    wanted: Ints,  # (n,)
    step_size: float,
    hits: Ints,  # (n, at least M + 2), scratch
    y: Floats,  # (n, d), from y_0 to y_M
    totals: Floats,  # (n, d)
) -> None:
    """The fast form, for n sums: add y_1 + … + y_M to ``totals``; y_k = (I − β f_k f_kᵀ) y_{k−1}.

    f_k is path k's feature if it took the ``wanted`` action; any other path leaves y as it is.
    A step must wait for the one before, so the sums take turns, two steps at a time.
    """
    features, rows, actions, n_paths = samples
    most, last = 0, n_paths - 1
    for n in range(len(y)):
        if y[n].any():
            most = max(most, find_hits(actions[n, :n_paths], wanted[n], hits[n]))
            add_scaled(totals[n], float(hits[n, 0]), y[n])
        else:  # zero stays zero, so it needs no steps
            hits[n] = n_paths
    for j in range((most + 1) // 2):
        for n in range(len(y)):
            first, second, third = hits[n, 2 * j], hits[n, 2 * j + 1], hits[n, 2 * j + 2]
            if first <= last:
                f, g = features[rows[n, first]], features[rows[n, min(second, last)]]
                two_steps(f, g, step_size, (second - first, third - second), y[n], totals[n])


def estimates_times(samples: Samples, action: int, step_size: float, vector: Floats) -> Floats:
    """(n, d): each of n estimates times ``vector``."""
    n = len(samples.rows)
    y, totals = np.full((2, n, len(vector)), vector)
    hits = np.empty((n, samples.n_paths + 2), dtype=np.int64)
    add_terms(samples, np.full(n, action), step_size, hits, y, totals)
    return step_size * totals


@allocating_entry
def _matrix_form(features: Floats, step_size: float, product: Floats, out: Floats) -> None:
    """``product`` holds C_k, and ``out[k]`` the estimate so far. A short ``out`` keeps the last."""
    along, last = np.empty(len(product)), len(out) - 1
    for k in range(len(features)):
        combine_rows(along, features[k], product)
        add_outer(product, -step_size, features[k], along)
        before, after = out[min(k, last)], out[min(k + 1, last)]
        for i in range(len(along)):
            for j in range(len(along)):
                after[i, j] = before[i, j] + step_size * product[i, j]


def check_step_size(step_size: Any) -> float:
    return validation.number("step_size", step_size, 0, ends="()")


def _converging(step_size: Any, largest: float, what: str, allow_divergence: bool) -> float:
    """β, if I − βX shrinks vectors for every X whose eigenvalues are at most ``largest``."""
    step_size = check_step_size(step_size)
    if step_size * largest >= 2 and not allow_divergence:
        raise ValueError(
            f"step_size={step_size:g} is too large: {what} is {largest:.4g}, and the series can "
            f"diverge unless their product is below 2. Use step_size={0.5 / largest:.2g}, or "
            "scale the features to norm at most 1 and use 0.5. To see it diverge, pass "
            "allow_divergence=True."
        )
    return step_size


def _checked(features: Any, step_size: Any, allow_divergence: bool) -> tuple[Floats, float]:
    features = validation.array("features", features, ("M", "d"))
    largest, what = np.vecdot(features, features).max(), "the largest squared norm in features"
    return features, _converging(step_size, largest, what, allow_divergence)


def _estimates(features: Floats, step_size: float, every_step: bool) -> Floats:
    count, dim = 1 + every_step * len(features), features.shape[1]
    validation.fits_in_memory("These estimates", (count + 2) * dim**2, "Use fast_mgr.")
    identity = np.eye(dim)
    estimates = np.tile(step_size * identity, (count, 1, 1))
    _matrix_form(features, step_size, identity, estimates)
    return estimates


def mgr(features: Any, *, step_size: float = 0.5, allow_divergence: bool = False) -> Floats:
    """One (d, d) estimate from ``features``, (M, d), in O(Md²). It is not symmetric.

    ``step_size`` times each row's squared norm must be below 2, unless ``allow_divergence``.
    """
    return _estimates(*_checked(features, step_size, allow_divergence), every_step=False)[0]


def mgr_steps(features: Any, *, step_size: float = 0.5, allow_divergence: bool = False) -> Floats:
    """(M + 1, d, d): one estimate as it stands after 0, 1, … M paths."""
    return _estimates(*_checked(features, step_size, allow_divergence), every_step=True)


def fast_mgr(
    features: Any, vector: Any, *, step_size: float = 0.5, allow_divergence: bool = False
) -> Floats:
    """``mgr(features) @ vector`` in O(Md)."""
    features, step_size = _checked(features, step_size, allow_divergence)
    vector = validation.array("vector", vector, features.shape[1:])
    rows = np.arange(len(features))[None]
    samples = Samples(features=features, rows=rows, actions=0 * rows, n_paths=len(features))
    return estimates_times(samples, 0, step_size, vector)[0]


def mgr_mean(
    covariance: Any, *, step_size: float = 0.5, n_paths: int = 100, allow_divergence: bool = False
) -> Floats:
    """The estimate's mean, β Σ_{k=0..M} (I − βΣ)^k. For invertible Σ it tends to Σ⁻¹.

    ``step_size`` times each eigenvalue must be below 2, unless ``allow_divergence``.
    """
    covariance = validation.array("covariance", covariance, ("d", "d"))
    symmetric = np.abs(covariance - covariance.T) <= validation.TOLERANCE
    validation.require("covariance", covariance, symmetric, "must be symmetric")
    least, largest = np.linalg.eigvalsh(covariance)[[0, -1]]
    if least < -validation.TOLERANCE:
        raise ValueError(f"covariance must have no negative eigenvalue, but has {least:.7g}.")
    what = "the largest eigenvalue of covariance"
    step_size = _converging(step_size, largest, what, allow_divergence)
    terms, identity = validation.integer("n_paths", n_paths, 0) + 1, np.eye(len(covariance))
    # The n-th power of [[A, I], [0, I]] holds I + A + … + Aⁿ⁻¹ in its corner, even for singular Σ.
    block = np.block([[identity - step_size * covariance, identity], [0 * identity, identity]])
    return step_size * np.linalg.matrix_power(block, terms)[: len(identity), len(identity) :]
