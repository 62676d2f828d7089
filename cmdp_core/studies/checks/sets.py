"""How often one confidence set ever loses the truth."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cmdp_core.contextual.env import ContextualMDP
from cmdp_core.contextual.estimators import ONS, Conversion, TightONS
from cmdp_core.contextual.set_options import checked_delta
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.progress import task
from cmdp_core.runs import validation
from cmdp_core.studies.averages import seeds_from
from cmdp_core.studies.checks.evidence import (
    Comparison,
    Curve,
    Evidence,
    number,
    shares,
)
from cmdp_core.studies.checks.newton import furthest, gram, instance, leverages, one_pair
from cmdp_core.studies.checks.registry import GLORL_PAPER, OURS, claim


def _repeat(measure: Callable[[int], Any], runs: int, seed: int) -> Floats:
    """These runs are too short for threads to pay."""
    results = []
    with task("Runs") as report:
        for run_seed in seeds_from(seed, runs):
            results.append(measure(run_seed))
            report(len(results) / runs)
    return np.array(results)


def _misses(distances: Floats, delta: float, radius_scale: float = 1.0) -> Comparison:
    """``distances`` is each run's largest, in radii. Smaller radii show how loose the set is."""
    radius_scale = validation.number("radius_scale", radius_scale, 0, ends="()")
    scales = radius_scale * np.geomspace(0.01, 1, 81)
    lost = Curve("share of runs, ever losing the truth", shares(distances[:, None] > scales))
    x = Curve("radius, as a share of the stated one", scales)
    return Comparison(x, lost, "≤", Curve("δ", delta), at_end=True, log="x")


@claim("theorem-3.1", GLORL_PAPER, "Theorem 3.1: the Newton step's set", seconds=0.05)
def coverage(
    link: Any = "linear",
    dim: int = 2,
    delta: float = 0.1,
    radius_scale: float = 1.0,
    samples: int = 1000,
    runs: int = 100,
    env: Any = None,
    estimator: Any = ONS.for_problem,
    seed: int = 0,
) -> Evidence:
    """With probability 1 − δ the truth stays within √γ of the Newton step's estimate, at all
    times. In eq 8 we put a bound for the unknown ‖W*‖, and keep τ finite at t = 1."""
    env, delta = instance(env, link, dim), checked_delta(delta)

    def largest_distance(run_seed: int) -> float:
        truth, data = one_pair(env, samples, run_seed)
        return np.sqrt(np.max(estimator(env.problem, delta=delta).track(*data, truth)))

    distances = _repeat(largest_distance, runs, seed)
    median = number(np.median(distances))
    return Evidence(
        [_misses(distances, delta, radius_scale)],
        vacuous=_holds_everything(env, estimator, samples, delta, radius_scale),
        note=f"In the median run the truth was never more than {median} radii from the centre.",
    )


def _holds_everything(
    env: ContextualMDP, estimator: Any, samples: int, delta: float, radius_scale: float
) -> bool:
    """Does a set, by its last sample, still hold each of 50 extreme feasible weights?"""
    fed, (truth, data) = estimator(env.problem, delta=delta), one_pair(env, samples, 0)
    fed.track(*data, truth)
    extremes = furthest(env, np.random.default_rng(0).standard_normal((50, *truth.shape)))
    return max(map(fed.distance_squared, extremes)) <= radius_scale**2 * fed.radius_squared


@claim("eq-15", GLORL_PAPER, "Eq 15: the reward interval", seconds=0.1)
def reward_interval(
    dim: int = 2,
    delta: float = 0.1,
    data_weight: float = 1.0,
    samples: int = 300,
    runs: int = 150,
    seed: int = 0,
) -> Evidence:
    """With probability 1 − δ every ridge estimate of a mean reward is within ξ of the truth.
    Eq 15 takes ξ from Z, whose data have the weight ηα/2. Only the weight 1, our default, makes
    that the ridge matrix."""
    env, delta = instance(None, "linear", dim), checked_delta(delta)
    data_weight = validation.number("data_weight", data_weight, 0, ends="()")

    def largest_errors(run_seed: int) -> list[float]:
        rng, x = np.random.default_rng(run_seed), env.draw_contexts(samples + 1, seed=run_seed)
        truth, seen, identity = rng.random(env.dim), x[:-1], np.eye(env.dim)
        rewards, data = rng.random(samples) < seen @ truth, gram(seen)
        totals = np.cumsum(seen * rewards[:, None], axis=0)[..., None]
        errors = np.abs(((np.linalg.solve(identity + data, totals)[..., 0] - truth) * x[1:]).sum(1))
        widths = {w: _reward_width(identity + w * data, x[1:], delta) for w in {data_weight, 1.0}}
        return [np.max(errors / widths[weight]) for weight in (data_weight, 1.0)]

    printed, ridge = (_misses(each, delta) for each in _repeat(largest_errors, runs, seed).T)
    return Evidence([printed], corrected=[ridge] * (data_weight != 1))


def _reward_width(matrices: Floats, contexts: Floats, delta: float) -> Floats:
    """ξ of eq 15, for λ = 1."""
    noise = np.linalg.slogdet(matrices)[1] / 4 - np.log(delta) / 2
    return (np.sqrt(contexts.shape[1]) + np.sqrt(noise)) * np.sqrt(leverages(matrices, contexts))


claim(
    "theorem-5.1",
    GLORL_PAPER,
    "Theorem 5.1: a set from a regret bound",
    seconds=0.05,
    statement="""An online learner's regret bound gives a set that holds the truth at all times
    with probability 1 − δ. Here the learner is eq 6, and Z is unweighted, as the proof needs.""",
    estimator=Conversion.for_problem,
)(coverage)
claim(
    "tight-set",
    OURS,
    "The tight set's coverage",
    seconds=0.3,
    statement="""The tight set, whose radius adds up the errors really met, holds the truth at all
    times with probability 1 − δ. It has little to spare, so this takes many runs.""",
    estimator=TightONS.for_problem,
    runs=600,
)(coverage)
