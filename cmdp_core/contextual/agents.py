"""What the episode loop asks of a learner, and what it keeps of each episode."""

from typing import Any, NamedTuple, Protocol

from cmdp_core.compiling.jit import compiled
from cmdp_core.contextual.problem import Problem
from cmdp_core.contextual.simulator import Simulator
from cmdp_core.numerics.arrays import Bools, Floats, Ints
from cmdp_core.numerics.planning import Policy


class Decision(NamedTuple):
    """What an agent fills at the start of an episode. A bound that it lacks has no rows."""

    policy: Policy
    upper_q: Floats  # (H, pairs): Q̃
    lower_q: Floats  # (H, pairs): a lower bound on the policy's Q


class Agent(Protocol):
    """The changing state of one run of a learner."""

    def plan(self, x: Floats, normals: Floats, decision: Decision) -> None: ...

    def update(self, x: Floats, pair: int, reward: float, next_state: int) -> None: ...


class AgentSpec(NamedTuple):
    """An agent, and what the runner must set aside for it."""

    agent: Agent
    has_upper_q: bool = False
    has_lower_q: bool = False
    has_sets: bool = False  # then it is ``Audited``
    n_normals: int = 0  # random numbers an episode, for each pair
    randomizes: bool = False  # its policies are probabilities, and not actions
    callback: Any = None  # a Python object that the agent calls back, kept alive here


class ContextualLearner:
    """A built-in learner: immutable, with a ``label`` and a ``standing``."""

    def start(self, problem: Problem) -> AgentSpec:
        """Fresh state for one run."""
        raise NotImplementedError


class Batch(NamedTuple):
    """Some consecutive episodes: the randomness that they need, and the decisions made."""

    contexts: Floats  # (n, d)
    starts: Ints  # (n,)
    uniforms: Floats  # (n, H, 3), for the simulator
    normals: Floats  # (n, n_normals, pairs), for the agent
    policies: Policy  # one for each episode
    upper_q: Floats  # (n, H or 0, pairs)
    lower_q: Floats  # (n, H or 0, pairs)
    covered: Bools  # (n,)


class Audited(Protocol):
    def covers(self, pair: int, weights: Floats, reward_weights: Floats) -> bool:
        """Whether this pair's sets hold the truth. Only the audit asks; nothing is learnt."""


@compiled
class Audit(NamedTuple):
    """Which pairs' sets hold the truth. Only those visited since the last look can change."""

    holds: Bools  # (pairs,)
    seen_at: Ints  # (pairs,): the visits at the last look

    def all_hold(self, agent: Audited, truth: Simulator) -> bool:
        every = True
        for pair in range(len(self.holds)):
            if self.seen_at[pair] != truth.visits[pair]:
                self.seen_at[pair] = truth.visits[pair]
                self.holds[pair] = agent.covers(pair, truth.weights, truth.reward_weights)
            every &= self.holds[pair]
        return every
