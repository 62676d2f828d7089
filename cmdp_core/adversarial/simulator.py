"""Draw whole paths under a policy. Real episodes and the learner's simulated ones both come here.

The two simulators draw from the same law. One looks everything up, which is faster for few
states. The other computes what it needs on the way, at a cost that ignores the number of states.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from cmdp_core.adversarial.policies import LinearPolicy, Policy
from cmdp_core.adversarial.states import FeatureMap, Nodes
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.numerics.jit import compiled, entry, kernel, uncompiled
from cmdp_core.numerics.planning import add_expectation, draw

MAX_TABLE_STATES = 128
"""Up to this many states a layer, paths are drawn from tables."""


class Paths(NamedTuple):
    """In layer h, path k meets ``features[rows[h, k]]`` and takes ``actions[h, k]``."""

    features: Floats
    rows: Ints  # (H, M)
    actions: Ints  # (H, M)
    action_law: Floats  # (K,), scratch
    group_law: Floats  # (G,), scratch


class Simulator(Protocol):
    def sample(self, policy: Policy, table: Floats, paths: Paths, rng: Generator) -> None:
        """Fill ``paths`` under ``policy``, whose probabilities at the nodes are ``table``."""


@kernel
def _toss(policy: Policy, rng: Generator) -> bool:
    """Does this path's own episode coin call for uniform play?"""
    return policy.episode_coin > 0 and rng.random() < policy.episode_coin


@kernel
def _act(law: Floats, exploring: bool, uniform: float) -> int:
    return int(uniform * len(law)) if exploring else draw(law, uniform)


@compiled
class TableSimulator(NamedTuple):
    """Walker's alias tables. Row 0 draws the first state, and row 1 + (hS + s)K + a the next."""

    thresholds: Floats  # (rows, S)
    aliases: Ints  # (rows, S)

    def sample(self, policy: Policy, table: Floats, paths: Paths, rng: Generator) -> None:
        _, n_states, n_actions = table.shape
        horizon, n_paths = paths.actions.shape
        for k in range(n_paths):
            exploring, row = _toss(policy, rng), 0
            for h in range(horizon):
                spot = rng.random() * n_states
                column = int(spot)
                moved = spot - column >= self.thresholds[row, column]
                state = column + moved * (self.aliases[row, column] - column)
                action = _act(table[h, state], exploring, rng.random())
                paths.rows[h, k], paths.actions[h, k] = state, action
                row = 1 + (h * n_states + state) * n_actions + action


def table_simulator(nodes: Nodes, start: Floats, transition_weights: Floats) -> TableSimulator:
    """Level every law into S equal columns, each filled up from the fullest one that is left."""
    following = np.einsum("si,haij->hsaj", nodes.features, transition_weights)
    laws = np.vstack([start, following.reshape(-1, len(start))])[:, nodes.groups] * nodes.shares
    heights = np.ascontiguousarray(laws * laws.shape[1])
    aliases = np.zeros(laws.shape, dtype=np.int64)
    rows, done = np.arange(len(laws)), np.zeros(laws.shape, dtype=bool)
    for _ in range(laws.shape[1]):
        low = np.where(done, np.inf, heights).argmin(axis=1)
        high = np.where(done, -np.inf, heights).argmax(axis=1)
        aliases[rows, low], done[rows, low] = high, True
        heights[rows, high] -= 1 - heights[rows, low]
    return TableSimulator(heights, aliases)


@compiled
class FeatureSimulator(NamedTuple):
    """Computes the features, the policy and the next group's law at each state that it meets."""

    feature_map: FeatureMap
    group_sizes: Floats  # (G,)
    start: Floats  # (G,)
    transition_weights: Floats  # (H, K, d, G)

    def sample(self, policy: Policy, table: Floats, paths: Paths, rng: Generator) -> None:
        horizon, n_paths = paths.actions.shape
        for k in range(n_paths):
            exploring, group = _toss(policy, rng), draw(self.start, rng.random())
            for h in range(horizon):
                size, position = self.group_sizes[group], rng.random()
                if size < math.inf:
                    position = (int(position * size) + 0.5) / size
                row = h * n_paths + k
                features = paths.features[row]
                self.feature_map.fill(group, position, features)
                policy.fill(h, features, paths.action_law)
                action = _act(paths.action_law, exploring, rng.random())
                paths.rows[h, k], paths.actions[h, k] = row, action
                if h + 1 < horizon:
                    for j in range(len(paths.group_law)):
                        paths.group_law[j] = 0.0
                    add_expectation(self.transition_weights[h, action], features, paths.group_law)
                    group = draw(paths.group_law, rng.random())


@entry
def _sample_paths(
    simulator: Simulator, policy: Policy, table: Floats, paths: Paths, rng: Generator
) -> None:
    simulator.sample(policy, table, paths, rng)


def sample_paths(
    simulator: Simulator, policy: Policy, table: Floats, paths: Paths, rng: Generator
) -> None:
    """``simulator.sample``, for callers in Python, and compiled wherever the policy allows."""
    if isinstance(simulator, TableSimulator):  # it reads only the table and the episode coin
        policy = LinearPolicy(np.zeros((0, 0, 0)), episode_coin=policy.episode_coin)
    sample = _sample_paths if isinstance(policy, LinearPolicy) else uncompiled(_sample_paths)
    sample(simulator, policy, table, paths, rng)
