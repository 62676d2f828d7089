"""Policies that see a state only through its features."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.jit import Function, compiled, entry, uncompiled
from cmdp_core.numerics.linalg import dot, softmax
from cmdp_core.numerics.planning import best_action
from cmdp_core.runs import validation


class Policy(Protocol):
    @property
    def episode_coin(self) -> float:
        """The probability that a whole episode is played uniformly instead."""

    def fill(self, h: int, features: Floats, out: Floats) -> None:
        """Write the action probabilities of one state in layer h, before the episode coin."""

    def tabulate(self, features: Floats, table: Floats) -> None:
        """Do so for every layer and every row of ``features``; ``table`` is (H, N, K)."""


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
        n_actions = len(out)
        for a in range(n_actions):
            out[a] = dot(features, self.weights[h, a])
        if self.learning_rate == math.inf:
            best = best_action(out, out, 0, n_actions)
            for a in range(n_actions):
                out[a] = a == best
        else:
            for a in range(n_actions):
                out[a] *= self.learning_rate
            softmax(out)
        for a in range(n_actions):
            out[a] = (1 - self.step_coin) * out[a] + self.step_coin / n_actions

    def tabulate(self, features: Floats, table: Floats) -> None:
        for h in range(len(table)):
            for n in range(len(features)):
                self.fill(h, features[n], table[h, n])


class PythonPolicy(NamedTuple):
    """A user's ``choose(layer, features)``: (n, d) to n actions or (n, K) probabilities."""

    choose: Callable[[int, Floats], Any]
    episode_coin: float = 0.0

    def fill(self, h: int, features: Floats, out: Floats) -> None:
        out[:] = self._probabilities(h, features[None], len(out))[0]

    def tabulate(self, features: Floats, table: Floats) -> None:
        for h in range(len(table)):
            table[h] = self._probabilities(h, features, table.shape[2])

    def _probabilities(self, h: int, features: Floats, n_actions: int) -> Floats:
        name, answer = "policy(layer, features)", self.choose(h, features.copy())
        return validation.action_probabilities(name, answer, (len(features),), n_actions)


@entry
def tabulate(policy: Policy, features: Floats, table: Floats) -> None:
    policy.tabulate(features, table)


def suited_to(policy: Policy, function: Function) -> Function:
    """An ``@entry`` as it is, or as plain Python if the policy is a user's function."""
    return uncompiled(function) if isinstance(policy, PythonPolicy) else function


def as_policy(policy: Any, shape: tuple[int, int, int]) -> Policy:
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
        return PythonPolicy(policy)
    raise ValueError(
        "policy must be None (uniform play), a LinearPolicy such as run.policy, or a function "
        f"of (layer, features), not {policy!r}."
    )
