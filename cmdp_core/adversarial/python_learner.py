"""Let a learner written in plain Python play in the episode loop."""

from dataclasses import dataclass
from typing import Any, Protocol

from numpy.random import Generator

from cmdp_core.adversarial.agents import Episode
from cmdp_core.adversarial.dynamics import SampledPaths
from cmdp_core.adversarial.policies import PythonPolicy, as_policy
from cmdp_core.adversarial.problem import Problem
from cmdp_core.inputs import validation
from cmdp_core.runs.learners import build_python_learner, label_of

METHODS = {"policy": ("layer", "features"), "update": ("features", "actions", "rewards")}


class PathSampler(Protocol):
    def __call__(self, policy: Any, n_paths: int, episode_coin: float = 0.0) -> SampledPaths:
        """Paths under ``policy``. Each is uniform instead with the probability ``episode_coin``."""


@dataclass(frozen=True, kw_only=True)
class LinearProblem:
    """What a user's learner is told: sizes, λ and a simulator, but never the rewards."""

    horizon: int
    n_actions: int
    dim: int
    episodes: int
    min_eigenvalue: float
    sample_paths: PathSampler


class PythonAgent:
    """Wraps ``learner(problem, rng)``. It is handed copies, so it can spoil nothing.

    The learner may set ``episode_coin`` when it is built: the probability that a whole episode is
    played uniformly, whatever its ``policy`` says.
    """

    def __init__(self, learner: Any, problem: Problem, rng: Generator) -> None:
        dynamics = problem.dynamics

        def sample_paths(policy: Any, n_paths: int, episode_coin: float = 0.0) -> SampledPaths:
            if coin := validation.number("episode_coin", episode_coin, 0, 1):
                policy = as_policy(policy, dynamics.shape)._replace(episode_coin=coin)
            return dynamics.sample_paths(policy, n_paths=n_paths, seed=rng)

        told = LinearProblem(
            horizon=dynamics.horizon,
            n_actions=dynamics.n_actions,
            dim=dynamics.dim,
            episodes=problem.episodes,
            min_eigenvalue=dynamics.min_eigenvalue,
            sample_paths=sample_paths,
        )
        kind = "linear MDPs, such as LinExp3() or EpsilonGreedy()"
        self.learner = build_python_learner(learner, told, rng, METHODS, kind)
        name, coin = f"{label_of(learner)}.episode_coin", getattr(self.learner, "episode_coin", 0)
        self.policy = PythonPolicy(self.learner.policy, validation.number(name, coin, 0, 1))

    def update(self, episode: Episode, rng: Generator) -> None:
        seen = episode.features, episode.actions, episode.rewards
        self.learner.update(*(array.copy() for array in seen))
