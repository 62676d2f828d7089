"""The recording that a run on a linear MDP leaves."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.adversarial.dynamics import Dynamics
from cmdp_core.adversarial.policies import LinearPolicy
from cmdp_core.adversarial.tuning import Parameters
from cmdp_core.numerics.arrays import Floats
from cmdp_core.runs.run import Run


class LinearFrame(NamedTuple):
    """The learner after ``episode`` episodes. Tables are (H, N, K), over ``env.nodes``."""

    env: Dynamics
    episode: int
    parameters: Parameters | None  # LinExp3's
    policy: LinearPolicy | None  # the next episode's; None for a user's learner
    probabilities: Floats  # that policy's table, before any episode coin
    best: Floats  # the best fixed policy so far
    reward_weights: Floats  # (H, K, d), of the latest episode, or at the start of the first
    q_weights: Floats  # (H, K, d), Σ_t θ_t
    state_values: Floats  # (H, N), Σ_t V_t

    @property
    def rewards(self) -> Floats:
        return self.env.at_nodes(self.reward_weights)

    @property
    def q_true(self) -> Floats:
        """The mean of Q_t over the episodes so far, zero at the start."""
        return self.env.at_nodes(self.q_weights / max(self.episode, 1))

    @property
    def q_estimates(self) -> Floats | None:
        """LinExp3's mean estimate of ``q_true``, the baseline added back."""
        if self.parameters is None or self.policy is None:
            return None
        baselines = self.parameters.baseline * np.arange(self.env.horizon, 0, -1)[:, None, None]
        return self.env.at_nodes(self.policy.weights / max(self.episode, 1)) + baselines

    @property
    def local_regret(self) -> Floats:
        """(H,), Lemma 1: in each layer, Σ_t Q_t(x, π*(x)) − V_t(x), averaged over π*'s states."""
        advantages = self.env.at_nodes(self.q_weights) - self.state_values[..., None]
        occupancy, _ = self.env.forward(self.best)
        return (occupancy * advantages).sum(axis=(1, 2))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LinearRun(Run):
    """``regret[t]`` compares with the best fixed policy of the first t + 1 episodes.

    It can fall, and be negative. Unless ``env.exact``, it is computed by quadrature.
    """

    values: Floats  # (T,), the expected reward of each episode's policy
    local_regret: Floats  # (H,), at the end
    policy: Any  # the final one
    parameters: Parameters | None  # LinExp3's
    frames: tuple[LinearFrame, ...]

    def columns(self) -> dict[str, Any]:
        return {**super().columns(), "value": self.values}
