"""Exact regret: solve the true MDP at each context, and evaluate the policy that was played."""

from typing import NamedTuple

import numpy as np

from cmdp_core.compiling.jit import compiled, entry, kernel
from cmdp_core.contextual.agents import Batch
from cmdp_core.contextual.links import predict_all
from cmdp_core.contextual.problem import Problem
from cmdp_core.contextual.simulator import Simulator
from cmdp_core.numerics.arrays import Bools, Floats, Ints
from cmdp_core.numerics.linalg import add_scaled, combine_rows, fill
from cmdp_core.numerics.planning import (
    Plan,
    Policy,
    Tables,
    backward_induction,
    empty_plan,
    value_of,
)


@compiled
class Solution(NamedTuple):
    """The true MDP at one context, solved."""

    context: Floats  # (d,)
    tables: Tables
    transitions: Floats  # (pairs, S): those of ``tables``, transposed
    plan: Plan  # Q* and V*
    policy: Ints  # (H, S)
    occupancy: Floats  # (H + 1, S) of scratch space

    def solve(self, truth: Simulator, x: Floats) -> bool:
        """Plan for context x. If that was the last one there is nothing to do: return True."""
        same = True
        for j in range(len(x)):
            same &= self.context[j] == x[j]
            self.context[j] = x[j]
        if not same:
            predict_all(truth.link, truth.weights, x, self.tables.transitions)
            combine_rows(self.tables.rewards, x, truth.reward_weights[0])
            backward_induction(self.tables, self.plan, self.policy, improve=True)
            for pair in range(len(self.transitions)):
                for s in range(self.transitions.shape[1]):
                    self.transitions[pair, s] = self.tables.transitions[s, pair]
        return same

    def regret(self, policy: Policy, start: int) -> float:
        """V* − V^π as the expected sum of V*(s) − Q*(s, a) along the way: never negative."""
        n_states, total = policy.shape[1], 0.0
        n_actions = len(self.transitions) // n_states
        for s in range(n_states):
            self.occupancy[0, s] = s == start
        for h in range(len(policy)):
            fill(self.occupancy[h + 1], 0.0)
            for s in range(n_states):
                if policy.ndim == 2:
                    total += self.advance(h, s, s * n_actions + policy[h, s], 1.0)
                else:
                    for a in range(n_actions):
                        total += self.advance(h, s, s * n_actions + a, policy[h, s, a])
        return total

    def advance(self, h: int, s: int, pair: int, chance: float) -> float:
        """Carry this share of state s's occupancy on to step h + 1, and return what it loses."""
        share = chance * self.occupancy[h, s]
        if share > 0 and h + 1 < len(self.policy):
            add_scaled(self.occupancy[h + 1], share, self.transitions[pair])
        return share * max(self.plan.values[h, s] - self.plan.q[h, pair], 0.0)


def empty_solution(problem: Problem) -> Solution:
    n_states, n_pairs, horizon = problem.n_states, problem.n_pairs, problem.horizon
    return Solution(
        context=np.full(problem.dim, np.nan),
        tables=Tables(np.zeros((n_states, n_pairs)), np.zeros(n_pairs)),
        transitions=np.zeros((n_pairs, n_states)),
        plan=empty_plan(n_states, problem.n_actions, horizon),
        policy=np.zeros((horizon, n_states), np.int64),
        occupancy=np.zeros((horizon + 1, n_states)),
    )


@entry
def solve_context(solution: Solution, truth: Simulator, x: Floats) -> None:
    solution.solve(truth, x)


class Curves(NamedTuple):
    """One entry an episode. A curve for a bound that the agent lacks is empty."""

    regret: Floats
    optimal_value: Floats
    upper_value: Floats
    lower_value: Floats
    optimistic: Bools


@entry
def evaluate_batch(
    truth: Simulator, solution: Solution, batch: Batch, period: int, out: Curves
) -> None:
    """Contexts that repeat with ``period`` are taken together, so that each is solved once.

    A policy that has not changed since then is not evaluated again.
    """
    n_episodes, n_actions = len(out.regret), len(truth.visits) // len(truth.probabilities)
    for phase in range(min(period, n_episodes)):
        for k in range(phase, n_episodes, period):
            policy, start = batch.policies[k], batch.starts[k]
            repeats = solution.solve(truth, batch.contexts[k]) and k >= period
            if repeats and _plays_alike(batch, k, k - period):
                out.regret[k] = out.regret[k - period]
            else:
                out.regret[k] = solution.regret(policy, start)
            out.optimal_value[k] = solution.plan.values[0, start]
            if len(out.upper_value):
                out.upper_value[k] = value_of(policy, 0, start, batch.upper_q[k, 0], n_actions)
                out.optimistic[k] = _dominates(batch.upper_q[k], solution.plan.q)
            if len(out.lower_value):
                out.lower_value[k] = value_of(policy, 0, start, batch.lower_q[k, 0], n_actions)


@kernel
def _dominates(q: Floats, optimal: Floats) -> bool:
    count = 0
    for i in range(q.size):
        count += bool(q.flat[i] >= optimal.flat[i] - 1e-9)
    return count == q.size


@kernel
def _plays_alike(batch: Batch, k: int, other: int) -> bool:
    policy, before, changes = batch.policies[k].flat, batch.policies[other].flat, 0
    for i in range(batch.policies[k].size):
        changes += policy[i] != before[i]
    return changes == 0 and batch.starts[k] == batch.starts[other]
