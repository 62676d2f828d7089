"""The learners that LinExp3 is compared with."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from cmdp_core.adversarial.agents import AdversarialLearner, AgentSpec, Episode
from cmdp_core.adversarial.evaluation import LinearModel, blend
from cmdp_core.adversarial.policies import LinearPolicy
from cmdp_core.adversarial.problem import Problem
from cmdp_core.adversarial.tuning import tune
from cmdp_core.compiling.jit import compiled
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.linalg import add_scaled, dot, sherman_morrison
from cmdp_core.runs.learners import Standing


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


@dataclass(frozen=True, kw_only=True)
class EpsilonGreedy(AdversarialLearner):
    """Greedy, but for a uniform action now and then: by default as often as LinExp3."""

    exploration_rate: float | None = None
    label = "ε-greedy"
    standing = Standing.HEURISTIC

    def __post_init__(self) -> None:
        if self.exploration_rate is not None:
            rate = validation.number("exploration_rate", self.exploration_rate, 0, 1)
            vars(self)["exploration_rate"] = rate

    def start(self, problem: Problem) -> AgentSpec:
        rate, (horizon, n_actions, dim) = self.exploration_rate, problem.dynamics.shape
        if rate is None:
            _, rate, _ = tune("practical", problem)
        agent = RidgeAgent(
            policy=LinearPolicy(np.zeros((horizon, n_actions, dim)), step_coin=rate),
            inverses=np.tile(np.eye(dim), (horizon, n_actions, 1, 1)),
            gain=np.zeros(dim),
        )
        return AgentSpec(agent)


@compiled
class LeaderAgent(NamedTuple):
    policy: LinearPolicy  # its weights are the model's q_weights
    model: LinearModel
    table: Floats  # (H, N, K), scratch

    def update(self, episode: Episode, rng: Generator) -> None:
        blend(self.model.reward_weights, 1.0, 1.0, episode.reward_weights)
        self.model.solve(self.table, True)


@dataclass(frozen=True)
class FollowTheLeader(AdversarialLearner):
    """Knows the dynamics and every past reward function, and plays the best policy so far."""

    label = "Follow the leader"
    standing = Standing.HEURISTIC

    def start(self, problem: Problem) -> AgentSpec:
        model, table = problem.dynamics.model(), problem.dynamics.probabilities()
        policy = LinearPolicy(model.q_weights)
        return AgentSpec(LeaderAgent(policy=policy, model=model, table=table))
