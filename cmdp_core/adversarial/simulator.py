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
from cmdp_core.numerics.arrays import Bools, Floats, Ints
from cmdp_core.numerics.jit import compiled, entry, kernel, uncompiled
from cmdp_core.numerics.planning import add_expectation, draw

MAX_TABLE_STATES = 128
"""Up to this many states a layer, paths are drawn from tables."""


class Paths(NamedTuple):
    """In layer h, path k meets ``features[rows[h, k]]`` and takes ``actions[h, k]``."""

    features: Floats
    rows: Ints  # (H, M)
    actions: Ints  # (H, M)
    exploring: Bools  # (M,), the episode coins
    laws: Ints  # (M,); this and the rest are scratch
    uniforms: Floats  # (M,)
    action_law: Floats  # (K,)
    group_law: Floats  # (G,)


class Simulator(Protocol):
    def sample(self, policy: Policy, table: Floats, paths: Paths, rng: Generator) -> None:
        """Fill ``paths`` under ``policy``, whose probabilities at the nodes are ``table``."""


@kernel
def _toss_coins(policy: Policy, exploring: Bools, rng: Generator) -> None:
    """Every path tosses its own episode coin."""
    for k in range(len(exploring)):
        exploring[k] = policy.episode_coin > 0 and rng.random() < policy.episode_coin


@compiled
class TableSimulator(NamedTuple):
    """Walker's alias tables: a law is S equally likely columns, each split between two states.

    Law 0 is the first state's, and law 1 + (hS + s)K + a the next one's. All paths move a layer
    at a time, in short loops with no branch to guess, and unsigned indices skip the test for
    negative ones. That is about three times as fast as one path after another.
    """

    edges: Floats  # (laws, S, 3): 0, the split and 1
    states: Ints  # (laws, S, 2)

    def sample(self, policy: Policy, table: Floats, paths: Paths, rng: Generator) -> None:
        _, n_states, n_actions = table.shape
        _toss_coins(policy, paths.exploring, rng)
        for k in range(len(paths.laws)):
            paths.laws[k] = 0
        for h in range(len(paths.rows)):
            states, actions = paths.rows[h], paths.actions[h]
            self.draw_states(paths.laws, states, paths.uniforms, rng)
            _draw_actions(table[h], states, paths.exploring, paths.uniforms, actions)
            for k in range(len(states)):
                paths.laws[k] = 1 + (h * n_states + states[k]) * n_actions + actions[k]

    def draw_states(self, laws: Ints, states: Ints, uniforms: Floats, rng: Generator) -> None:
        """Where a draw fell within its part of the column is uniform again, and is kept."""
        for k in range(len(laws)):
            uniforms[k] = rng.random() * self.states.shape[1]
        for k in range(len(laws)):
            law, column = np.uintp(laws[k]), int(uniforms[k])
            edges, height = self.edges[law, np.uintp(column)], uniforms[k] - column
            part = int(height >= edges[1])
            states[k] = self.states[law, np.uintp(column), part]
            uniforms[k] = (height - edges[part]) / (edges[part + 1] - edges[part])


@kernel
def _draw_actions(
    table: Floats, states: Ints, exploring: Bools, uniforms: Floats, actions: Ints
) -> None:
    """Each action's probability is taken off the uniform number until nothing is left."""
    even = 1 / table.shape[1]
    for k in range(len(actions)):
        actions[k] = 0
    for a in range(table.shape[1] - 1):
        for k in range(len(actions)):
            uniforms[k] -= even if exploring[k] else table[np.uintp(states[k]), a]
            actions[k] += uniforms[k] >= 0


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
    edges = np.stack(np.broadcast_arrays(0.0, heights, 1.0), axis=2)
    states = np.stack(np.broadcast_arrays(np.arange(laws.shape[1]), aliases), axis=2)
    return TableSimulator(edges, states)


@compiled
class FeatureSimulator(NamedTuple):
    """Computes the features, the policy and the next group's law at each state that it meets."""

    feature_map: FeatureMap
    group_sizes: Floats  # (G,)
    start: Floats  # (G,)
    transition_weights: Floats  # (H, K, d, G)

    def sample(self, policy: Policy, table: Floats, paths: Paths, rng: Generator) -> None:
        horizon, n_paths = paths.actions.shape
        _toss_coins(policy, paths.exploring, rng)
        for k in range(n_paths):
            group = draw(self.start, rng.random())
            for h in range(horizon):
                size, position = self.group_sizes[group], rng.random()
                if size < math.inf:
                    position = (int(position * size) + 0.5) / size
                row = h * n_paths + k
                features = paths.features[row]
                self.feature_map.fill(group, position, features)
                policy.fill(h, features, paths.action_law)
                if paths.exploring[k]:
                    action = int(rng.random() * len(paths.action_law))
                else:
                    action = draw(paths.action_law, rng.random())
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
