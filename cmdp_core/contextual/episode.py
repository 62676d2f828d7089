"""The episode loop."""

import math
from typing import NamedTuple, Protocol

from cmdp_core.contextual.links import LinkKernel, predict
from cmdp_core.numerics.arrays import Bools, Floats, Ints
from cmdp_core.numerics.jit import compiled, entry
from cmdp_core.numerics.linalg import dot
from cmdp_core.numerics.planning import Policy, act, draw


class Agent(Protocol):
    """A learner's changing state."""

    def plan(self, x: Floats, noise: Floats, policy: Policy, claims: Floats) -> None:
        """Fill ``policy``, and any bounds on Q that this agent claims."""

    def update(self, x: Floats, pair: int, reward: float, next_state: int) -> None: ...


class Chunk(NamedTuple):
    """Some consecutive episodes: what they need, and what they leave."""

    contexts: Floats  # (n, d)
    starts: Ints  # (n,)
    luck: Floats  # (n, H, 3): uniform numbers for the action, the reward and the next state
    noise: Floats  # (n, rows, pairs): the agent's own normal numbers
    policies: Policy  # one for each episode
    claims: Floats  # (n, sides, H, pairs): Q̃, then the pessimistic Q
    covered: Bools  # (n,)


@compiled
class World(NamedTuple):
    """The true contextual MDP."""

    link: LinkKernel
    weights: Floats  # (m, d, pairs)
    reward_weights: Floats  # (1, d, pairs)
    visits: Ints  # (pairs,)
    corner_visits: Floats  # (d, pairs) if an adversary picks the contexts, else (0, pairs)
    probabilities: Floats  # (S,) of scratch space

    def step(self, x: Floats, pair: int, luck: Floats) -> tuple[float, int]:
        """A Bernoulli reward and the next state."""
        self.visits[pair] += 1
        for j in range(len(self.corner_visits)):
            self.corner_visits[j, pair] += x[j]
        reward = 1.0 if luck[1] < dot(self.reward_weights[0, :, pair], x) else 0.0
        predict(self.link, self.weights, pair, x, self.probabilities)
        return reward, draw(self.probabilities, luck[2])

    def pick_widest_corner(self, x: Floats) -> None:
        """The corner with the largest Σ_pairs ‖x‖_{Z⁻¹}; on corners, Z is 1 + the visits."""
        widest, corner = 0.0, 0
        for j in range(len(x)):
            x[j] = total = 0.0
            for pair in range(len(self.visits)):
                total += 1 / math.sqrt(1 + self.corner_visits[j, pair])
            if total > widest + 1e-12:
                widest, corner = total, j
        x[corner] = 1.0


class Audited(Protocol):
    def covers(self, pair: int, weights: Floats, reward_weights: Floats) -> bool: ...


@compiled
class Audit(NamedTuple):
    """Which pairs' sets hold the truth. Only those visited since the last look can change."""

    holds: Bools  # (pairs,)
    seen_at: Ints  # (pairs,): the visits at the last look

    def all_hold(self, agent: Audited, world: World) -> bool:
        every = True
        for pair in range(len(self.holds)):
            if self.seen_at[pair] != world.visits[pair]:
                self.seen_at[pair] = world.visits[pair]
                self.holds[pair] = agent.covers(pair, world.weights, world.reward_weights)
            every &= self.holds[pair]
        return every


@entry
def play_episodes(world: World, agent: Agent, chunk: Chunk, audit: Audit | None) -> None:
    """The loop of Algorithm 1. Uncompiled, it runs a learner written in plain Python."""
    n_actions = len(world.visits) // len(world.probabilities)
    for k in range(len(chunk.contexts)):
        x, policy, state = chunk.contexts[k], chunk.policies[k], chunk.starts[k]
        if len(world.corner_visits):
            world.pick_widest_corner(x)
        if audit is not None:
            chunk.covered[k] = audit.all_hold(agent, world)  # type: ignore[arg-type]
        agent.plan(x, chunk.noise[k], policy, chunk.claims[k])
        for h in range(chunk.luck.shape[1]):
            luck = chunk.luck[k, h]
            pair = state * n_actions + act(policy, h, state, luck[0])
            reward, state = world.step(x, pair, luck)
            agent.update(x, pair, reward, state)
