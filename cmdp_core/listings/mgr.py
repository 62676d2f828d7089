"""Matrix Geometric Resampling, after Neu & Olkhovskaya (2020): Σ⁻¹ from samples, with no inverse.

Row k of ``features``, (M, d), is f_k: the φ that simulated path k meets in one layer, or zero if
it takes another action there. So Σ = E[ffᵀ], and the paper's B_k is f_k f_kᵀ.
"""

import numpy as np
from scipy.linalg import solve_triangular

from cmdp_core.numerics.arrays import Floats

BLOCK = 128


def mgr(features: Floats, step_size: float = 0.5) -> Floats:
    """Section 3: β (I + C_1 + … + C_M), where C_k = (I − βB_k) ⋯ (I − βB_1)."""
    product = total = identity = np.eye(features.shape[1])
    for f in features:
        product = (identity - step_size * np.outer(f, f)) @ product
        total = total + product
    return step_size * total


def fast_mgr(features: Floats, vector: Floats, step_size: float = 0.5) -> Floats:
    """Appendix C: ``mgr(features) @ vector`` is β (Y_0 + … + Y_M), with Y_0 the vector."""
    return step_size * mgr_terms(features, vector, step_size).sum(axis=0)


def mgr_terms(features: Floats, vector: Floats, step_size: float = 0.5) -> Floats:
    """(M + 1, d): Y_0 to Y_M, where Y_k = Y_{k−1} − β c_k f_k and c_k = ⟨Y_{k−1}, f_k⟩.

    The paper loops over k. Written out, c_k + β Σ_{j<k} ⟨f_k, f_j⟩ c_j = ⟨f_k, Y_0⟩, so one
    triangular system gives the same c for a whole block of paths.
    """
    steps, y = np.zeros((len(features) + 1, len(vector))), vector
    hits = np.flatnonzero(features.any(axis=1))  # any other path leaves Y as it is
    for first in range(0, len(hits), BLOCK):
        block = hits[first : first + BLOCK]
        f = features[block]
        c = solve_triangular(step_size * f @ f.T, f @ y, lower=True, unit_diagonal=True)
        steps[block + 1], y = step_size * c[:, None] * f, y - step_size * c @ f
    return vector - np.cumsum(steps, axis=0)
