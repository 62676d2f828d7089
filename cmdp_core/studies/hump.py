"""Regret on the hard family against its gap ε, and how the peak of that hump scales.

``sizes`` is ``n_states``, ``n_actions``, ``dim`` and ``horizon``, throughout.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from cmdp_core.contextual.bounds import regret_lower_bound, tuned_gap
from cmdp_core.contextual.hard_family import Informed, hard_family
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.studies.averages import family_regret
from cmdp_core.studies.exponents import Exponent, fit_exponent
from cmdp_core.studies.parallel import parallel_map

LARGEST_GAP = 0.49


class Rates(NamedTuple):
    """One size's exponent in each of the paper's bounds, with logarithms left out."""

    lower: float  # Theorem 6.1: H √(dSAK)
    linear: float  # Corollary 4.5: d S H² √(AK)
    logit: float  # Corollary 4.4: d S³ H² √(AK)


RATES = {
    "episodes": Rates(0.5, 0.5, 0.5),
    "dim": Rates(0.5, 1, 1),
    "n_states": Rates(0.5, 1, 3),
    "n_actions": Rates(0.5, 0.5, 0.5),
    "horizon": Rates(1, 2, 2),
}


class Hump(NamedTuple):
    """``regret[i].mean(0)`` is learner i's average over the family."""

    regret: Floats  # (learners, blocks, gaps, *episodes.shape)
    bound: Floats  # (gaps, *episodes.shape)


class Scaling(NamedTuple):
    """The hump's peak at each value of one size."""

    x: Floats  # the values; S − 2 for the states, since only those hide an action
    peaks: Floats  # (blocks, values): the informed learner's
    bound: Floats  # (values,): the lower bound's, which has no sampling error

    @property
    def exponent(self) -> Exponent:
        return fit_exponent(self.x, self.peaks)

    @property
    def bound_exponent(self) -> float:
        return fit_exponent(self.x, self.bound).value


def hump(
    learners: Sequence[Any],
    *,
    gaps: Any,
    episodes: int | Ints,
    link: str = "linear",
    blocks: int = 8,
    seed: int = 0,
    **sizes: int,
) -> Hump:
    """Regret at each gap after ``episodes``, one number or several, on ``blocks`` × A members.

    The class ``Informed`` among ``learners`` is told each gap in turn. All gaps share their hidden
    actions and their luck.
    """
    gaps = validation.array("gaps", gaps, ("n",)).tolist()
    counts = [validation.integer("episodes", count) for count in np.ravel(episodes).tolist()]
    last, marks = max(counts), np.reshape(counts, np.shape(episodes))
    bound = bound_at_gaps(gaps, marks, **sizes)
    draws = validation.integer("blocks", blocks) * sizes["n_actions"]

    def at(gap: float) -> Floats:
        family = hard_family(link, draws=draws, seed=seed, gap=gap, **sizes)
        told = [Informed(gap=gap) if learner is Informed else learner for learner in learners]
        return family_regret(
            family, told, episodes=last, seed=seed, measure=lambda run: run.regret[marks - 1]
        )

    return Hump(np.stack(parallel_map(at, gaps, label="Gaps"), axis=2), bound)


def bound_at_gaps(gaps: Iterable[float], episodes: Ints, **sizes: int) -> Floats:
    """(gaps, *episodes.shape): the lower bound at each gap, after each number of episodes."""
    curves = (regret_lower_bound(episodes=episodes.max(), gap=gap, **sizes) for gap in gaps)
    return np.array([curve[episodes - 1] for curve in curves])


def bound_peak(*, episodes: int, **sizes: int) -> float:
    """The lower bound at the gap that makes it largest."""

    def negative(log_gap: float) -> float:
        return -regret_lower_bound(episodes=episodes, gap=np.exp(log_gap), **sizes)[-1]

    top = np.log(min(4 * tuned_gap(episodes=episodes, **sizes), LARGEST_GAP))
    return -float(minimize_scalar(negative, bounds=(top - 2, top), options={"xatol": 1e-3}).fun)


def gaps_around_peak(*, episodes: int, **sizes: int) -> Floats:
    """Four gaps on both sides of the informed learner's peak. Too few episodes push them past ½."""
    scale = tuned_gap(episodes=episodes, **sizes) / (1 - 1 / sizes["n_actions"])
    return scale * np.geomspace(0.8, 3.2, 4)


def peak_of(gaps: Floats, regret: Floats) -> Floats:
    """(blocks,): each block's parabola in log ε, read where their mean is highest.

    The largest of several noisy means would overstate the peak, and by more where noise is larger.
    """
    parabolas = np.polyfit(np.log(gaps), regret.T, 2)
    heights = np.vander(np.log(np.geomspace(gaps[0], gaps[-1], 101)), 3) @ parabolas
    return heights[heights.mean(1).argmax()]


def peak_scaling(
    size: str, values: Sequence[int], *, blocks: int = 8, seed: int = 0, **others: int
) -> Scaling:
    """The peak as ``size``, a key of ``RATES``, takes ``values``. ``others`` has the rest."""
    size = validation.choice("size", size, RATES)
    points: list[dict[str, Any]] = [others | {size: value} for value in values]
    if not peak_is_in_reach(size, values, **others):
        raise ValueError(f"The peak lies too near ε = ½ to measure along {size}. Raise episodes.")

    def peak(point: dict[str, Any]) -> Floats:
        gaps = gaps_around_peak(**point)
        found = hump([Informed], gaps=gaps, blocks=blocks, seed=seed, **point)
        return peak_of(gaps, found.regret[0])

    return Scaling(
        np.array(values, dtype=np.float64) - 2 * (size == "n_states"),
        np.transpose(parallel_map(peak, points, label="Peaks")),
        np.array([bound_peak(**point) for point in points]),
    )


def peak_is_in_reach(size: str, values: Sequence[int], **others: int) -> bool:
    """Whether the family has members on both sides of the peak, at each of ``values``."""
    return all(gaps_around_peak(**others | {size: value})[-1] <= LARGEST_GAP for value in values)
