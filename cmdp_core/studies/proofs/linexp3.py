"""The ladder of Theorem B: LinExp3's regret proof, computed along a run. See lessons 8 to 10."""

import math
from typing import Any

import numpy as np

from cmdp_core.adversarial.env import LinearMDP
from cmdp_core.adversarial.linexp3 import LinExp3
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats
from cmdp_core.studies.proofs.ladder import Holds, Ladder, Rung
from cmdp_core.studies.proofs.linexp3_record import Sums, record
from cmdp_core.studies.proofs.theorem_b import LARGEST_Z, TheoremB

LONGEST = 1e12
"""How far we look for a number of episodes at which the bound is below HT."""

_VARIANCE = "2ηcT Σ<sub>h</sub> ψ(z<sub>h</sub>) B<sub>h</sub>²/(2 − β)"

REGRET = Rung(
    "regret",
    "exploration + bias + noise + (1 − γ) Σ ⟨π* − p, q̂⟩",
    "The exact regret has four parts: exploring, the estimates' bias, their noise, and the regret "
    "if the estimates q̂ were true.",
)
WEIGHTS = Rung(
    "exponential weights",
    "exploration + bias + noise + (1 − γ) [H log(K)/η + Σ (log⟨p, exp ηq̂⟩/η − ⟨p, q̂⟩)]",
    "The best action's weight is at most the total weight of all K actions, which bounds the "
    "regret on the estimates.",
    "a telescoping sum of logarithms",
)
SQUARES = Rung(
    "squares",
    "exploration + bias + noise + (1 − γ) H log(K)/η + η Σ ψ(z<sub>h</sub>) ⟨π, q̂²⟩",
    "No estimate can pass a known size, so each exponential lies below a parabola, and only the "
    "estimates' squares are left.",
    "e<sup>y</sup> ≤ 1 + y + ψ(z) y² for y ≤ z",
)
MEANS = Rung(
    "second moment",
    f"exploration + bias + (1 − γ) H log(K)/η + {_VARIANCE}",
    "Over many runs the noise averages to 0, and the squares average to no more than a bound "
    "that needs no run.",
    "the mean and second moment of geometric resampling",
    Holds.MEAN,
)
WORST_REWARDS = Rung(
    "worst rewards",
    "γ(1 − 1/K) T Σ<sub>h</sub> n<sub>h</sub> + 2 Σ B<sub>h</sub> (1 − βλ<sub>min</sub>)"
    "<sup>M+1</sup>/√λ + H log(K)/η + rung 3's last term",
    "Exploring and bias are charged the most that any rewards could make them cost, given the "
    "covariances of this run.",
    "rewards in [0, 1], and the bias of geometric resampling",
)
THEOREM = Rung(
    "Theorem B",
    "the same sum, with ν = γλ′/K for every least eigenvalue λ<sub>min</sub>",
    "With the worst covariances, no run is needed.",
    "exploring keeps every covariance above ν",
)
RUNGS = REGRET, WEIGHTS, SQUARES, MEANS, WORST_REWARDS, THEOREM


def linexp3_ladder(
    env: LinearMDP, learner: Any, episodes: int, seed: int
) -> tuple[Ladder, list[Floats]]:
    """Outside the theorem's conditions the ladder ends at the last rung that is true."""
    _require_step_coin_and_exact_sums(env, learner)
    theorem, regret, sums = record(env, learner, episodes, seed)
    stops = _stops(theorem, learner, sums)
    top = min(stops.values(), default=len(RUNGS) - 1)
    rungs = list(RUNGS[: top + 1])
    if not stops:
        verdict = _against_trivial(beats_trivial_from(env, learner, episodes))
        rungs[-1] = THEOREM._replace(words=f"{THEOREM.words} {verdict}")
    ladder = Ladder(
        rungs=tuple(rungs),
        title=f"{learner.label} on {env.name}",
        horizon=env.horizon,
        trivial="" if sums.outside[-1] else "HT",
        notices=tuple(
            f"The ladder ends at rung {top}: {why}" for why in stops if stops[why] == top
        ),
    )
    return ladder, [regret, *_curves(theorem, sums, top)]


def _require_step_coin_and_exact_sums(env: LinearMDP, learner: Any) -> None:
    if not isinstance(learner, LinExp3):
        raise ValueError(
            "learner must be a LinExp3 on a linear MDP, such as LinExp3(tuning='provable'), not "
            f"{learner!r}."
        )
    if learner.exploration != "step":
        raise ValueError(
            "learner must have exploration='step'. Theorem B's proof needs a Markov policy from "
            "its first line, and a coin tossed once an episode does not give one."
        )
    if not env.exact:
        raise ValueError(
            f"env must have at most max_exact_states={env.max_exact_states:,} states a layer, not "
            f"{env.n_states:,.0f}. Theorem B holds for any number, but the rungs are exact sums "
            "over all states."
        )


def _stops(theorem: TheoremB, learner: LinExp3, sums: Sums) -> dict[str, int]:
    """The conditions that this run breaks, each with the last rung that does without it."""
    env, tuned = theorem.dynamics, theorem.parameters
    long = np.linalg.norm(env.nodes.features, axis=1).max() > 1 + validation.TOLERANCE
    stops = [
        (learner.inverse == "exact", 1, "the next needs the bound on MGR's estimates."),
        (long, 1, "the next needs features of norm at most 1."),
        (sums.outside[-1], 1, "the next needs rewards in [0, 1]."),
        (theorem.z[0] > LARGEST_Z, 1, "ηM is so large that the next is too high to compute."),
        (tuned.tolerance, 2, "the next needs a fixed M, and this tuning ends MGR's sum early."),
        (tuned.step_size > 1, 2, "the next needs a step β of at most 1."),
        (env.min_eigenvalue == 0, 3, "the next needs λ > 0, which is Assumption 2."),
    ]
    return {why: last for broken, last, why in stops if broken}


def _curves(theorem: TheoremB, sums: Sums, top: int) -> list[Floats]:
    """Rungs 1 to ``top``."""
    t, gamma = np.arange(1, len(sums.rho) + 1), theorem.parameters.exploration_rate
    kept = sums.exploration + sums.bias + (1 - gamma) * theorem.learning
    curves = [kept + sums.noise + sums.log_weights, kept + sums.noise + sums.second_moment]
    if top >= 3:
        variance = t * theorem.variance(sums.rho)
        curves.append(kept + variance)
    if top >= 4:
        curves.append(t * theorem.exploration + sums.bias_bound + theorem.learning + variance)
        curves.append(theorem.bound(t, sums.rho))
    return curves[:top]


def beats_trivial_from(env: LinearMDP, learner: LinExp3, episodes: int) -> float:
    """The T from which the bound is below HT, up to ``LONGEST``; infinite if there is none.

    The learner is tuned anew for each T. ρ stays that of a run of so many ``episodes``.
    """
    problem = env.problem(episodes)
    rho = problem.likelihood_ratio()

    def is_below(length: int) -> bool:
        longer = problem._replace(episodes=length, likelihood_ratio=lambda: rho)
        theorem = TheoremB(env, learner.parameters_for(longer))
        return bool(theorem.z[0] <= LARGEST_Z and theorem.bound(length, rho) < env.horizon * length)

    low = high = int(LONGEST)
    while low and is_below(low):
        low, high = low // 2, low
    if low == high:
        return math.inf
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if is_below(middle) else (middle, high)
    return high


def _against_trivial(first: float) -> str:
    if first == math.inf:
        return "Even for T = 10¹², this tuning's bound is above HT."
    return f"Tuned for each T, it is below HT from about T = {float(f'{first:.2g}'):,.0f}."
