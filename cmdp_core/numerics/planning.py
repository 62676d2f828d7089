"""Dynamic programming on a finite-horizon MDP.

State s and action a share one index, ``pair = s * A + a``. It is the last axis of every table,
so that one loop over a contiguous row serves a whole stage.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from cmdp_core.compiling.jit import compiled, entry, kernel
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.linalg import add_rows

TIE = 1e-12
"""Values closer than this count as equal."""

Policy = NDArray[Any]
"""(H, S) actions, or (H, S, A) probabilities."""


class Plan(NamedTuple):
    """What a backward induction fills."""

    q: Floats  # (H, S·A)
    tie_break: Floats  # (H, S·A), decides between actions whose q is equal
    values: Floats  # (H + 1, S)


def empty_plan(n_states: int, n_actions: int, horizon: int) -> Plan:
    """A plan with no tie-break but the order of the actions."""
    q = np.zeros((horizon, n_states * n_actions))
    return Plan(q, q, np.zeros((horizon + 1, n_states)))


class Model(Protocol):
    def backup(self, h: int, plan: Plan) -> None:
        """Fill ``plan.q[h]`` from ``plan.values[h + 1]``."""


@compiled
class Tables(NamedTuple):
    """An MDP given by its tables."""

    transitions: Floats  # (S, S·A): the next state, then the pair
    rewards: Floats  # (S·A,)

    def backup(self, h: int, plan: Plan) -> None:
        """Q_h = r + P V_{h+1}."""
        q = plan.q[h]
        for pair in range(len(q)):
            q[pair] = self.rewards[pair]
        add_rows(q, plan.values[h + 1], self.transitions)


@kernel
def best_action(q: Floats, tie_break: Floats, first: int, n_actions: int) -> int:
    """The action with the largest q; among equals the preferred one, and then the first."""
    best, top, preferred = 0, q[first], tie_break[first]
    for a in range(1, n_actions):
        best = a if tie_break[first + a] > preferred + TIE else best
        top, preferred = max(top, q[first + a]), max(preferred, tie_break[first + a])
    if q[first + best] < top - TIE:  # seldom: the preferred action is not among the best
        preferred = -np.inf
        for a in range(n_actions):
            if q[first + a] >= top - TIE and tie_break[first + a] > preferred + TIE:
                best, preferred = a, tie_break[first + a]
    return best


@kernel
def value_of(policy: Policy, h: int, s: int, q: Floats, n_actions: int) -> float:
    """Σ_a π_h(a|s) q[s, a]."""
    if policy.ndim == 2:
        return q[s * n_actions + policy[h, s]]
    value = 0.0
    for a in range(n_actions):
        value += policy[h, s, a] * q[s * n_actions + a]
    return value


@kernel
def backward_induction(model: Model, plan: Plan, policy: Policy, improve: bool) -> None:
    """From the last step to the first: back up, then act.

    With ``improve`` the greedy policy is written to ``policy``. Without, ``policy`` is evaluated.
    """
    horizon, n_states = policy.shape[0], policy.shape[1]
    n_actions = plan.q.shape[1] // n_states
    for step in range(horizon):
        h = horizon - 1 - step
        model.backup(h, plan)
        for s in range(n_states):
            if improve:
                best = best_action(plan.q[h], plan.tie_break[h], s * n_actions, n_actions)
                if policy.ndim == 2:
                    policy[h, s] = best
                else:
                    for a in range(n_actions):
                        policy[h, s, a] = a == best
            plan.values[h, s] = value_of(policy, h, s, plan.q[h], n_actions)


@entry
def solve(model: Model, plan: Plan, policy: Policy, improve: bool) -> None:
    """``backward_induction``, for callers in Python."""
    backward_induction(model, plan, policy, improve)


@kernel
def draw(probabilities: Floats, uniform: float) -> int:
    """The index that a uniform number in [0, 1) selects from a distribution."""
    index, total = 0, 0.0
    for i in range(len(probabilities) - 1):
        total += probabilities[i]
        index += total <= uniform
    return index


@kernel
def act(policy: Policy, h: int, s: int, uniform: float) -> int:
    if policy.ndim == 2:
        return policy[h, s]
    return draw(policy[h, s], uniform)
