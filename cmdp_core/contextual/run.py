"""The recording of a run on a contextual MDP."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Bools, Floats, Ints
from cmdp_core.runs.run import Run


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Frames:
    """The learner at F moments. Plans are for the environment's probe context.

    A field is None if the learner has no such thing, or if asking for it could disturb the run.
    """

    episodes: Ints  # (F,): episodes played so far
    visits: Ints  # (F, S, A)
    policy: Floats | None = None  # (F, H, S, A)
    q: Floats | None = None  # (F, H, S, A): Q̃
    lower_q: Floats | None = None  # (F, H, S, A): the policy's pessimistic Q, if certified
    unclipped_q: Floats | None = None  # (F, H, S, A): the estimate plus the bonus
    estimate: Floats | None = None  # (F, H, S, A): r̂ + p̂ᵀṼ
    center: Floats | None = None  # (F, S, A, m, d)
    shape: Floats | None = None  # (F, S, A, m, d, d): shadow {u : uᵀ shape⁻¹ u ≤ 1} on each row
    radius_squared: Floats | None = None  # (F, S, A): γ, times the radius scale squared


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ContextualRun(Run):
    """Each curve has one entry an episode, and is None if the learner has no such thing."""

    episode_regret: Floats  # V* − V^π
    optimal_value: Floats  # V*, at the episode's context and start state
    upper_value: Floats | None  # Ṽ
    lower_value: Floats | None  # V_low
    covered: Bools | None  # every set held the truth when the episode was planned
    optimistic: Bools | None  # Q̃ ≥ Q* for every step, state and action
    frames: Frames | None

    @property
    def policy_value(self) -> Floats:
        """V^π."""
        return self.optimal_value - self.episode_regret

    @property
    def certificate(self) -> Floats:
        """Ṽ − V_low: while the sets hold, it bounds an episode's regret before it is played."""
        if self.upper_value is None or self.lower_value is None:
            raise ValueError("Only a run of GLORL(certify=True) records certificates.")
        return self.upper_value - self.lower_value

    def mistakes(self, epsilon: float) -> Ints:
        """How many episodes so far had a regret of at least ``epsilon`` (Theorem 4.6)."""
        return np.cumsum(self.episode_regret >= validation.number("epsilon", epsilon, 0, ends="()"))

    def columns(self) -> dict[str, Any]:
        names = [
            "episode_regret",
            "optimal_value",
            "upper_value",
            "lower_value",
            "covered",
            "optimistic",
        ]
        curves = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        return super().columns() | curves
