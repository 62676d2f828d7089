"""MDP-LinExp3's parameters: the two theorems' choices, and two heuristic ones that learn sooner."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cmdp_core.adversarial.environment import LinearMDP


class Parameters(NamedTuple):
    learning_rate: float  # η
    exploration_rate: float  # γ
    n_paths: int  # M
    step_size: float  # β
    baseline: float  # the share of the largest possible return that is subtracted from G_h


class Tuning(NamedTuple):
    """η and γ for a run of T episodes, and the number of paths as a multiple of K/(γλ)."""

    learning_rate: float
    exploration_rate: float
    paths_factor: float


def _practical(env: LinearMDP, episodes: int) -> Tuning:
    horizon, n_actions, dim = env.shape
    eta = 6 / horizon * math.sqrt(math.log(n_actions) / (dim * n_actions * episodes))
    return Tuning(eta, min(0.5, _balanced_exploration(env, episodes)), 1.0)


def _loss(env: LinearMDP, episodes: int) -> Tuning:
    gamma = min(0.5, _balanced_exploration(env, episodes) / 2)
    return _practical(env, episodes)._replace(exploration_rate=gamma, paths_factor=0.5)


def _balanced_exploration(env: LinearMDP, episodes: int) -> float:
    return math.sqrt(env.n_actions / (env.positive_eigenvalue() * episodes))


def _theorem1(env: LinearMDP, episodes: int) -> Tuning:
    (horizon, n_actions, dim), least = env.shape, env.positive_eigenvalue()
    eta = math.cbrt(math.log(n_actions) ** 2 * least / (episodes**2 * dim * n_actions)) / horizon
    gamma = math.cbrt(dim * n_actions * math.log(n_actions) / (episodes * least))
    return Tuning(eta, gamma, math.log(episodes * env.weight_bound**2))


def _theorem2(env: LinearMDP, episodes: int) -> Tuning:
    (horizon, n_actions, dim), rho = env.shape, likelihood_ratio(env, episodes=episodes)
    if rho == math.inf:
        raise ValueError(
            "tuning 'theorem2' needs a finite likelihood ratio ρ, but here some policy never "
            "reaches a state that the best one visits. Use 'theorem1' or 'practical'."
        )
    eta = math.sqrt(math.log(n_actions) / (episodes * dim * n_actions * rho)) / horizon
    gamma = math.sqrt(dim * rho * math.log(n_actions) / episodes)
    return Tuning(eta, gamma, math.log(episodes * env.weight_bound**2))


TUNINGS: dict[str, Callable[[LinearMDP, int], Tuning]] = {
    "practical": _practical,
    "loss": _loss,
    "theorem1": _theorem1,
    "theorem2": _theorem2,
}
BASELINES = {"practical": 0.5, "loss": 1.0, "theorem1": 0.0, "theorem2": 0.0}


def likelihood_ratio(env: LinearMDP, *, episodes: int = 1) -> float:
    """ρ of Theorem 2: the largest μ*_h(x) / min_π μ^π_h(x), for the best policy of the whole run.

    All states of a group share one ratio. To visit group j of layer h least often is to plan
    for the reward −P(j | x, a) in the layer before, and that reward is linear too.
    """
    best = env.occupancy(env.best_policy(env.total_reward_weights(episodes))).sum(axis=2)
    ratio = 1.0
    for h in range(1, env.horizon):
        visits = np.bincount(env.nodes.groups, best[h])
        for group in np.flatnonzero(visits > 1e-14):
            penalty = np.zeros(env.shape)
            penalty[h - 1] = -env.transition_weights[h - 1, :, :, group]
            # Scaled up, so that the planner does not take small probabilities for ties.
            least = -env.evaluate(env.best_policy(1e6 * penalty), penalty).value
            ratio = max(ratio, visits[group] / least if least > 1e-14 else math.inf)
    return float(ratio)
