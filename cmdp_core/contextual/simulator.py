"""The true contextual MDP, as compiled code samples from it."""

import math
from typing import NamedTuple

import numpy as np

from cmdp_core.compiling.jit import compiled, entry
from cmdp_core.contextual.links import LinkKernel, predict
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.numerics.linalg import dot
from cmdp_core.numerics.planning import Policy, act, draw

ACTION, REWARD, MOVE = range(3)
"""What each step's three uniform numbers draw."""


@compiled
class Simulator(NamedTuple):
    link: LinkKernel
    weights: Floats  # (m, d, pairs)
    reward_weights: Floats  # (1, d, pairs)
    visits: Ints  # (pairs,)
    corner_visits: Floats  # (d, pairs) if an adversary picks the contexts, else (0, pairs)
    probabilities: Floats  # (S,) of scratch space

    def step(self, x: Floats, pair: int, uniforms: Floats) -> tuple[float, int]:
        """A Bernoulli reward and the next state."""
        self.visits[pair] += 1
        for j in range(len(self.corner_visits)):
            self.corner_visits[j, pair] += x[j]
        reward = 1.0 if uniforms[REWARD] < dot(self.reward_weights[0, :, pair], x) else 0.0
        predict(self.link, self.weights, pair, x, self.probabilities)
        return reward, draw(self.probabilities, uniforms[MOVE])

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


class Trajectory(NamedTuple):
    """One episode's steps; each array is (H,)."""

    pairs: Ints
    rewards: Floats
    next_states: Ints


def empty_trajectory(horizon: int) -> Trajectory:
    return Trajectory(np.zeros(horizon, np.int64), np.zeros(horizon), np.zeros(horizon, np.int64))


@entry
def roll_out(
    simulator: Simulator, x: Floats, policy: Policy, state: int, uniforms: Floats, out: Trajectory
) -> None:
    """Follow ``policy`` from ``state``, one step for each row of ``uniforms``."""
    n_actions = len(simulator.visits) // len(simulator.probabilities)
    for h in range(len(uniforms)):
        pair = state * n_actions + act(policy, h, state, uniforms[h, ACTION])
        out.rewards[h], state = simulator.step(x, pair, uniforms[h])
        out.pairs[h], out.next_states[h] = pair, state
