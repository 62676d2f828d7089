"""The exercises of lessons 8 to 10: exponential weights, MGR and MDP-LinExp3."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import softmax

from cmdp_core.adversarial.instances import coin_trap, invest
from cmdp_core.adversarial.mgr import mgr
from cmdp_core.adversarial.mgr_experiment import MGRExperiment
from cmdp_core.adversarial.policies import LinearPolicy
from cmdp_core.inputs import validation
from cmdp_core.viz.course import watching
from cmdp_core.viz.course.judging import Feedback, Function, Judge, right, wrong


def _without_scipy(answer: Callable[..., Any]) -> str | None:
    modules = {call.module.partition(".")[0] for call in watching.calls(answer, np.ones(4), 0.5)}
    return "it calls SciPy. Write it out with np.exp." if "scipy" in modules else None


def _fools_the_leader(answer: Any) -> Feedback:
    rewards = validation.array("The rewards", answer, (100, 2))
    if not np.isin(rewards, [0, 1]).all():
        return wrong("Use only rewards of 0 and 1.")
    leaders = (rewards.cumsum(axis=0) - rewards).argmax(axis=1)
    regret = rewards.sum(axis=0).max() - rewards[np.arange(100), leaders].sum()
    if regret < 45:
        return wrong(f"Its regret is only {regret:g}. In every round, pay the action it avoids.")
    return right(f"The leader's regret is {regret:g} in 100 rounds.")


def _only_vectors(answer: Callable[..., Any]) -> str | None:
    def case(dim: int) -> tuple[Any, ...]:
        return np.full((4, dim), 1 / dim), np.ones(dim), 0.5

    if watching.peak_bytes(answer, *case(1000)) >= 4 * 1000**2:  # half a matrix of doubles
        return "it forms a d × d matrix. Apply each factor to the vector, and keep only vectors."
    if watching.operations(answer, *case(100)) > 4 * 100**2:
        return "it takes about Md² operations. One product fᵀy for each path is enough."
    return None


def _paths_needed(mu: float, beta: float, target: float) -> float:
    return float(np.log(target) / np.log1p(-beta * mu) - 1)


def _explodes(answer: Any) -> Feedback:
    step_size = validation.number("The step", answer, 0, 20, ends="(]")
    moments = MGRExperiment(invest(), layer=1, step_size=step_size, n_paths=100).moments()
    size = np.linalg.norm(moments.inverse)
    bias, noise = moments.bias[-1] / size, np.sqrt(moments.variance[-1]) / size
    words = f"Relative to the inverse, the bias is {bias:.2g} and the noise {noise:.2g}."
    if noise < 100:
        return wrong(f"{words} Make a single factor I − βffᵀ stretch a vector.")
    if bias > 0.01:
        return wrong(f"{words} Now the mean fails too: I − βΣ must still shrink every vector.")
    return right(words)


def _springs_the_trap(answer: Any) -> Feedback:
    env, habit = coin_trap(), np.zeros((2, 2, 2))
    habit[0, 0] = habit[1, 1] = 1.0
    policy, rewards = LinearPolicy(habit, episode_coin=0.1), env.reward_weights(9, episodes=10)
    rewards[0, 0] = safe = validation.number("The safe reward", answer, 0, 1)
    if safe <= env.ideal_estimate_mean(policy, rewards)[0, 1, 0] + 1e-9:
        return wrong("Even the biased estimate does not rank the safe action higher. Pay more.")
    if safe >= env.evaluate(policy, rewards).q_weights[0, 1, 0] - 1e-9:
        return wrong("Now the safe action really is as good, so it is no trap. Pay less.")
    if safe <= 0.6:
        return wrong("That is a trap. Can you make one that pays more than the lesson's?")
    return right("The estimates rank the safe action first, and the true values rank it last.")


EXERCISES: dict[str, Judge] = {
    "exponential-weights": Function(
        lambda rng: (rng.normal(size=4) + rng.choice([0, 1e5]), rng.uniform(0.1, 0.9)),
        lambda totals, rate: softmax(rate * totals),
        "Subtract the largest total, multiply by the rate, exponentiate and normalise.",
        {
            "Large totals overflow. Subtract the largest one first: it cancels.": (
                lambda totals, rate: np.exp(rate * totals) / np.exp(rate * totals).sum()
            ),
            "These are rewards, not losses: check the sign.": (
                lambda totals, rate: softmax(-rate * totals)
            ),
            "The learning rate is missing.": lambda totals, rate: softmax(totals),
        },
        rule=_without_scipy,
    ),
    "importance": Function(
        lambda rng: (rng.dirichlet(np.ones(4)), rng.integers(4), rng.random()),
        lambda p, action, reward: np.eye(4)[action] * reward / p,
        "Give zero to every action that was not played, and make the mean come out right.",
        {
            "On average that favours the likely actions. Divide by the chance of this one.": (
                lambda p, action, reward: np.eye(4)[action] * reward
            ),
            "Only the action that was played gets an estimate. The others get zero.": (
                lambda p, action, reward: reward / p
            ),
        },
    ),
    "fools-the-leader": _fools_the_leader,
    "fast-mgr": Function(
        lambda rng: (rng.random((8, 3)) / 2, rng.random(3), rng.uniform(0.1, 0.5)),
        lambda f, v, beta: mgr(f, step_size=beta) @ v,
        "Start y and the total at the vector. Each f takes β(fᵀy)f from y, and y joins the total.",
        {
            "The first term is missing: the sum starts with the vector itself.": (
                lambda f, v, beta: mgr(f, step_size=beta) @ v - beta * v
            ),
            "Multiply the total by β.": lambda f, v, beta: mgr(f, step_size=beta) @ v / beta,
        },
        rule=_only_vectors,
    ),
    "paths-needed": Function(
        lambda rng: (rng.uniform(0.001, 0.1), rng.uniform(0.1, 0.5), rng.uniform(0.001, 0.1)),
        lambda *case: np.ceil(_paths_needed(*case)),
        "Solve (1 − beta · mu)^(M + 1) ≤ target for the least whole M.",
        {
            "One too many: M paths give M + 1 terms.": (
                lambda *case: np.ceil(_paths_needed(*case)) + 1
            ),
            "Round up, not down.": lambda *case: np.floor(_paths_needed(*case)),
            "Round up to a whole number of paths.": _paths_needed,
        },
    ),
    "explodes": _explodes,
    "q-estimate": Function(
        lambda rng: (rng.random((3, 3)), rng.random(3), rng.random(5), rng.integers(1, 4)),
        lambda inverse, phi, rewards, h: inverse @ phi * rewards[h:].sum(),
        "Multiply the matrix by the feature, and by the reward collected from this layer on.",
        {
            "That uses this layer's reward alone, so the learner could never plan.": (
                lambda inverse, phi, rewards, h: inverse @ phi * rewards[h]
            ),
            "Rewards from earlier layers do not belong in Q.": (
                lambda inverse, phi, rewards, h: inverse @ phi * rewards.sum()
            ),
            "The return includes this layer's own reward.": (
                lambda inverse, phi, rewards, h: inverse @ phi * rewards[h + 1 :].sum()
            ),
        },
    ),
    "coin-given-action": Function(
        lambda rng: (rng.uniform(0, 0.5), rng.uniform(0.01, 0.3), rng.integers(2, 6)),
        lambda p, gamma, k: gamma / (gamma + (1 - gamma) * p * k),
        "By Bayes' rule: the chance of exploring and taking it, over the chance of taking it.",
        {
            "That is the chance before the action is seen. The action is evidence.": (
                lambda p, gamma, k: gamma
            ),
            "An exploring episode takes this action with probability 1/K only.": (
                lambda p, gamma, k: gamma / (gamma + (1 - gamma) * p)
            ),
        },
    ),
    "springs-the-trap": _springs_the_trap,
}
