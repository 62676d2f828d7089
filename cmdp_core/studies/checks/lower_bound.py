"""Theorem 6.1, and the two-state construction of the paper's Appendix B."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from cmdp_core.contextual.bounds import regret_lower_bound, tuned_gap
from cmdp_core.contextual.hard import Informed, hard_family
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.jit import allocating_entry
from cmdp_core.studies.averages import Band, family_regret, seeds_from
from cmdp_core.studies.checks.evidence import (
    CONFIDENCE,
    Comparison,
    Curve,
    Evidence,
    Verdict,
    checkpoints,
    means,
)
from cmdp_core.studies.checks.registry import GLORL_PAPER, claim
from cmdp_core.studies.exponents import fit_exponent
from cmdp_core.studies.parallel import parallel_map

HORIZONS = np.array([4, 8, 16, 32])


@claim("theorem-6.1", GLORL_PAPER, "Theorem 6.1: the lower bound", seconds=0.3)
def lower_bound(
    link: str = "linear",
    dim: int = 2,
    horizon: int = 3,
    episodes: int = 1000,
    runs: int = 40,
    learner: Any = None,
    seed: int = 0,
) -> Evidence:
    """Every learner has a regret of order H√(dSAK) on some instance. We test our form of this,
    which has constants and averages over a hard family, on a learner that knows the family.
    Each run is a block of three members."""
    sizes = {"n_states": 4, "n_actions": 3, "dim": dim, "horizon": horizon}
    gap, counts = min(0.4, tuned_gap(episodes=episodes, **sizes)), checkpoints(episodes)
    blocks = family_regret(
        hard_family(link, gap=gap, draws=3 * runs, seed=seed, **sizes),
        [learner or Informed(gap=gap)],
        episodes=episodes,
        seed=seed,
        measure=lambda run: run.regret[counts - 1],
    )[0]
    bound = Curve("the bound", regret_lower_bound(episodes=episodes, gap=gap, **sizes)[counts - 1])
    found = Curve("mean regret", means(blocks))
    return Evidence([Comparison(Curve("episodes", counts), found, "≥", bound, at_end=True)])


@allocating_entry
def two_state_regret(
    switch: float, gap: float, horizon: int, episodes: int, runs: int, rng: Generator
) -> float:
    """The mean regret of playing, in each episode, the likelier of two actions to be the best.

    State 1 pays 1. Both states are left with probability ``switch``, except that the best action
    leaves state 1 less often, by ``gap``. ``odds`` is the log likelihood ratio for the truth.
    """
    stay, leave = math.log1p(gap / (1 - switch)), math.log1p(-gap / switch)
    costs, advantage, total = np.empty(horizon), 0.0, 0.0
    for h in range(horizon - 1, -1, -1):  # advantage is V*(1) − V*(0) after step h
        costs[h], advantage = gap * advantage, 1 + (1 - 2 * switch + gap) * advantage
    for run in range(runs):
        odds = 1e-9 if run % 2 else -1e-9
        for _ in range(episodes):
            best, paid = odds > 0, True
            for h in range(horizon):
                moves = rng.random() < switch - gap * (paid & best)
                odds += paid * (2 * best - 1) * (leave if moves else stay)
                total += (paid & (not best)) * costs[h]
                paid ^= moves
    return total / runs


def _worst_regrets(switches: Floats, episodes: int, seed: int) -> list[float]:
    """For each horizon, the largest regret over gaps around the hardest one."""
    rng, worst = np.random.Generator(np.random.SFC64(seed)), []
    for horizon, switch in zip(HORIZONS.tolist(), switches.tolist(), strict=True):
        unit = math.sqrt(switch * (1 - switch) / (horizon * episodes))
        gaps = np.minimum(unit * np.array([2, 3, 4.5, 6.5]), 0.95 * switch)
        worst.append(max(two_state_regret(switch, g, horizon, episodes, 300, rng) for g in gaps))
    return worst


@claim("appendix-b", GLORL_PAPER, "Appendix B: the dependence on H", Verdict.MISPRINT, seconds=0.5)
def dependence_on_horizon(episodes: int = 50, runs: int = 12, seed: int = 0) -> Evidence:
    """The two-state MDP forces a regret proportional to H; we ask only for an exponent of 0.8.
    With the printed switching probability of ½ each step is a fresh trial, and a good learner
    loses only √H. A probability of 1/H restores the rate. This does not refute the theorem."""
    comparisons, notes = [], []
    for name, switches in ("½", np.full(len(HORIZONS), 0.5)), ("1/H", 1 / HORIZONS):
        seeds = seeds_from(seed, runs)
        worst = np.array(parallel_map(partial(_worst_regrets, switches, episodes), seeds))
        growth = Band(*np.exp(means(np.log(worst / worst[:, :1]))))
        found = Curve(f"growth, of the worst regret when switching at {name}", growth)
        limit = Curve("the slope 0.8", (HORIZONS / HORIZONS[0]) ** 0.8)
        x = Curve("horizon H", HORIZONS)
        comparisons.append(Comparison(x, found, "≥", limit, at_end=True, log="xy"))
        fit = fit_exponent(HORIZONS, worst, confidence=CONFIDENCE)
        notes.append(f"{fit.value:.2f} ({fit.low:.2f} to {fit.high:.2f}) at {name}")
    note = f"The exponent in H was {' and '.join(notes)}."
    return Evidence(comparisons[:1], corrected=comparisons[1:], note=note)
