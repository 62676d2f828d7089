"""MDP-LinExp3 in vectorised NumPy: the baseline for the compiled learner's speed.

It does the work of ``simulate(env, LinExp3(), episodes=…)`` on an instance with few states. Each
episode has one policy table, paths are drawn in large batches, and MGR's recursion is folded as a
tree of batched matrix products, so that no Python loop runs over the paths. Exact regret is
computed for all episodes together at the end.
"""

import numpy as np

import cmdp_core as cc
from cmdp_core.numerics.arrays import Floats, Ints

BATCH = 512
"""Paths drawn at once. The compiled learner's 64 would leave NumPy with too little to vectorise."""


def linexp3_baseline(env: cc.LinearMDP, *, episodes: int, seed: int = 0) -> Floats:
    """The cumulative regret, (episodes,), of the practical tuning with the step coin."""
    eta, gamma, n_paths, beta, baseline, tolerance = cc.LinExp3().parameters(env, episodes=episodes)
    (horizon, n_actions, dim), (features, groups, _, shares) = env.shape, env.nodes
    rng, layers = np.random.default_rng(seed), np.arange(horizon)
    start = env.start[groups] * shares
    moves = np.einsum("si,haij->hsaj", features, env.transition_weights)
    rewards = env.at_nodes(env.adversary(np.arange(episodes), episodes))
    offsets, lengths = baseline * (horizon - layers), np.linalg.norm(features, axis=1)
    # One factor I − βφφᵀ for each state, and last the identity, for paths with another action.
    outer = np.einsum("si,sj->sij", features, features)
    factors = np.eye(dim) - beta * np.concatenate([outer, np.zeros((1, dim, dim))])
    simulator = _Simulator(env, moves, BATCH + 1, rng)
    sums, policies = np.zeros(env.shape), np.empty_like(rewards)
    for t in range(episodes):
        scores = eta * env.at_nodes(sums)
        weights = np.exp(scores - scores.max(axis=2, keepdims=True))
        policies[t] = (1 - gamma) * weights / weights.sum(axis=2, keepdims=True) + gamma / n_actions
        states, actions = simulator.sample(policies[t])  # path 0 is the real episode
        x, a = states[:, 0], actions[:, 0]
        gains = np.cumsum(rewards[t, layers, x, a][::-1])[::-1] - offsets
        y, total, cutoffs = features[x], features[x], tolerance * lengths[x]
        for drawn in range(0, n_paths, BATCH):
            if drawn:
                states, actions = simulator.sample(policies[t])
            met = np.where(actions[:, 1:] == a[:, None], states[:, 1:], len(features))
            going = y.any(axis=1)
            y[going], terms = _fold(factors, met[going, : n_paths - drawn], y[going])
            total[going] += terms
            y[np.linalg.norm(y, axis=1) <= cutoffs] = 0
            if not y.any():
                break
        sums[layers, a] += beta * gains[:, None] * total
    return _regret(start, moves[..., groups] * shares, rewards, policies)


class _Simulator:
    """Draws all paths a layer at a time, by comparing uniform numbers with cumulative laws."""

    def __init__(self, env: cc.LinearMDP, moves: Floats, n_paths: int, rng: np.random.Generator):
        self.n_paths, self.rng, self.sizes = n_paths, rng, env.group_sizes.astype(int)
        self.firsts, self.start = np.cumsum(self.sizes) - self.sizes, np.cumsum(env.start)[:-1]
        cumulative = np.cumsum(moves, axis=3)[..., :-1].reshape(len(moves), -1, len(self.start))
        self.moves = np.ascontiguousarray(cumulative.transpose(0, 2, 1))  # (H, G − 1, S·K)

    def sample(self, policy: Floats) -> tuple[Ints, Ints]:
        horizon, _, n_actions = policy.shape
        states, actions = np.empty((2, horizon, self.n_paths), dtype=np.int64)
        uniform = self.rng.random((horizon, 3, self.n_paths))
        choices = np.cumsum(policy, axis=2)[..., :-1].transpose(0, 2, 1)
        law = self.start[:, None]
        for h in range(horizon):
            group = (law <= uniform[h, 0]).sum(axis=0)
            states[h] = self.firsts[group] + (uniform[h, 1] * self.sizes[group]).astype(np.int64)
            actions[h] = (choices[h].take(states[h], axis=1) <= uniform[h, 2]).sum(axis=0)
            if h + 1 < horizon:
                law = self.moves[h].take(states[h] * n_actions + actions[h], axis=1)
        return states, actions


def _fold(factors: Floats, met: Ints, y: Floats) -> tuple[Floats, Floats]:
    """F_M⋯F_1 y and (F_1 + F_2F_1 + …) y for each layer, where F_k = factors[met[layer, k]].

    A stretch of paths is its product P and the sum S of its partial products. Two neighbours
    join as (P_2 P_1, S_1 + S_2 P_1), which halves the number of stretches in each round.
    """
    products = sums = factors.take(met, axis=0)
    y, total = y[:, :, None], np.zeros((*y.shape, 1))
    while products.shape[1]:
        if products.shape[1] % 2:  # the first stretch has no partner, and is applied to y
            y, total = products[:, 0] @ y, total + sums[:, 0] @ y
            products, sums = products[:, 1:], sums[:, 1:]
        early = products[:, ::2]
        products, sums = products[:, 1::2] @ early, sums[:, ::2] + sums[:, 1::2] @ early
    return y[:, :, 0], total[:, :, 0]


def _regret(start: Floats, moves: Floats, rewards: Floats, policies: Floats) -> Floats:
    totals = np.cumsum(rewards, axis=0)
    own = best = np.zeros((len(rewards), len(start)))
    for h in reversed(range(len(moves))):
        own = (policies[:, h] * (rewards[:, h] + np.tensordot(own, moves[h], (1, 2)))).sum(axis=2)
        best = (totals[:, h] + np.tensordot(best, moves[h], (1, 2))).max(axis=2)
    return best @ start - np.cumsum(own @ start)
