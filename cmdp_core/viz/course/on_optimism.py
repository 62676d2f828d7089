"""The exercises of lessons 5 and 7: optimistic planning, and its limits."""

from functools import partial
from typing import Any

import numpy as np
from numpy.linalg import norm
from numpy.random import Generator
from scipy.special import rel_entr

from cmdp_core.contextual.bounds import mistake_cost, regret_lower_bound
from cmdp_core.contextual.glorl import GLORL
from cmdp_core.contextual.hard_family import hard_instance
from cmdp_core.contextual.instances import river
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.studies.averages import race
from cmdp_core.viz.course.judging import Feedback, Function, Judge, right, wrong
from cmdp_core.viz.course.on_models import random_mdp


def _uncertain_mdp(rng: Generator) -> tuple[Floats, Floats, Floats, Ints]:
    p, r, policy = random_mdp(rng)
    return p, rng.random(r.shape), r, policy


def _lower_values(
    p: Floats, errors: Floats, r: Floats, policy: Ints, *, best: bool = False, clip: bool = True
) -> Floats:
    values = np.zeros(len(r))
    for actions in policy[::-1]:
        future = p @ values - errors * norm(values - values.mean())
        q = r + (future.clip(values.min(), values.max()) if clip else future)
        values = q.max(axis=1) if best else q[np.arange(len(r)), actions]
    return values


def _too_sure(answer: Any) -> Feedback:
    learners = GLORL(), GLORL(radius_scale=validation.number("The scale", answer, 0, 1))
    full, scaled = race(river(), learners, episodes=2000, seeds=range(5))[..., -1].mean(axis=1)
    regrets = f"Mean regret is {scaled:.0f}, against {full:.0f} with the full radius."
    if scaled <= full:
        return wrong(f"{regrets} The proof has slack to spare. Go much lower.")
    return right(regrets)


def _kl(p: float, q: float) -> float:
    return float(rel_entr([p, 1 - p], [q, 1 - q]).sum())


def _beats_the_bound(answer: Any) -> Feedback:
    guesses, env = validation.array("guesses", answer, (2, 2)), hard_instance(gap=0.1)
    hidden = [env.optimal_policy(x)[0, :2] for x in np.eye(2)]
    regret = 4000 * np.mean(guesses != hidden) * mistake_cost(horizon=5, gap=0.1)
    floor = regret_lower_bound(n_states=4, n_actions=3, dim=2, horizon=5, episodes=4000, gap=0.1)
    words = f"First actions cost you {regret:.0f}, and the bound is {floor[-1]:.1f}."
    if regret >= floor[-1]:
        return wrong(f"{words} You may cheat: look at env.optimal_policy.")
    return right(f"{words} Why is that no contradiction?")


EXERCISES: dict[str, Judge] = {
    "bonus": Function(
        lambda rng: (5 * rng.random(4), rng.random()),
        lambda v, error: error * norm(v - v.mean()),
        "Remove the mean from the values, and apply Cauchy–Schwarz.",
        {
            "That is valid but too large. The shift sums to 0, so the mean of V plays no part.": (
                lambda v, error: error * norm(v)
            ),
            "The standard deviation divides by √S. Use the plain Euclidean norm.": (
                lambda v, error: error * v.std()
            ),
        },
    ),
    "lower-values": Function(
        _uncertain_mdp,
        _lower_values,
        "Go backward from V = 0, subtract the bonus, clip, and take the policy's own action.",
        {
            "A maximum bounds V*, not the value of this policy. Take the policy's action.": (
                partial(_lower_values, best=True)
            ),
            "The bonus is added. For a lower bound, subtract it.": (
                lambda p, errors, r, policy: _lower_values(p, -errors, r, policy)
            ),
            "That is valid but loose. Clip the future between the least and the largest V.": (
                partial(_lower_values, clip=False)
            ),
        },
    ),
    "too-sure": _too_sure,
    "evidence": Function(
        lambda rng: (rng.uniform(0.01, 0.4), rng.integers(10, 500)),
        lambda gap, tosses: tosses * _kl(0.5, 0.5 + gap),
        "Independent tosses add their divergences, and each has a term for heads and for tails.",
        {
            "The divergence is not symmetric. The fair coin goes first.": (
                lambda gap, tosses: tosses * _kl(0.5 + gap, 0.5)
            ),
            "That is one toss. Divergences of independent tosses add.": (
                lambda gap, tosses: _kl(0.5, 0.5 + gap)
            ),
            "That is the approximation for a small gap. Give the exact value.": (
                lambda gap, tosses: 2 * tosses * gap**2
            ),
        },
    ),
    "worst-gap": Function(
        lambda rng: (rng.uniform(0.5, 1), rng.uniform(0.2, 2), rng.integers(100, 9000)),
        lambda a, b, episodes: a / (2 * b * np.sqrt(episodes)),
        "The bound is a parabola in ε. Set its derivative to zero.",
        {
            "There the bound is back at zero. A parabola peaks halfway between its roots.": (
                lambda a, b, episodes: a / (b * np.sqrt(episodes))
            ),
            "That is the height of the peak. Return the gap at which it stands.": (
                lambda a, b, episodes: a**2 * np.sqrt(episodes) / (4 * b)
            ),
        },
    ),
    "beats-the-bound": _beats_the_bound,
}
