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
