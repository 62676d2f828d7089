"""Theorem 6.1, and the two-state construction of the paper's Appendix B."""

import math
from functools import partial

import numpy as np

from cmdp_core.contextual.bounds import regret_lower_bound, tuned_gap
from cmdp_core.contextual.hard_family import Informed, hard_family
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats
from cmdp_core.studies.averages import family_regret
from cmdp_core.studies.checks.evidence import Comparison, Curve, Evidence, Verdict
from cmdp_core.studies.checks.measures import CONFIDENCE, Interval, checkpoints, means
from cmdp_core.studies.checks.setup import Setup
from cmdp_core.studies.exponents import fit_exponent
from cmdp_core.studies.tiny_mdps import two_state_regret
from cmdp_lab.claims.registry import GLORL_PAPER, claim, takes

HORIZONS = np.array([4, 8, 16, 32])


@claim("theorem-6.1", GLORL_PAPER, "Theorem 6.1: the lower bound", seconds=0.1)
@takes("link dim horizon episodes learner seed", runs=40)
def lower_bound(s: Setup) -> Evidence:
    """Every learner has a regret of order H√(dSAK) on some instance. We test our form of this,
    which has constants and averages over a hard family, on a learner that knows the family.
    Each run is a block of three members."""
    sizes = {"n_states": 4, "n_actions": 3, "dim": s.dim, "horizon": s.horizon}
    gap, counts = min(0.4, tuned_gap(episodes=s.episodes, **sizes)), checkpoints(s.episodes)
    blocks = family_regret(
        hard_family(s.link, gap=gap, draws=3 * s.runs, seed=s.seed, **sizes),
        [s.learner or Informed(gap=gap)],
        episodes=s.episodes,
        seed=s.seed,
        measure=lambda run: run.regret[counts - 1],
    )[0]
    bound = Curve(
        "the bound", regret_lower_bound(episodes=s.episodes, gap=gap, **sizes)[counts - 1]
    )
    found = Curve("mean regret", means(blocks))
    return Evidence([Comparison(Curve("episodes", counts), found, "≥", bound, at_end=True)])


def _worst_regrets(episodes: int, seed: int) -> Floats:
    """(switches, horizons): the largest regret over gaps around the hardest one."""
    shape, worst = (episodes, HORIZONS[-1], 300), []
    validation.fits_in_memory("This check", 8.0 * math.prod(shape), "Lower episodes.")
    draws = np.random.default_rng(seed).random(shape)
    for horizon in HORIZONS.tolist():
        for switch in 0.5, 1 / horizon:
            unit = math.sqrt(switch * (1 - switch) / (horizon * episodes))
            gaps = np.minimum(unit * np.array([2, 3, 4.5, 6.5]), 0.95 * switch)
            worst.append(max(two_state_regret(switch, gap, horizon, draws) for gap in gaps))
    return np.reshape(worst, (-1, 2)).T


@claim("appendix-b", GLORL_PAPER, "Appendix B: the dependence on H", Verdict.MISPRINT, seconds=0.1)
@takes("seed", episodes=50, runs=12)
def dependence_on_horizon(s: Setup) -> Evidence:
    """The two-state MDP forces a regret proportional to H; we ask only for an exponent of 0.8.
    With the printed switching probability of ½ each step is a fresh trial, and a good learner
    loses only √H. A probability of 1/H restores the rate. This does not refute the theorem."""
    comparisons, notes = [], []
    regrets = s.repeat(partial(_worst_regrets, s.episodes)).swapaxes(0, 1)
    for name, worst in zip(("½", "1/H"), regrets, strict=True):
        growth = Interval(*np.exp(means(np.log(worst / worst[:, :1]))))
        found = Curve(f"growth, of the worst regret when switching at {name}", growth)
        limit = Curve("the slope 0.8", (HORIZONS / HORIZONS[0]) ** 0.8)
        x = Curve("horizon H", HORIZONS)
        comparisons.append(Comparison(x, found, "≥", limit, rate=True, at_end=True, log="xy"))
        fit = fit_exponent(HORIZONS, worst, confidence=CONFIDENCE)
        notes.append(f"{fit.value:.2f} ({fit.low:.2f} to {fit.high:.2f}) at {name}")
    note = f"The exponent in H was {' and '.join(notes)}."
    return Evidence(comparisons[:1], corrected=comparisons[1:], note=note)
