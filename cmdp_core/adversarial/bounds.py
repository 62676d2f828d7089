"""The regret bounds of Theorems 1 and 2, as printed, with their conditions checked."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from cmdp_core.adversarial.env import LinearMDP, checked_linear_mdp, likelihood_ratio
from cmdp_core.adversarial.linexp3 import LinExp3
from cmdp_core.adversarial.tuning import Parameters
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats
from cmdp_core.runs.learners import Standing


@dataclass(frozen=True, kw_only=True)
class TheoremBound:
    """What a theorem claims about the expected regret. Show it with its ``caveat``."""

    theorem: int
    episodes: int
    parameters: Parameters
    terms: dict[str, float]  # of the general bound, at these parameters
    tuned_value: float  # the theorem's closed form, claimed only for its own tuning
    trivial: float  # HT, which no regret can pass
    conditions: dict[str, bool]
    departures: tuple[str, ...]  # of the learner from Algorithm 1
    likelihood_ratio: float | None  # ρ, for Theorem 2

    standing = Standing.PAPER
    caveat = (
        "As printed in the 2020 preprint. Its proof takes the estimator to be unbiased, which "
        "the episode coin prevents."
    )

    @property
    def value(self) -> float:
        return sum(self.terms.values())

    @property
    def failed(self) -> tuple[str, ...]:
        return tuple(condition for condition, holds in self.conditions.items() if not holds)

    @property
    def applies(self) -> bool:
        """Does the theorem speak of this learner at all?"""
        return not self.failed and not self.departures

    @property
    def vacuous(self) -> bool:
        return self.value >= self.trivial

    def at(self, episodes: Any) -> Floats:
        """The general bound part of the way through the run, with the same parameters and ρ."""
        fixed = self.terms["learning"]
        return fixed + (self.value - fixed) * np.asarray(episodes) / self.episodes


def linexp3_bound(
    env: LinearMDP, learner: LinExp3, *, episodes: int, theorem: int = 1
) -> TheoremBound:
    """2TRH exp(−γβλM/K) + γH²T + ηH³d(⅓ + c)T + H log(K)/η, where σ = 1.

    The mismatch c between the best policy's states and the learner's is K/(γλ) in Theorem 1,
    and Kρ in Theorem 2.
    """
    env = checked_linear_mdp(env)
    if not isinstance(learner, LinExp3):
        raise ValueError(
            f"learner must be a LinExp3, of which the theorems speak, not {learner!r}."
        )
    theorem = validation.integer("theorem", theorem, 1, 2)
    T = validation.integer("episodes", episodes)
    (H, K, d), least = env.shape, env.min_eigenvalue
    eta, gamma, M, beta, *_ = parameters = learner.parameters(env, episodes=T)
    conditions = {
        "λ > 0": least > 0,
        "γ < 1": gamma < 1,
        "β ≤ ½": beta <= 0.5,
        "η ≤ 2/((M+1)H)": eta <= 2 / ((M + 1) * H),
    }
    rho, log_k = None, math.log(K)
    if theorem == 1:
        spread = K / least if least > 0 else math.inf
        mismatch = spread / gamma
        leading = math.cbrt(T**2 * d * spread * log_k)
        minor = math.cbrt(T * (d * log_k) ** 2 / spread)
    else:
        rho = likelihood_ratio(env, episodes=T)
        mismatch, conditions["ρ is finite"] = K * rho, rho < math.inf
        leading, minor = math.sqrt(mismatch * d * T * log_k), math.sqrt(T * d * log_k / mismatch)
    return TheoremBound(
        theorem=theorem,
        episodes=T,
        parameters=parameters,
        terms={
            "truncation": 2 * T * env.weight_bound * H * math.exp(-gamma * beta * least * M / K),
            "exploration": gamma * H**2 * T,
            "variance": eta * H**3 * d * (1 / 3 + mismatch) * T,
            "learning": H * log_k / eta,
        },
        tuned_value=H**2 * (3 * leading + minor / 3) + 4 * H * math.sqrt(T),
        trivial=H * T,
        conditions=conditions,
        departures=learner.departures,
        likelihood_ratio=rho,
    )
