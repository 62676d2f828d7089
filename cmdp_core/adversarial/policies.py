"""Policies that see a state only through its features."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, Protocol, cast

import numpy as np

from cmdp_core.compiling.jit import Function, compiled, entry, kernel
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.linalg import dot, softmax_columns
from cmdp_core.numerics.planning import best_action


class Policy(Protocol):
    @property
    def episode_coin(self) -> float:
        """The probability that a whole episode is played uniformly instead."""

    def fill(self, h: int, features: Floats, out: Floats) -> None:
        """Write layer h's (n, K) probabilities at (n, d) features, before the episode coin."""


@compiled
class LinearPolicy(NamedTuple):
    """π(a|x) = (1 − γ) softmax_a(η φ(x)ᵀ weights[h, a]) + γ/K, with γ the step coin.

    An infinite η picks the best action, the first among equals.
    """

    weights: Floats  # (H, K, d)
    learning_rate: float = math.inf
    step_coin: float = 0.0
    episode_coin: float = 0.0

    def fill(self, h: int, features: Floats, out: Floats) -> None:
        n_states, n_actions = out.shape
        greedy = self.learning_rate == math.inf
        scale = 1.0 if greedy else self.learning_rate
        for a in range(n_actions):
            for n in range(n_states):
                out[n, a] = scale * dot(features[n], self.weights[h, a])
        if greedy:
            for n in range(n_states):
                best = best_action(out[n], out[n], 0, n_actions)
                for a in range(n_actions):
                    out[n, a] = a == best
        else:
            softmax_columns(out.T)
        for i in range(out.size):
            out.flat[i] = (1 - self.step_coin) * out.flat[i] + self.step_coin / n_actions


class PythonPolicy(NamedTuple):
    """A user's ``choose(layer, features)``: (n, d) to n actions or (n, K) probabilities."""

    choose: Callable[[int, Floats], Any]
    episode_coin: float = 0.0

    def __call__(self, layer: int, features: Floats) -> Any:
        return self.choose(layer, features)

    def fill(self, h: int, features: Floats, out: Floats) -> None:
        name, answer = "policy(layer, features)", self.choose(h, features.copy())
        out[:] = validation.action_probabilities(name, answer, (len(out),), out.shape[1])


@kernel
def tabulate(policy: Policy, features: Floats, table: Floats) -> None:
    """Fill ``table``, (H, N, K), with the policy at N states."""
    for h in range(len(table)):
        policy.fill(h, features, table[h])


_entry_for = cache(entry)


def compiled_for(policy: Policy, function: Function) -> Function:
    """A kernel compiled for callers in Python, or left plain if the policy is a user's function."""
    return function if isinstance(policy, PythonPolicy) else cast(Function, _entry_for(function))


def as_policy(policy: Any, shape: tuple[int, int, int]) -> LinearPolicy | PythonPolicy:
    """Check a user's policy for weights of ``shape``, (H, K, d). None is uniform play."""
    if policy is None:
        return LinearPolicy(np.zeros(shape), step_coin=1.0)
    if isinstance(policy, LinearPolicy):
        rate = policy.learning_rate
        return LinearPolicy(
            validation.array("policy.weights", policy.weights, shape),
            math.inf if rate == math.inf else validation.number("policy.learning_rate", rate, 0),
            validation.number("policy.step_coin", policy.step_coin, 0, 1),
            validation.number("policy.episode_coin", policy.episode_coin, 0, 1),
        )
    if callable(policy):
        return policy if isinstance(policy, PythonPolicy) else PythonPolicy(policy)
    raise ValueError(
        "policy must be None (uniform play), a LinearPolicy such as run.policy, or a function "
        f"of (layer, features), not {policy!r}."
    )
