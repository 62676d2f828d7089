"""The family of instances behind the lower bound, and a learner that knows it.

States 0 to S − 3 each hide one best action for each corner context. It reaches the good state
with probability ½ + ε, where the others have ½. The good state pays 1 a step, and the bad one
nothing. With probability ρ = 1/H any step goes to a uniformly random state instead.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.compiling.jit import compiled
from cmdp_core.contextual.agents import AgentSpec, ContextualLearner, Decision
from cmdp_core.contextual.env import ContextualMDP
from cmdp_core.contextual.instances import checked_sizes
from cmdp_core.contextual.problem import Problem
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.linalg import combine_rows
from cmdp_core.numerics.planning import best_action
from cmdp_core.runs.learners import Standing


class HardInstance(ContextualMDP):
    """A member of the family."""


def checked_gap(gap: Any) -> float:
    return validation.number("gap", gap, 0, 0.5, ends="[)")


def hard_instance(
    link: str = "linear",
    *,
    n_states: int = 4,
    n_actions: int = 3,
    dim: int = 2,
    horizon: int = 5,
    gap: float = 0.1,
    seed: int = 0,
    shift: int = 0,
) -> ContextualMDP:
    """One member: ``seed`` draws the hidden actions, and ``shift`` adds to each, modulo A."""
    n_states, n_actions, dim = checked_sizes(n_states, n_actions, dim, least_states=3)
    horizon, n = validation.integer("horizon", horizon, 2), n_states - 2
    rng = np.random.default_rng(validation.integer("seed", seed, 0))
    hidden = rng.integers(n_actions, size=(dim, n)) + validation.integer("shift", shift, 0)
    to_good = 0.5 + checked_gap(gap) * np.eye(n_actions)[hidden % n_actions]
    transitions = np.zeros((dim, n_states, n_actions, n_states))
    transitions[:, :n, :, n], transitions[:, :n, :, n + 1] = to_good, 1 - to_good
    transitions[:, n, :, n] = transitions[:, n + 1, :, n + 1] = 1.0
    rewards = np.zeros((n_states, n_actions))
    rewards[n] = 1.0
    return HardInstance.from_tables(
        (1 - 1 / horizon) * transitions + 1 / (horizon * n_states),
        rewards,
        horizon=horizon,
        link=link,
        contexts="corners",
        start=np.repeat(np.arange(n), dim),
        name="Hard instance",
        state_names=[*(f"choice {s}" for s in range(n)), "good", "bad"],
    )


def hard_family(
    link: str = "linear", *, n_actions: int = 3, draws: int = 12, seed: int = 0, **sizes: Any
) -> list[ContextualMDP]:
    """At least ``draws`` members, in independent blocks of A that shift one draw cyclically.

    Every member is still uniform on the family, so averages are unbiased. Within a block each
    action is the hidden one once, which cancels the chance in the first guesses.
    """
    n_actions = validation.integer("n_actions", n_actions, 2)
    blocks = math.ceil(validation.integer("draws", draws) / n_actions)
    floats_each = 1000 + 4 * hard_instance(link, n_actions=n_actions, **sizes).weights.size
    validation.fits_in_memory("This family", blocks * n_actions * floats_each, "Lower draws.")
    seeds = np.random.SeedSequence(validation.integer("seed", seed, 0)).generate_state(blocks)
    return [
        hard_instance(link, n_actions=n_actions, seed=block_seed, shift=shift, **sizes)
        for block_seed in seeds.tolist()
        for shift in range(n_actions)
    ]


@compiled
class InformedAgent(NamedTuple):
    evidence: Floats  # (d, pairs): the log-likelihood ratio that this action is the hidden one
    log_ratio: Floats  # (S,): what each next state adds to it
    belief: Floats  # (pairs,) of scratch space

    def plan(self, x: Floats, normals: Floats, decision: Decision) -> None:
        belief, n_states = self.belief, len(self.log_ratio)
        n_actions = len(belief) // n_states
        combine_rows(belief, x, self.evidence)
        for s in range(n_states):
            best = best_action(belief, belief, s * n_actions, n_actions)
            for h in range(len(decision.policy)):
                decision.policy[h, s] = best

    def update(self, x: Floats, pair: int, reward: float, next_state: int) -> None:
        for j in range(len(x)):
            self.evidence[j, pair] += x[j] * self.log_ratio[next_state]


@dataclass(frozen=True, kw_only=True)
class Informed(ContextualLearner):
    """Knows the hard family and its ``gap``, and plays each cell's likeliest hidden action."""

    gap: float
    label = "Informed"
    standing = Standing.HEURISTIC

    def __post_init__(self) -> None:
        checked_gap(self.gap)

    def start(self, problem: Problem) -> AgentSpec:
        n_states = validation.integer("n_states, for the informed learner,", problem.n_states, 3)
        leak = 1 / problem.horizon
        edge = (1 - leak) * self.gap / ((1 - leak) / 2 + leak / n_states)
        log_ratio = np.zeros(n_states)
        log_ratio[-2:] = np.log1p([edge, -edge])
        evidence = np.zeros((problem.dim, problem.n_pairs))
        return AgentSpec(InformedAgent(evidence, log_ratio, np.zeros(problem.n_pairs)))
