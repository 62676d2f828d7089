"""Read the tables of a Gymnasium toy-text environment."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from cmdp_core.numerics.arrays import Floats

REWARD_WRAPPERS = {"TransformReward", "ClipReward"}
ONLOOKERS = {
    "HumanRendering",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "RecordVideo",
    "RenderCollection",
}
"""Wrappers that change nothing that a learner sees."""


def gymnasium_tables(gym_env: Any, horizon: int) -> tuple[Floats, Floats]:
    """P (S, A, S) and the mean rewards (S, A), in the environment's own units.

    Episodes here always last H steps, so a move that ends one must lead to a state that absorbs
    and pays nothing. If the environment's own table does not see to that, one state is added.
    """
    table, paid = _published_table(gym_env), _wrapped_reward(gym_env, horizon)
    n_states, n_actions = len(table), len(table[0])
    at_rest = [
        all(to == s and paid(pay) == 0 for a in range(n_actions) for _, to, pay, _ in table[s][a])
        for s in range(n_states)
    ]
    transitions = np.zeros((n_states + 1, n_actions, n_states + 1))
    rewards = np.zeros((n_states + 1, n_actions))
    for s, a in np.ndindex(n_states, n_actions):
        for chance, to, pay, ends in table[s][a]:
            transitions[s, a, n_states if ends and not at_rest[to] else to] += chance
            rewards[s, a] += chance * paid(pay)
    size = n_states + bool(transitions[..., n_states].any())
    transitions[n_states, :, n_states] = 1.0
    return transitions[:size, :, :size], rewards[:size]


def gymnasium_start(gym_env: Any, n_states: int) -> Floats:
    """(S,): the distribution of the first state, which is never the added one."""
    law = getattr(gym_env.unwrapped, "initial_state_distrib", None)
    if law is None:
        raise ValueError(f"start must be given: {gym_env} publishes no initial_state_distrib.")
    return np.pad(np.asarray(law, float), (0, n_states - len(law)))


def _published_table(gym_env: Any) -> Any:
    inner: Any = getattr(gym_env, "unwrapped", None)
    if getattr(inner, "P", None) is None:
        raise ValueError(
            f"gym_env must publish its table P, as FrozenLake does; {gym_env} does not."
        )
    if getattr(inner, "fickle_passenger", False):
        raise ValueError("gym_env must follow its table P, which leaves out fickle_passenger.")
    steps = [cls.__module__ for cls in type(inner).__mro__ if "step" in vars(cls)]
    if any(module.startswith("gymnasium.envs.") for module in steps[1:]):
        raise ValueError(
            f"gym_env must follow its table P, but {type(inner).__name__} overrides step. Make "
            "the change in P instead."
        )
    return inner.P


def _wrapped_reward(gym_env: Any, horizon: int) -> Callable[[float], float]:
    """What the wrappers make of a reward in the table. Any that do more are refused."""
    changes: list[Callable[[float], float]] = []
    while gym_env is not gym_env.unwrapped:
        wrapper = type(gym_env)
        name = wrapper.__name__ if wrapper.__module__.startswith("gymnasium.") else None
        if name in REWARD_WRAPPERS:
            changes.insert(0, gym_env.reward)
        elif name == "TimeLimit":
            if horizon > (limit := gym_env._max_episode_steps):
                raise ValueError(
                    f"horizon must be at most {limit}, where gym_env's TimeLimit ends an episode, "
                    f"not {horizon}. Make it with max_episode_steps={horizon}."
                )
        elif name not in ONLOOKERS:
            raise ValueError(
                f"gym_env has the wrapper {wrapper.__name__}, whose effect is not in the table P. "
                "Only TransformReward and ClipReward can be followed. Build the tables for "
                "from_tables, or pass gym_env.unwrapped to do without the wrappers."
            )
        gym_env = gym_env.env

    def wrapped(reward: float) -> float:
        for change in changes:
            reward = change(reward)
        return float(reward)

    @cache
    def repeatable(reward: float) -> float:
        first = wrapped(reward)
        if changes and not np.array_equal([wrapped(reward) for _ in range(100)], [first] * 100):
            raise ValueError(
                f"gym_env's wrappers must make one number of the reward {reward}, but they draw "
                "random numbers or keep state. Have them return the mean."
            )
        return first

    return repeatable
