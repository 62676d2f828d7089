"""The learners that ``simulate`` takes. They are immutable, and build fresh state for each run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from cmdp_core.contextual import set_options
from cmdp_core.contextual.baselines import Believer, BlindAgent, UniformAgent
from cmdp_core.contextual.bonuses import bonus_for
from cmdp_core.contextual.design import new_design
from cmdp_core.contextual.episode import Agent
from cmdp_core.contextual.optimist import Optimist
from cmdp_core.contextual.paper_sets import conversion_sets, newton_sets
from cmdp_core.contextual.problem import Problem
from cmdp_core.contextual.reward_sets import paper_rewards, tight_rewards
from cmdp_core.contextual.sets import Sets
from cmdp_core.contextual.tight_sets import tight_sets
from cmdp_core.contextual.your_learner import YourAgent
from cmdp_core.numerics.planning import Plan, empty_plan
from cmdp_core.runs import validation
from cmdp_core.runs.learners import Greedy, Standing, Uniform

CONFIDENCE_SETS = ("tight", "paper", "conversion")


class Player(NamedTuple):
    """An agent, and what the episode loop must set aside for it."""

    agent: Agent
    sides: int = 0  # how many bounds on Q it claims: none, the upper one, or both
    noise_rows: int = 0  # normal numbers an episode, for each pair
    mixes: bool = False  # its policies are probabilities, and not actions


@dataclass(frozen=True, kw_only=True)
class GLORL:
    """Algorithm 1 of Modi & Tewari, whose sets all hold together with probability 1 − ``delta``.

    ``confidence_set`` is "tight" (proved in our docs), "paper" (Theorem 3.1) or "conversion"
    (Theorem 5.1). A conversion takes an ``online_learner``, "ons" or "gradient", and ONS can be
    told the ``support``: the only columns in which the true weights differ from W₁.
    ``radius_scale`` multiplies every radius; below 1 it voids the guarantee.
    ``certify`` also records a lower bound on each policy's value, at the cost of a second pass.
    """

    confidence_set: str = "tight"
    delta: float = 0.1
    regularizer: float = 1.0
    radius_scale: float = 1.0
    online_learner: str = "ons"
    support: Sequence[int] | None = None
    certify: bool = False

    def __post_init__(self) -> None:
        plug_ins = set_options.ONLINE_LEARNERS
        vars(self).update(
            confidence_set=validation.choice(
                "confidence_set", self.confidence_set, CONFIDENCE_SETS
            ),
            delta=set_options.checked_delta(self.delta),
            regularizer=set_options.checked_regularizer(self.regularizer),
            radius_scale=validation.number("radius_scale", self.radius_scale, 0, 1e6),
            online_learner=validation.choice("online_learner", self.online_learner, plug_ins),
            support=None if self.support is None else tuple(np.ravel(self.support).tolist()),
        )
        has_plug_in = self.online_learner != "ons" or self.support is not None
        if has_plug_in and self.confidence_set != "conversion":
            raise ValueError("online_learner and support need confidence_set='conversion'.")

    @property
    def label(self) -> str:
        notes = [{"paper": "paper's set"}.get(self.confidence_set, f"{self.confidence_set} set")]
        notes += ["gradient descent"] * (self.online_learner == "gradient")
        notes += ["told the support"] * (self.support is not None)
        notes += [f"radius × {self.radius_scale:g}"] * (self.radius_scale != 1)
        return f"GL-ORL ({', '.join(notes)})"

    @property
    def standing(self) -> Standing:
        if self.radius_scale < 1:
            return Standing.HEURISTIC
        return Standing.PROVED if self.confidence_set == "tight" else Standing.PAPER

    def player(self, problem: Problem) -> Player:
        n_states, n_pairs, horizon = problem.n_states, problem.n_pairs, problem.horizon
        tight = self.confidence_set == "tight"
        delta = self.delta / (2 * n_pairs + (0 if tight else n_states * horizon))
        sets = self._transition_sets(problem, delta)
        agent = Optimist(
            new_design(problem.dim, n_pairs, self.regularizer),
            sets,
            (tight_rewards if tight else paper_rewards)(problem, self.regularizer, delta),
            bonus_for(sets, problem),
            self.radius_scale,
            tight,
            np.zeros((2, n_pairs)),
            np.zeros((2, horizon, n_pairs)),
            np.zeros((2, horizon + 1, n_states)),
        )
        return Player(agent, sides=2 if self.certify else 1)

    def _transition_sets(self, problem: Problem, delta: float) -> Sets:
        shared = problem, problem.n_pairs, self.regularizer
        if self.confidence_set == "tight":
            return tight_sets(*shared, delta)
        if self.confidence_set == "paper":
            return newton_sets(*shared, delta, 2 / problem.alpha)
        learner = set_options.plug_in(self.online_learner, self.support, *shared)
        return conversion_sets(*shared, delta, learner)


@dataclass(frozen=True)
class PosteriorSampling:
    """Plans each episode on one Gaussian draw around the tight sets' estimates."""

    label = "Posterior sampling"
    standing = Standing.HEURISTIC

    def player(self, problem: Problem) -> Player:
        return Player(_believer(problem, samples=True), noise_rows=problem.n_states + 1)


@dataclass(frozen=True, kw_only=True)
class BlindUCBVI:
    """Optimism on empirical means, blind to the context."""

    delta: float = 0.1
    label = "Context-blind UCBVI"
    standing = Standing.HEURISTIC

    def __post_init__(self) -> None:
        set_options.checked_delta(self.delta)

    def player(self, problem: Problem) -> Player:
        n_states, n_pairs = problem.n_states, problem.n_pairs
        count, reward = np.zeros(n_pairs), np.zeros((2, n_pairs))
        predicted, hope = np.full((n_states, n_pairs), 1 / n_states), np.zeros(n_pairs)
        agent = BlindAgent(count, predicted, reward, hope, float(self.delta), _scratch(problem))
        # An untried action beats any tried one.
        hope[:] = reward[1] = problem.horizon + 2 * agent.width(1.0)
        return Player(agent, sides=1)


def player_for(learner: Any, problem: Problem, rng: Generator) -> Player:
    """Fresh state for one run of any learner."""
    if isinstance(learner, Uniform):
        return Player(UniformAgent(1 / problem.n_actions), mixes=True)
    if isinstance(learner, Greedy):
        return Player(_believer(problem, samples=False), noise_rows=problem.horizon)
    if hasattr(learner, "standing") and hasattr(learner, "player") and not callable(learner):
        return learner.player(problem)
    return Player(YourAgent(learner, problem, rng), mixes=True)


def _scratch(problem: Problem) -> Plan:
    return empty_plan(problem.n_states, problem.n_actions, problem.horizon)


def _believer(problem: Problem, *, samples: bool) -> Believer:
    n_pairs, regularizer, delta = problem.n_pairs, 1.0, 0.1 / (2 * problem.n_pairs)
    rewards = tight_rewards(problem, regularizer, delta)
    if not samples:
        rewards.center[:] = 0.0  # from θ = ½, greed would be mildly optimistic
    return Believer(
        problem.link_kernel,
        new_design(problem.dim, n_pairs, regularizer),
        tight_sets(problem, n_pairs, regularizer, delta),
        rewards,
        samples,
        np.zeros((problem.n_states + 1, n_pairs)),
        _scratch(problem),
    )
