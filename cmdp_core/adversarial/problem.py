"""What a built-in learner is told, and what a run needs of its environment."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from cmdp_core.adversarial.dynamics import Dynamics
from cmdp_core.numerics.arrays import Floats, Ints


class Problem(NamedTuple):
    """Of the rewards it holds only the two constants that the theorems' tunings need."""

    dynamics: Dynamics  # LinExp3 with MGR uses only its sizes, λ and its simulator
    episodes: int  # T
    weight_bound: float  # R
    likelihood_ratio: Callable[[], float]  # ρ, which is slow to find


class Environment(Protocol):
    """A ``LinearMDP``, as learners and the runner use it."""

    def problem(self, episodes: int) -> Problem: ...

    def reward_sequence(self, t: Ints, episodes: int) -> Floats: ...
