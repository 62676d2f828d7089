"""MDP-LinExp3's parameters: the two theorems' choices, and two heuristic ones that learn sooner."""

import math
from typing import NamedTuple

from cmdp_core.adversarial.problem import Problem


class Parameters(NamedTuple):
    learning_rate: float  # η
    exploration_rate: float  # γ
    n_paths: int  # M; with a tolerance, the most that an episode uses
    step_size: float  # β
    baseline: float  # the share of the largest possible return that is subtracted from G_h
    tolerance: float  # MGR's sum ends once its terms are no longer than this share of ‖φ‖


BASELINES = {"practical": 0.5, "loss": 1.0, "theorem1": 0.0, "theorem2": 0.0}
"""The four tunings, and the baseline of each."""


def tune(tuning: str, problem: Problem) -> tuple[float, float, float]:
    """η and γ for a run of T episodes, and the number of paths as a multiple of K/(γλ)."""
    (H, K, d), T = problem.dynamics.shape, problem.episodes
    least = problem.dynamics.positive_eigenvalue()
    log_k, paths_factor = math.log(K), math.log(T * problem.weight_bound**2)
    if tuning == "theorem1":
        eta = math.cbrt(least * log_k**2 / (d * K * T**2)) / H
        return eta, math.cbrt(d * K * log_k / (least * T)), paths_factor
    if tuning == "theorem2":
        rho = problem.likelihood_ratio()
        if rho == math.inf:
            raise ValueError(
                "tuning 'theorem2' needs a finite likelihood ratio ρ, but here some policy never "
                "reaches a state that the best one visits. Use 'theorem1' or 'practical'."
            )
        eta = math.sqrt(log_k / (d * K * rho * T)) / H
        return eta, math.sqrt(d * rho * log_k / T), paths_factor
    eta, gamma = 6 / H * math.sqrt(log_k / (d * K * T)), math.sqrt(K / (least * T))
    if tuning == "loss":
        return eta, min(0.5, gamma / 2), 0.5
    # Without log T, a dropped action's estimate would stay a fixed share short, whatever T is.
    return eta, min(0.5, gamma), max(1.0, math.log(T))
