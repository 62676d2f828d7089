"""Draw whole paths under a policy. Real episodes and the learner's simulated ones both come here.

The two simulators draw from the same law. One looks everything up, which is faster for few
states. The other computes what it needs on the way, at a cost that ignores the number of states.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from cmdp_core.adversarial.policies import Policy
from cmdp_core.adversarial.states import FeatureMap, Nodes, read_only
from cmdp_core.compiling.jit import compiled, kernel, vector_kernel
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Bools, Floats, Ints
from cmdp_core.numerics.linalg import add_scaled, combine_rows
from cmdp_core.numerics.planning import draw

MAX_TABLE_STATES = 128
"""Up to this many states a layer, paths are drawn from tables."""


class Paths(NamedTuple):
    """In layer h, path k meets ``features[rows[h, k]]`` and takes ``actions[h, k]``."""

    features: Floats
    rows: Ints  # (H, M)
    actions: Ints  # (H, M)
    exploring: Bools  # (M,), the episode coins
    laws: Ints  # (M,), each path's next law; this and the rest are scratch
    uniforms: Floats  # (M,)
    splits: Floats  # (M,)
    shifts: Ints  # (M,)
    totals: Floats  # (N,)
    action_law: Floats  # (1, K)
    group_law: Floats  # (G,)


class Simulator(Protocol):
    def sample(
        self, policy: Policy, table: Floats, paths: Paths, depth: int, rng: Generator
    ) -> None:
        """Fill ``paths`` under ``policy``, whose probabilities at the nodes are ``table``.

        Only the first ``depth`` layers are filled. The others' random numbers are skipped, so the
        paths of a seed are the same at every depth.
        """


@kernel
def _skip(count: int, rng: Generator) -> None:
    for _ in range(count):
        rng.random()


@kernel
def _toss_coins(policy: Policy, exploring: Bools, rng: Generator) -> None:
    """Every path tosses its own episode coin."""
    for k in range(len(exploring)):
        exploring[k] = policy.episode_coin > 0 and rng.random() < policy.episode_coin


@kernel
def _fill_uniforms(out: Floats, rng: Generator) -> None:
    """Random numbers are a step's largest cost, so each one's 53 bits are cut into two."""
    half = len(out) // 2
    second = out[half:]
    for k in range(len(second)):
        second[k] = rng.random()
    for k in range(half):
        high = np.floor(second[k] * 2.0**26)
        out[k], second[k] = (high + 0.5) / 2.0**26, second[k] * 2.0**26 - high


@compiled
class TableSimulator(NamedTuple):
    """Walker's alias tables: a law is S equally likely columns, each split between two states.

    Law 0 is the first state's, and law 1 + (hS + s)K + a the next one's. All paths move a layer
    at a time, in short loops with no branch to guess.
    """

    splits: Floats  # (laws · S,), the share of each column that is its own state's
    shifts: Ints  # (laws · S,), from that state to the other one

    def sample(
        self, policy: Policy, table: Floats, paths: Paths, depth: int, rng: Generator
    ) -> None:
        (horizon, n_paths), (_, n_states, n_actions) = paths.rows.shape, table.shape
        _toss_coins(policy, paths.exploring, rng)
        paths.laws[:] = 0
        for h in range(depth):
            states, actions = paths.rows[h], paths.actions[h]
            _fill_uniforms(paths.uniforms, rng)
            self.draw_states(paths, n_states, states)
            _draw_actions(table[h], states, paths.uniforms, paths.totals, actions)
            if policy.episode_coin > 0:
                _explore(paths.exploring, paths.uniforms, n_actions, actions)
            for k in range(n_paths):
                paths.laws[k] = 1 + (h * n_states + states[k]) * n_actions + actions[k]
        _skip((horizon - depth) * ((n_paths + 1) // 2), rng)

    def draw_states(self, paths: Paths, n_states: int, states: Ints) -> None:
        """Where a number fell within its part is uniform again, and is left to draw the action."""
        uniforms, splits, shifts = paths.uniforms, paths.splits, paths.shifts
        for k in range(len(states)):
            states[k] = int(uniforms[k] * n_states)
            uniforms[k] = uniforms[k] * n_states - states[k]
        for k in range(len(states)):
            column = paths.laws[k] * n_states + states[k]
            splits[k], shifts[k] = self.splits[column], self.shifts[column]
        for k in range(len(states)):
            above = uniforms[k] >= splits[k]
            states[k] += above * shifts[k]
            uniforms[k] = (uniforms[k] - above * splits[k]) / abs(above - splits[k])


@vector_kernel
def _draw_actions(
    table: Floats, states: Ints, uniforms: Floats, totals: Floats, actions: Ints
) -> None:
    """The action is the number of running totals of π(·|x) that the uniform number reaches."""
    actions[:], totals[:] = 0, 0.0
    for a in range(table.shape[1] - 1):
        add_scaled(totals, 1.0, table[:, a])
        for k in range(len(actions)):
            actions[k] += uniforms[k] >= totals[states[k]]


@kernel
def _explore(exploring: Bools, uniforms: Floats, n_actions: int, actions: Ints) -> None:
    for k in range(len(actions)):
        if exploring[k]:
            actions[k] = min(int(uniforms[k] * n_actions), n_actions - 1)


def table_simulator(nodes: Nodes, start: Floats, transition_weights: Floats) -> TableSimulator:
    """Level every law into S equal columns, each filled up from the fullest one that is left."""
    entries = transition_weights[:, :, 0, 0].size * len(nodes.groups) ** 2
    validation.fits_in_memory("The simulator's tables", 5 * entries, "Use fewer layers or actions.")
    following = np.einsum("si,haij->hsaj", nodes.features, transition_weights)
    laws = np.vstack([start, following.reshape(-1, len(start))])[:, nodes.groups] * nodes.shares
    heights, shifts = laws * laws.shape[1], np.zeros(laws.shape, dtype=np.int64)
    rows, done = np.arange(len(laws)), np.zeros(laws.shape, dtype=bool)
    for _ in range(laws.shape[1]):
        low = np.where(done, np.inf, heights).argmin(axis=1)
        high = np.where(done, -np.inf, heights).argmax(axis=1)
        shifts[rows, low], done[rows, low] = high - low, True
        heights[rows, high] -= 1 - heights[rows, low]
    return TableSimulator(splits=read_only(heights.flatten()), shifts=read_only(shifts.flatten()))


@compiled
class FeatureSimulator(NamedTuple):
    """Computes the features, the policy and the next group's law at each state that it meets."""

    feature_map: FeatureMap
    group_sizes: Floats  # (G,)
    start: Floats  # (G,)
    transition_weights: Floats  # (H, K, d, G)

    def sample(
        self, policy: Policy, table: Floats, paths: Paths, depth: int, rng: Generator
    ) -> None:
        horizon, n_paths = paths.actions.shape
        _toss_coins(policy, paths.exploring, rng)
        for k in range(n_paths):
            group = draw(self.start, rng.random())
            for h in range(depth):
                size, position = self.group_sizes[group], rng.random()
                if size < math.inf:
                    position = (int(position * size) + 0.5) / size
                row = h * n_paths + k
                features = paths.features[row]
                self.feature_map.fill(group, position, features)
                policy.fill(h, paths.features[row : row + 1], paths.action_law)
                if paths.exploring[k]:
                    action = int(rng.random() * paths.action_law.size)
                else:
                    action = draw(paths.action_law[0], rng.random())
                paths.rows[h, k], paths.actions[h, k] = row, action
                if h + 1 < depth:
                    combine_rows(paths.group_law, features, self.transition_weights[h, action])
                    group = draw(paths.group_law, rng.random())
            _skip(3 * (horizon - depth), rng)


@kernel
def fill_paths(
    simulator: Simulator, policy: Policy, table: Floats, paths: Paths, rng: Generator
) -> None:
    simulator.sample(policy, table, paths, len(paths.rows), rng)
