"""Slow tabular computations, written from the definitions, that know nothing of linearity."""

import numpy as np


def dense(env):
    """The first state's law, (S,), and the transitions, (H, S, K, S)."""
    features, groups, _, shares = env.nodes
    to_groups = np.einsum("si,haij->hsaj", features, env.transition_weights)
    return env.start[groups] * shares, to_groups[..., groups] * shares


def plain_q(env, rewards, policy=None):
    """Q of ``policy``, or with none the optimal Q."""
    _, moves = dense(env)
    q, values = np.zeros_like(rewards), np.zeros(rewards.shape[1])
    for h in reversed(range(env.horizon)):
        q[h] = rewards[h] + moves[h] @ values
        values = q[h].max(axis=1) if policy is None else (policy[h] * q[h]).sum(axis=1)
    return q


def plain_occupancy(env, policy):
    states, moves = dense(env)
    occupancy = np.zeros_like(policy)
    for h in range(env.horizon):
        occupancy[h] = states[:, None] * policy[h]
        states = np.einsum("sa,sat->t", occupancy[h], moves[h])
    return occupancy


def plain_mgr(features, step_size):
    identity = np.eye(features.shape[1])
    product, total = identity, identity
    for f in features:
        product = (identity - step_size * np.outer(f, f)) @ product
        total = total + product
    return step_size * total


def plain_directions(sample_paths, features, actions, n_paths, tolerance, batch):
    """(H, d): MGR's estimate of Σ⁻¹φ in each layer, with the step ½, path by path."""
    y, total = features.copy(), features.copy()
    for drawn in range(0, n_paths, batch):
        paths = sample_paths(batch)
        for h, action in enumerate(actions):
            for f in paths.for_action(h, action)[: n_paths - drawn]:
                y[h] -= 0.5 * (f @ y[h]) * f
                total[h] += y[h]
        y[np.linalg.norm(y, axis=1) <= tolerance * np.linalg.norm(features, axis=1)] = 0
        if not y.any():
            break
    return 0.5 * total
