"""What the episode loop asks of a learner, and what it tells it of each episode."""

from typing import NamedTuple, Protocol

from numpy.random import Generator

from cmdp_core.adversarial.policies import Policy
from cmdp_core.adversarial.problem import Problem
from cmdp_core.adversarial.simulator import Paths
from cmdp_core.adversarial.tuning import Parameters
from cmdp_core.numerics.arrays import Floats, Ints


class Episode(NamedTuple):
    features: Floats  # (H, d)
    actions: Ints  # (H,)
    rewards: Floats  # (H,)
    returns: Floats  # (H + 1,), G_h
    table: Floats  # (H, N, K), the learner's own policy at the nodes
    reward_weights: Floats  # (H, K, d), for full-information learners only


class Agent(Protocol):
    """The changing state of one run of a learner."""

    @property
    def policy(self) -> Policy: ...

    def update(self, episode: Episode, rng: Generator) -> None: ...


class AgentSpec(NamedTuple):
    """An agent, and what the run records of its settings."""

    agent: Agent
    parameters: Parameters | None = None  # LinExp3's


class AdversarialLearner:
    """A built-in learner: immutable, with a ``label`` and a ``standing``."""

    def start(self, problem: Problem) -> AgentSpec:
        """Fresh state for one run."""
        raise NotImplementedError


class Batch(NamedTuple):
    """Some consecutive episodes: their rewards, and the policies that they are played under."""

    reward_weights: Floats  # (n, H, K, d)
    tables: Floats  # (n + 1, H, N, K): the first is given, and the last is the next batch's first
    node_features: Floats  # (N, d), the states of the tables


class Trajectory(NamedTuple):
    """Room for one episode's steps."""

    path: Paths
    features: Floats  # (H, d)
    rewards: Floats  # (H,)
    returns: Floats  # (H + 1,), the last always 0
