"""Averages over many runs, with confidence bands."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from cmdp_core.contextual.hard_family import HardInstance
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats
from cmdp_core.runs.learners import Uniform
from cmdp_core.runs.simulate import simulate
from cmdp_core.studies.parallel import parallel_array, require_room


class Band(NamedTuple):
    """A mean, and a pointwise confidence interval for it."""

    mean: Floats
    low: Floats
    high: Floats


def mean_band(samples: Any, *, confidence: float = 0.95) -> Band:
    """Student's t interval for the mean of independent samples, given along the first axis."""
    samples = np.atleast_1d(np.asarray(samples, dtype=np.float64))
    if samples.ndim > 2:
        raise ValueError(
            f"samples must be (runs,) or (runs, points), not {samples.shape}. "
            "From a race, take one learner's results, as in results[0]."
        )
    count = validation.integer("The number of samples for a band", len(samples), 2)
    quantile = stdtrit(count - 1, (1 + validation.number("confidence", confidence, 0, 1)) / 2)
    mean, margin = samples.mean(0), quantile * samples.std(0, ddof=1) / np.sqrt(count)
    return Band(mean, mean - margin, mean + margin)


def seeds_from(seed: int, runs: int) -> range:
    """A seed for each run, none shared with another ``seed``."""
    return range(seed * runs, (seed + 1) * runs)


def regret_of(run: Any) -> Floats:
    return run.regret


def race(
    env: Any,
    learners: Sequence[Any],
    *,
    episodes: int,
    seeds: int | Iterable[int],
    measure: Callable[[Any], Any] = regret_of,
) -> Floats:
    """(learners, seeds, …): ``measure`` of each run. One seed brings all the same contexts."""
    learners, seeds = _listed(learners), validation.seeds(seeds)
    jobs = [(env, learner, seed) for learner in learners for seed in seeds]
    results = _measure_all(jobs, episodes, measure)
    return results.reshape(len(learners), len(seeds), *results.shape[1:])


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
    if len(family) == 0 or len(family) % family[0].n_actions:
        raise ValueError(
            f"family must be whole blocks of A members, as hard_family gives, not {len(family)}."
        )
    seeds = seeds_from(validation.integer("seed", seed, 0), len(family))

    def blocks_of(learner: Any) -> Floats:
        jobs = [(env, learner, each) for env, each in zip(family, seeds, strict=True)]
        once_will_do = isinstance(learner, Uniform) and _are_alike(family)
        runs = _measure_all(jobs[:1] if once_will_do else jobs, episodes, measure)
        runs = np.broadcast_to(runs, (len(family), *runs.shape[1:]))
        return runs.reshape(-1, family[0].n_actions, *runs.shape[1:]).mean(1)

    return parallel_array(blocks_of, _listed(learners), workers=1)


def _are_alike(family: Sequence[Any]) -> bool:
    """Do the members differ only in which action is hidden? Then uniform play cannot tell."""
    first = np.sort(family[0].weights, axis=1)
    return all(
        isinstance(env, HardInstance)
        and env.horizon == family[0].horizon
        and np.array_equal(np.sort(env.weights, axis=1), first)
        for env in family
    )


def _listed(learners: Any) -> list[Any]:
    if not isinstance(learners, Iterable) or isinstance(learners, Mapping | str):
        raise ValueError(f"learners must be a list, such as [GLORL()], not {learners!r}.")
    return list(learners)


def _measure_all(jobs: list[Any], episodes: int, measure: Callable[[Any], Any]) -> Floats:
    def run(job: tuple[Any, Any, int]) -> Floats:
        env, learner, seed = job
        return measure(simulate(env, learner, episodes=episodes, seed=seed, frames=0))

    if measure is regret_of:
        require_room(len(jobs), validation.integer("episodes", episodes))
    return parallel_array(run, jobs)
