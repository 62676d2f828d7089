"""The learners that GL-ORL is compared with. None has a guarantee."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cmdp_core.compiling.jit import compiled
from cmdp_core.contextual.agents import AgentSpec, ContextualLearner, Decision
from cmdp_core.contextual.ellipsoids import Design, Sets, checked_delta, mean_plus, new_design
from cmdp_core.contextual.glorl import OptimisticModel
from cmdp_core.contextual.links import LinkKernel
from cmdp_core.contextual.problem import Problem
from cmdp_core.contextual.tight import Posterior, tight_methods, tight_reward_sets
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.linalg import combine_rows, extremes
from cmdp_core.numerics.planning import Plan, Tables, backward_induction, empty_plan
from cmdp_core.runs.learners import Standing


@compiled
class UniformAgent(NamedTuple):
    probability: float

    def plan(self, x: Floats, normals: Floats, decision: Decision) -> None:
        for i in range(decision.policy.size):
            decision.policy.flat[i] = self.probability

    def update(self, x: Floats, pair: int, reward: float, next_state: int) -> None:
        pass


def start_uniform(problem: Problem) -> AgentSpec:
    return AgentSpec(UniformAgent(1 / problem.n_actions), randomizes=True)


@compiled
class ThompsonAgent(NamedTuple):
    """Plans on one model as if it were true: a posterior draw, or for greedy play the estimate."""

    link: LinkKernel
    design: Design
    posterior: Posterior
    reward_sets: Sets
    draws: bool
    model: Tables
    scratch: Plan

    def plan(self, x: Floats, normals: Floats, decision: Decision) -> None:
        """``normals`` perturb the model if this agent draws, and otherwise break its ties."""
        transitions, rewards = self.model
        self.posterior.mean(x, transitions)
        combine_rows(rewards, x, self.reward_sets.center[0])
        if self.draws:
            self.design.measure(x)
            self.posterior.perturb(self.design, x, normals, transitions)
            for pair in range(len(rewards)):
                jitter = self.design.norm[pair] / 2 * normals[len(transitions), pair]
                rewards[pair] = min(max(rewards[pair] + jitter, 0.0), 1.0)
        self.link.activate_all(transitions)
        tie_break = self.scratch.tie_break if self.draws else normals
        plan = Plan(self.scratch.q, tie_break, self.scratch.values)
        backward_induction(self.model, plan, decision.policy, improve=True)

    def update(self, x: Floats, pair: int, reward: float, next_state: int) -> None:
        self.design.add(pair, x)
        self.posterior.update(self.design, pair, x, next_state)
        self.reward_sets.update(self.design, pair, x, reward)


def _thompson_agent(problem: Problem, *, draws: bool) -> ThompsonAgent:
    n_states, n_pairs, regularizer = problem.n_states, problem.n_pairs, 1.0
    each = n_pairs, regularizer, 0.1 / (2 * n_pairs)
    return ThompsonAgent(
        link=problem.link_kernel,
        design=new_design(problem.dim, n_pairs, regularizer),
        posterior=tight_methods(problem.link).posterior(problem, n_pairs, draws),
        reward_sets=tight_reward_sets(problem.dim, *each, problem.reward_distance_squared),
        draws=draws,
        model=Tables(np.zeros((n_states, n_pairs)), np.zeros(n_pairs)),
        scratch=empty_plan(n_states, problem.n_actions, problem.horizon),
    )


def start_greedy(problem: Problem) -> AgentSpec:
    agent = _thompson_agent(problem, draws=False)
    agent.reward_sets.center[:] = 0.0  # from θ = ½, greed would be mildly optimistic
    return AgentSpec(agent, n_normals=problem.horizon)


@dataclass(frozen=True)
class PosteriorSampling(ContextualLearner):
    """Plans each episode on one Gaussian draw from an approximate posterior."""

    label = "Posterior sampling"
    standing = Standing.HEURISTIC

    def start(self, problem: Problem) -> AgentSpec:
        return AgentSpec(_thompson_agent(problem, draws=True), n_normals=problem.n_states + 1)


@compiled
class UCBVIAgent(NamedTuple):
    """UCBVI on empirical means, with Hoeffding's width √(log(2SAn/δ) / 2n) after n visits."""

    visits: Floats  # (pairs,)
    estimate: Floats  # (S, pairs)
    mean_reward: Floats  # (pairs,)
    width: Floats  # (pairs,)
    upper_reward: Floats  # (pairs,): their sum
    delta: float
    scratch: Plan

    def plan(self, x: Floats, normals: Floats, decision: Decision) -> None:
        model = OptimisticModel(self, self.upper_reward, clip_parts=True, least_reward=0.0)
        plan = Plan(decision.upper_q, self.scratch.tie_break, self.scratch.values)
        backward_induction(model, plan, decision.policy, improve=True)

    def upper(self, values: Floats, out: Floats) -> None:
        low, high = extremes(values)
        mean_plus(self.estimate, values, self.width, high - low, out)

    def update(self, x: Floats, pair: int, reward: float, next_state: int) -> None:
        self.visits[pair] += 1
        n = self.visits[pair]
        for s in range(len(self.estimate)):
            self.estimate[s, pair] += ((s == next_state) - self.estimate[s, pair]) / n
        self.mean_reward[pair] += (reward - self.mean_reward[pair]) / n
        self.width[pair] = self.hoeffding(n)
        self.upper_reward[pair] = self.mean_reward[pair] + self.width[pair]

    def hoeffding(self, n: float) -> float:
        return math.sqrt(math.log(2 * len(self.visits) * n / self.delta) / (2 * n))


@dataclass(frozen=True, kw_only=True)
class BlindUCBVI(ContextualLearner):
    """Optimism on empirical means, blind to the context."""

    delta: float = 0.1
    label = "Context-blind UCBVI"
    standing = Standing.HEURISTIC

    def __post_init__(self) -> None:
        checked_delta(self.delta)

    def start(self, problem: Problem) -> AgentSpec:
        n_states, n_pairs = problem.n_states, problem.n_pairs
        agent = UCBVIAgent(
            visits=np.zeros(n_pairs),
            estimate=np.full((n_states, n_pairs), 1 / n_states),
            mean_reward=np.zeros(n_pairs),
            width=np.zeros(n_pairs),
            upper_reward=np.zeros(n_pairs),
            delta=float(self.delta),
            scratch=empty_plan(n_states, problem.n_actions, problem.horizon),
        )
        # An untried action beats any tried one.
        agent.upper_reward[:] = agent.width[:] = problem.horizon + 2 * agent.hoeffding(1.0)
        return AgentSpec(agent, has_upper_q=True)
