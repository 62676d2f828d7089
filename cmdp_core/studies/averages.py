"""Averages over many runs, with confidence bands."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from cmdp_core.numerics.arrays import Floats
from cmdp_core.runs import validation
from cmdp_core.runs.learners import Uniform
from cmdp_core.runs.simulate import simulate
from cmdp_core.studies.parallel import parallel_map


class Band(NamedTuple):
    """A mean, and a pointwise confidence interval for it."""

    mean: Floats
    low: Floats
    high: Floats


def mean_band(samples: Any, *, confidence: float = 0.95) -> Band:
    """Student's t interval for the mean of independent samples, given along the first axis."""
    samples = np.asarray(samples, dtype=np.float64)
    count = validation.integer("The number of samples for a band", len(samples), 2)
    quantile = stdtrit(count - 1, (1 + validation.number("confidence", confidence, 0, 1)) / 2)
    mean, margin = samples.mean(0), quantile * samples.std(0, ddof=1) / np.sqrt(count)
    return Band(mean, mean - margin, mean + margin)


def regret_of(run: Any) -> Floats:
    return run.regret


def race(
    env: Any,
    learners: Sequence[Any],
    *,
    episodes: int,
    seeds: Iterable[int],
    measure: Callable[[Any], Any] = regret_of,
) -> Floats:
    """(learners, seeds, …): ``measure`` of each run. One seed brings all the same contexts."""
    return _measure_all([(env, seed) for seed in seeds], learners, episodes, measure)


def family_regret(
    family: Sequence[Any],
    learners: Sequence[Any],
    *,
    episodes: int,
    seed: int = 0,
    measure: Callable[[Any], Any] = regret_of,
) -> Floats:
    """(learners, blocks, …): the mean of ``measure`` in each block of a ``hard_family``.

    Blocks are independent and their members are not, so ``mean_band`` must be given blocks.
    """
    n_actions, first = family[0].n_actions, validation.integer("seed", seed, 0) * len(family)
    members = [(env, first + index) for index, env in enumerate(family)]
    others = [learner for learner in learners if not isinstance(learner, Uniform)]
    results = list(_measure_all(members, others, episodes, measure))
    for index, learner in enumerate(learners):
        if isinstance(learner, Uniform):  # its exact regret is the same on every member
            once = measure(simulate(family[0], learner, episodes=episodes, frames=0))
            results.insert(index, np.broadcast_to(once, (len(family), *np.shape(once))))
    return np.array([runs.reshape(-1, n_actions, *runs.shape[1:]).mean(1) for runs in results])


def _measure_all(
    trials: Sequence[tuple[Any, int]],
    learners: Sequence[Any],
    episodes: int,
    measure: Callable[[Any], Any],
) -> Floats:
    def run(job: tuple[Any, tuple[Any, int]]) -> Floats:
        learner, (env, seed) = job
        return np.array(measure(simulate(env, learner, episodes=episodes, seed=seed, frames=0)))

    results = np.array(parallel_map(run, [(each, trial) for each in learners for trial in trials]))
    return results.reshape(len(learners), len(trials), *results.shape[1:])
