"""Read the tables of a Gymnasium toy-text environment."""

from typing import Any

import numpy as np

from cmdp_core.numerics.arrays import Floats


def gymnasium_tables(gym_env: Any) -> tuple[Floats, Floats, list[int]]:
    """P (S, A, S), the mean rewards (S, A) and the start states.

    Episodes here always last H steps, so a move that ends one must lead to a state that absorbs
    and pays nothing. If the environment's own table does not see to that, one state is added.
    """
    inner = getattr(gym_env, "unwrapped", None)
    table = getattr(inner, "P", None)
    if table is None:
        raise ValueError(
            f"gym_env must publish its table P, as FrozenLake does; {gym_env} does not."
        )
    n_states, n_actions = len(table), len(table[0])
    at_rest = [
        all(to == s and pay == 0 for a in range(n_actions) for _, to, pay, _ in table[s][a])
        for s in range(n_states)
    ]
    transitions = np.zeros((n_states + 1, n_actions, n_states + 1))
    rewards = np.zeros((n_states + 1, n_actions))
    for s, a in np.ndindex(n_states, n_actions):
        for chance, to, pay, ends in table[s][a]:
            transitions[s, a, n_states if ends and not at_rest[to] else to] += chance
            rewards[s, a] += chance * pay
    size = n_states + bool(transitions[..., n_states].any())
    transitions[n_states, :, n_states] = 1.0
    starts = np.flatnonzero(getattr(inner, "initial_state_distrib", [1])).tolist()
    return transitions[:size, :, :size], rewards[:size], starts
