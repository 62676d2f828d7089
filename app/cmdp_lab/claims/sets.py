"""How often one confidence set ever loses the truth."""

import numpy as np

from cmdp_core.contextual.env import ContextualMDP
from cmdp_core.contextual.estimators import ONS, Conversion, TightONS
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats
from cmdp_core.studies.checks.evidence import Comparison, Curve, Evidence, number
from cmdp_core.studies.checks.measures import shares
from cmdp_core.studies.checks.setup import Setup
from cmdp_lab.claims.newton import furthest, gram, leverages, one_pair
from cmdp_lab.claims.registry import GLORL_PAPER, OURS, claim, takes


def full_radius(radius_scale: float) -> list[str]:
    """The condition that a shrunken set breaks, as ``Evidence.unmet`` takes it."""
    return ["the whole radius, and promises nothing for less"] * (radius_scale < 1)


def _misses(distances: Floats, s: Setup) -> Comparison:
    """``distances`` is each run's largest, in radii. Smaller radii show how loose the set is."""
    radius_scale = validation.number("radius_scale", s.radius_scale, 0, ends="()")
    scales = radius_scale * np.geomspace(0.01, 1, 81)
    lost = Curve("share of runs, ever losing the truth", shares(distances[:, None] > scales))
    x = Curve("radius, as a share of the stated one", scales)
    return Comparison(x, lost, "≤", Curve("δ", s.delta), at_end=True, log="x")


def _coverage(s: Setup) -> Evidence:
    env = s.contextual_mdp()

    def largest_distance(seed: int) -> float:
        truth, data = one_pair(env, s.samples, seed)
        return np.sqrt(np.max(s.estimator(env.problem, delta=s.delta).track(*data, truth)))

    distances = s.repeat(largest_distance, workers=1)  # too short for threads to pay
    median = number(np.median(distances))
    return Evidence(
        [_misses(distances, s)],
        unmet=full_radius(s.radius_scale),
        vacuous=_holds_everything(env, s) and "the set still holds every extreme weight tried",
        note=f"In the median run the truth was never more than {median} stated radii from the "
        "centre.",
    )


def _holds_everything(env: ContextualMDP, s: Setup) -> bool:
    """Does a set, by its last sample, still hold each of 50 extreme feasible weights?"""
    fed, (truth, data) = s.estimator(env.problem, delta=s.delta), one_pair(env, s.samples, 0)
    fed.track(*data, truth)
    extremes = furthest(env, np.random.default_rng(0).standard_normal((50, *truth.shape)))
    return max(map(fed.distance_squared, extremes)) <= s.radius_scale**2 * fed.radius_squared


_COVERAGE = "link dim delta radius_scale samples env seed"


@claim("theorem-3.1", GLORL_PAPER, "Theorem 3.1: the Newton step's set", seconds=0.05)
@takes(_COVERAGE, runs=100, estimator=ONS.for_problem)
def newton_set(s: Setup) -> Evidence:
    """With probability 1 − δ the truth stays within √γ of the Newton step's estimate, at all
    times. In eq 8 we put a bound for the unknown ‖W*‖, and keep τ finite at t = 1."""
    return _coverage(s)


@claim("eq-15", GLORL_PAPER, "Eq 15: the reward interval", seconds=0.1)
@takes("dim delta data_weight seed", samples=300, runs=150)
def reward_interval(s: Setup) -> Evidence:
    """With probability 1 − δ every ridge estimate of a mean reward is within ξ of the truth.
    Eq 15 takes ξ from Z, whose data have the weight ηα/2. Only the weight 1, our default, makes
    that the ridge matrix."""
    env, weights = s.contextual_mdp(), (s.data_weight, 1.0)

    def largest_errors(seed: int) -> list[float]:
        rng, x = np.random.default_rng(seed), env.draw_contexts(s.samples + 1, seed=seed)
        truth, seen, identity = rng.random(env.dim), x[:-1], np.eye(env.dim)
        rewards, data = rng.random(s.samples) < seen @ truth, gram(seen)
        totals = np.cumsum(seen * rewards[:, None], axis=0)[..., None]
        errors = np.abs(((np.linalg.solve(identity + data, totals)[..., 0] - truth) * x[1:]).sum(1))
        widths = {w: _reward_width(identity + w * data, x[1:], s.delta) for w in set(weights)}
        return [np.max(errors / widths[weight]) for weight in weights]

    printed, ridge = (_misses(each, s) for each in s.repeat(largest_errors, workers=1).T)
    return Evidence([printed], corrected=[ridge] * (s.data_weight != 1))


def _reward_width(matrices: Floats, contexts: Floats, delta: float) -> Floats:
    """ξ of eq 15, for λ = 1."""
    noise = np.linalg.slogdet(matrices)[1] / 4 - np.log(delta) / 2
    return (np.sqrt(contexts.shape[1]) + np.sqrt(noise)) * np.sqrt(leverages(matrices, contexts))


@claim("theorem-5.1", GLORL_PAPER, "Theorem 5.1: a set from a regret bound", seconds=0.05)
@takes(_COVERAGE, runs=100, estimator=Conversion.for_problem)
def converted_set(s: Setup) -> Evidence:
    """An online learner's regret bound gives a set that holds the truth at all times with
    probability 1 − δ. Here the learner is eq 6, and Z is unweighted, as the proof needs."""
    return _coverage(s)


@claim("tight-set", OURS, "The tight set's coverage", seconds=0.3)
@takes(_COVERAGE, runs=600, estimator=TightONS.for_problem)
def tight_set(s: Setup) -> Evidence:
    """The tight set holds the truth at all times with probability 1 − δ. Its radius follows the
    samples really met: their errors under the linear link, and their likelihood under the logit.
    It has less to spare than the paper's, so this takes many runs."""
    return _coverage(s)
