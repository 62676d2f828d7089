"""Measure a link's curvature, and hold a user's link to what it claims (Assumptions 2.1, 2.2)."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from cmdp_core.numerics.arrays import Floats


def slack(curvature: float) -> float:
    """By how much a claimed curvature may seem off, since differences of a link are not exact."""
    return 1e-3 * curvature + 1e-12


def hessians(
    laws: Callable[[Floats], Floats], n_rows: int, score_bound: float, seed: int = 0
) -> tuple[Floats, Floats]:
    """Scores (n, m) within the bound, and at each the derivative (m, m) of the link ``laws``.

    They are the centre, corners and points inside. No difference reaches past the bound.
    """
    rng, step = np.random.default_rng(seed), 1e-3 * min(score_bound, 1.0)
    by_count = np.where(np.arange(n_rows) < np.arange(n_rows + 1)[:, None], -1.0, 1.0)
    corners = np.unique(np.vstack([by_count, rng.choice([-1.0, 1.0], (30, n_rows))]), axis=0)
    points = np.vstack([np.zeros(n_rows), corners, rng.uniform(-1, 1, (50, n_rows))])
    scores, moves = (score_bound - step) * points, step * np.eye(n_rows)
    change = laws(scores[:, None] + moves) - laws(scores[:, None] - moves)
    return scores, change[..., :n_rows] / (2 * step)


@lru_cache(maxsize=32)  # a study builds hundreds of sets on one link
def check_curvature(
    laws: Callable[[Floats], Floats], alpha: float, beta: float, n_rows: int, score_bound: float
) -> None:
    """Refuse a link that is seen to break its claims where no score exceeds ``score_bound``."""
    scores, slopes = hessians(laws, n_rows, score_bound)

    def at(point: np.intp) -> str:
        return f"at the scores {scores[point].round(2).tolist()}"

    falls = slopes.diagonal(axis1=1, axis2=2).min(axis=0) < -slack(np.abs(slopes).max())
    if falls.any():
        i = falls.argmax()
        raise ValueError(
            f"mean's output {i} must rise with score {i}, but it falls. The state that has no "
            "score of its own comes last."
        )
    skew = np.abs(slopes - slopes.swapaxes(1, 2)).max(axis=(1, 2))
    if skew.max() > 10 * slack(np.abs(slopes).max()):
        raise ValueError(
            f"mean must be the gradient of a function, but {at(skew.argmax())} its derivative is "
            "not symmetric."
        )
    curvatures = np.linalg.eigvalsh((slopes + slopes.swapaxes(1, 2)) / 2)
    least, most = curvatures[:, 0], curvatures[:, -1]
    allowed = f"This model allows scores up to norm_bound × context_bound = {score_bound:.4g}."
    if least.min() < alpha - slack(alpha):
        raise ValueError(
            f"alpha must be at most the link's curvature, which is {max(least.min(), 0):.3g} "
            f"{at(least.argmin())}, not {alpha:g}. {allowed}"
        )
    if most.max() > beta + slack(beta):
        raise ValueError(
            f"beta must be at least the link's curvature, which is {most.max():.3g} "
            f"{at(most.argmax())}, not {beta:g}. {allowed}"
        )
