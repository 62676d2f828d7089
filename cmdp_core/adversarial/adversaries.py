"""Reward sequences. All are oblivious: the proofs compare with a policy fixed in advance."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.runs import validation

ADVERSARIES = ("stationary", "switch", "drift", "alternate")

SCHEDULES: dict[str, Callable[[Ints, int], Any]] = {
    "stationary": lambda t, episodes: np.zeros(len(t)),
    "switch": lambda t, episodes: t >= episodes / 4,
    "drift": lambda t, episodes: t / episodes,
    "alternate": lambda t, episodes: np.where(t == 0, 0.25, t % 2),
    "trap": lambda t, episodes: t >= episodes / 5,
}
"""The second reward's share c_t in episode t = 0, 1, …"""


class Adversary(Protocol):
    def weights(self, t: Ints, episodes: int) -> Floats:
        """The reward weights, (len(t), H, K, d), of episodes ``t`` in a run of ``episodes``."""


@dataclass(frozen=True, eq=False)
class Mixture:
    """w_t = (1 − c_t) first + c_t second."""

    first: Floats  # (H, K, d)
    second: Floats
    schedule: str

    def shares(self, t: Ints, episodes: int) -> Floats:
        return np.asarray(SCHEDULES[self.schedule](t, episodes), dtype=float)

    def weights(self, t: Ints, episodes: int) -> Floats:
        return self.first + np.multiply.outer(self.shares(t, episodes), self.second - self.first)


def mix_rewards(adversary: str, first: Floats, second: Floats, constant: Floats) -> Mixture:
    """One of the four ``ADVERSARIES``. ``constant`` is the vector with φᵀconstant = 1."""
    adversary = validation.choice("adversary", adversary, ADVERSARIES)
    if adversary == "alternate":  # only the last layer flips, so that the leader is always wrong
        second = np.concatenate([first[:-1], constant - first[-1:]])
    return Mixture(first, second, adversary)
