"""The learners that LinExp3 is compared with, and the door for a user's own."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from cmdp_core.adversarial.environment import LinearMDP, SampledPaths
from cmdp_core.adversarial.episodes import Agent, Episode
from cmdp_core.adversarial.evaluation import LinearModel, blend
from cmdp_core.adversarial.policies import LinearPolicy, PythonPolicy
from cmdp_core.adversarial.tuning import tune
from cmdp_core.compiling.jit import compiled
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.linalg import add_scaled, dot, sherman_morrison
from cmdp_core.runs.learners import Greedy, Standing, Uniform, build_python_learner

METHODS = {"policy": ("layer", "features"), "update": ("features", "actions", "rewards")}


@dataclass(frozen=True, kw_only=True)
class EpsilonGreedy:
    """Greedy, but for a uniform action now and then: by default as often as LinExp3."""

    exploration_rate: float | None = None
    label = "ε-greedy"
    standing = Standing.HEURISTIC

    def __post_init__(self) -> None:
        if self.exploration_rate is not None:
            rate = validation.number("exploration_rate", self.exploration_rate, 0, 1)
            vars(self)["exploration_rate"] = rate


@dataclass(frozen=True)
class FollowTheLeader:
    """Knows the dynamics and every past reward function, and plays the best policy so far."""

    label = "Follow the leader"
    standing = Standing.HEURISTIC


@compiled
class RidgeAgent(NamedTuple):
    """Regresses the returns on the features, for each layer and action, with a unit ridge."""

    policy: LinearPolicy
    inverses: Floats  # (H, K, d, d), of I + Σ φφᵀ
    gain: Floats  # (d,), scratch

    def update(self, episode: Episode, rng: Generator) -> None:
        for h in range(len(episode.actions)):
            action, features = episode.actions[h], episode.features[h]
            weights = self.policy.weights[h, action]
            sherman_morrison(self.inverses[h, action], 1.0, features, self.gain)
            add_scaled(weights, episode.returns[h] - dot(features, weights), self.gain)


@compiled
class LeaderAgent(NamedTuple):
    policy: LinearPolicy  # its weights are the model's q_weights
    model: LinearModel
    table: Floats  # (H, N, K), scratch

    def update(self, episode: Episode, rng: Generator) -> None:
        blend(self.model.reward_weights, 1.0, 1.0, episode.reward_weights)
        self.model.induct(self.table, True)


@dataclass(frozen=True)
class LinearProblem:
    """What a user's learner is told: sizes, λ and a simulator, but never the rewards."""

    horizon: int
    n_actions: int
    dim: int
    episodes: int
    min_eigenvalue: float
    sample_paths: Callable[[Any, int], SampledPaths]  # (policy, n_paths)


class PythonAgent:
    """Runs a user's class, which has ``policy(layer, features)`` and ``update``."""

    def __init__(self, learner: Any, env: LinearMDP, episodes: int, rng: Generator) -> None:
        def sample_paths(policy: Any, n_paths: int) -> SampledPaths:
            return env.sample_paths(policy, n_paths=n_paths, seed=rng)

        problem = LinearProblem(*env.shape, episodes, env.min_eigenvalue, sample_paths)
        built_in = "linear MDPs, such as LinExp3() or EpsilonGreedy()"
        self._learner = build_python_learner(learner, problem, rng, METHODS, built_in)
        self.policy = PythonPolicy(self._learner.policy)

    def update(self, episode: Episode, rng: Generator) -> None:
        seen = episode.features, episode.actions, episode.rewards
        self._learner.update(*(array.copy() for array in seen))


def start_agent(learner: Any, env: LinearMDP, episodes: int, rng: Generator) -> Agent:
    """Fresh state for one run of any learner but LinExp3."""
    match learner:
        case Uniform():
            return _ridge_agent(env, exploration_rate=1.0)
        case Greedy():
            return _ridge_agent(env, exploration_rate=0.0)
        case EpsilonGreedy(exploration_rate=rate):
            if rate is None:
                _, rate, _ = tune("practical", env, episodes)
            return _ridge_agent(env, exploration_rate=rate)
        case FollowTheLeader():
            model = env.model()
            return LeaderAgent(LinearPolicy(model.q_weights), model, env.probabilities())
    return PythonAgent(learner, env, episodes, rng)


def _ridge_agent(env: LinearMDP, exploration_rate: float) -> RidgeAgent:
    policy = LinearPolicy(np.zeros(env.shape), step_coin=exploration_rate)
    inverses = np.tile(np.eye(env.dim), (env.horizon, env.n_actions, 1, 1))
    return RidgeAgent(policy, inverses, np.zeros(env.dim))
