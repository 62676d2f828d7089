"""Draw whole paths under a policy. Real episodes and the learner's simulated ones both come here.

The two simulators draw from the same law. One looks everything up, which is faster for few
states. The other computes what it needs on the way, at a cost that ignores the number of states.
All paths move a layer at a time, so that the processor can work on several at once.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from cmdp_core.adversarial.policies import Policy
from cmdp_core.adversarial.states import FeatureMap, Nodes
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.numerics.jit import compiled, entry, kernel
from cmdp_core.numerics.linalg import add_rows, add_scaled, fill
from cmdp_core.numerics.planning import draw

MAX_TABLE_STATES = 128
"""Up to this many states a layer, paths are drawn from tables, where a state takes one byte."""


class Paths(NamedTuple):
    """In layer h, path k meets ``features[rows[h, k]]`` and takes ``actions[h, k]``."""

    features: Floats
    rows: Ints  # (H, M)
    actions: Ints  # (H, M)
    coins: Floats  # (2, M), uniform numbers; the first row decides the episode coins
    uniforms: Floats  # a layer's: for the state, the action and, without tables, the position
    chances: Floats  # (M, K); this and the rest are scratch
    totals: Floats  # (N,)
    columns: Ints  # (M,)
    group_law: Floats  # (G,)


class Simulator(Protocol):
    def step(self, h: int, policy: Policy, table: Floats, paths: Paths) -> None:
        """Draw every path's state and action in layer h, before the episode coin."""


@kernel
def sample(simulator: Simulator, policy: Policy, table: Floats, paths: Paths, seed: float) -> None:
    """Fill ``paths`` under ``policy``, whose probabilities at the nodes are ``table``.

    All the luck comes from ``seed``, one uniform number.
    """
    used, coin = 0, policy.episode_coin
    if coin > 0:  # every path tosses its own
        used = fill_uniforms(paths.coins, seed, used)
    for h in range(len(paths.rows)):
        used = fill_uniforms(paths.uniforms, seed, used)
        simulator.step(h, policy, table, paths)
        if coin > 0:
            for k in range(paths.rows.shape[1]):
                at_random, own = int(paths.uniforms[1, k] * table.shape[2]), paths.actions[h, k]
                paths.actions[h, k] = at_random if paths.coins[0, k] < coin else own


@entry
def fill_uniforms(out: Floats, seed: float, used: int) -> int:
    """SplitMix64 (Steele, Lea & Flood, 2014), with each word cut into two numbers in [0, 1).

    A word is a scrambled counter, so it need not wait for the one before, as NumPy's must.
    ``out`` has an even number of rows. Skips the words ``used``, and returns their new count.
    """
    stride = np.uint64(0x9E3779B97F4A7C15)
    counter = np.add(np.uint64(seed * 2.0**64), np.multiply(np.uint64(used), stride))
    for row in range(0, len(out), 2):
        for k in range(out.shape[1]):
            z = counter = np.add(counter, stride)
            z = np.multiply(z ^ (z >> np.uint64(30)), np.uint64(0xBF58476D1CE4E5B9))
            z = np.multiply(z ^ (z >> np.uint64(27)), np.uint64(0x94D049BB133111EB))
            z ^= z >> np.uint64(31)
            out[row, k] = (z >> np.uint64(32)) / 2.0**32
            out[row + 1, k] = (z & np.uint64(2**32 - 1)) / 2.0**32
    return used + out.size // 2


@compiled
class TableSimulator(NamedTuple):
    """Walker's alias tables: a law is S equally likely columns, each split between two states.

    Law 0 is the first state's, and law 1 + (hS + s)K + a the next one's. A step is several short
    loops over the paths, with no branch to guess.
    """

    splits: Floats  # (laws · S,); column j of a law covers [j, j + 1), and is split in there
    states: NDArray[np.uint8]  # (laws · S, 2), below the split and above it

    def step(self, h: int, policy: Policy, table: Floats, paths: Paths) -> None:
        _, n_states, n_actions = table.shape
        rows, actions, columns, spots = paths.rows, paths.actions, paths.columns, paths.uniforms[0]
        for k in range(len(spots)):
            law = 0
            if h > 0:
                law = 1 + ((h - 1) * n_states + rows[h - 1, k]) * n_actions + actions[h - 1, k]
            spots[k] *= n_states
            columns[k] = law * n_states + int(spots[k])
        for k in range(len(spots)):
            rows[h, k] = self.states[columns[k], int(spots[k] >= self.splits[columns[k]])]
        _draw_actions(table[h], rows[h], paths.uniforms[1], paths.totals, actions[h])


@kernel
def _draw_actions(
    table: Floats, states: Ints, uniforms: Floats, totals: Floats, actions: Ints
) -> None:
    """The action is the number of running totals of π(·|x) that the uniform number reaches."""
    actions[:], totals[:] = 0, 0.0
    for a in range(table.shape[1] - 1):
        add_scaled(totals, 1.0, table[:, a])
        for k in range(len(actions)):
            actions[k] += uniforms[k] >= totals[states[k]]


def table_simulator(nodes: Nodes, start: Floats, transition_weights: Floats) -> TableSimulator:
    """Level every law into S equal columns, each filled up from the fullest one that is left."""
    following = np.einsum("si,haij->hsaj", nodes.features, transition_weights)
    laws = np.vstack([start, following.reshape(-1, len(start))])[:, nodes.groups] * nodes.shares
    heights, states = laws * laws.shape[1], np.zeros((*laws.shape, 2), dtype=np.uint8)
    rows, done = np.arange(len(laws)), np.zeros(laws.shape, dtype=bool)
    for _ in range(laws.shape[1]):
        low = np.where(done, np.inf, heights).argmin(axis=1)
        high = np.where(done, -np.inf, heights).argmax(axis=1)
        states[rows, low, 0], states[rows, low, 1], done[rows, low] = low, high, True
        heights[rows, high] -= 1 - heights[rows, low]
    return TableSimulator((heights + states[..., 0]).flatten(), states.reshape(-1, 2))


@compiled
class FeatureSimulator(NamedTuple):
    """Computes the group's law, the features and the policy at each state that it meets."""

    feature_map: FeatureMap
    group_sizes: Floats  # (G,)
    start: Floats  # (G,)
    transition_weights: Floats  # (H, K, d, G)

    def step(self, h: int, policy: Policy, table: Floats, paths: Paths) -> None:
        n_paths, law = len(paths.chances), paths.group_law if h else self.start
        features = paths.features[h * n_paths : (h + 1) * n_paths]
        for k in range(n_paths):
            if h:
                moves = self.transition_weights[h - 1, paths.actions[h - 1, k]]
                fill(law, 0.0)
                add_rows(law, paths.features[paths.rows[h - 1, k]], moves)
            group = draw(law, paths.uniforms[0, k])
            size, position = self.group_sizes[group], paths.uniforms[2, k]
            if size < math.inf:
                position = (int(position * size) + 0.5) / size
            self.feature_map.fill(group, position, features[k])
            paths.rows[h, k] = h * n_paths + k
        policy.fill(h, features, paths.chances)
        for k in range(n_paths):
            paths.actions[h, k] = draw(paths.chances[k], paths.uniforms[1, k])
