"""Exact regret: solve the true MDP, and price each policy that was played."""

from typing import NamedTuple

import numpy as np

from cmdp_core.contextual.episode import Chunk, World
from cmdp_core.contextual.links import predict_all, scores_of_all
from cmdp_core.contextual.problem import Problem
from cmdp_core.numerics.arrays import Bools, Floats, Ints
from cmdp_core.numerics.jit import compiled, entry, kernel
from cmdp_core.numerics.linalg import add_scaled, fill
from cmdp_core.numerics.planning import (
    Plan,
    Policy,
    Tables,
    backward_induction,
    empty_plan,
    value_of,
)


@compiled
class Oracle(NamedTuple):
    """The true MDP at one context, solved."""

    context: Floats  # (d,)
    model: Floats  # (S + 1, pairs): the transitions, then the rewards
    moves: Floats  # (pairs, S): the transitions, transposed
    plan: Plan
    policy: Ints  # (H, S)
    mass: Floats  # (H + 1, S) of scratch space

    def solve(self, world: World, x: Floats) -> bool:
        """Plan for context x. If that was the last one there is nothing to do: return True."""
        same, n_states = True, len(self.model) - 1
        for j in range(len(x)):
            same &= self.context[j] == x[j]
            self.context[j] = x[j]
        if not same:
            tables = Tables(self.model[:n_states], self.model[n_states])
            predict_all(world.link, world.weights, x, tables.transitions)
            scores_of_all(world.reward_weights, x, self.model[n_states:])
            backward_induction(tables, self.plan, self.policy, True)
            for pair in range(len(self.moves)):
                for t in range(n_states):
                    self.moves[pair, t] = self.model[t, pair]
        return same

    def regret(self, policy: Policy, start: int) -> float:
        """V* − V^π as the expected sum of V*(s) − Q*(s, a) along the way: never negative."""
        n_states, total = policy.shape[1], 0.0
        n_actions = len(self.moves) // n_states
        for s in range(n_states):
            self.mass[0, s] = s == start
        for h in range(len(policy)):
            fill(self.mass[h + 1], 0.0)
            for s in range(n_states):
                if policy.ndim == 2:
                    total += self.flow(h, s, s * n_actions + policy[h, s], 1.0)
                else:
                    for a in range(n_actions):
                        total += self.flow(h, s, s * n_actions + a, policy[h, s, a])
        return total

    def flow(self, h: int, s: int, pair: int, chance: float) -> float:
        """Carry this share of state s's mass on to step h + 1, and return what it loses."""
        share = chance * self.mass[h, s]
        if share > 0 and h + 1 < len(self.policy):
            add_scaled(self.mass[h + 1], share, self.moves[pair])
        return share * max(self.plan.values[h, s] - self.plan.q[h, pair], 0.0)


def new_oracle(problem: Problem) -> Oracle:
    n_states, n_actions, horizon = problem.n_states, problem.n_actions, problem.horizon
    return Oracle(
        np.full(problem.dim, np.nan),
        np.zeros((n_states + 1, problem.n_pairs)),
        np.zeros((problem.n_pairs, n_states)),
        empty_plan(n_states, n_actions, horizon),
        np.zeros((horizon, n_states), np.int64),
        np.zeros((horizon + 1, n_states)),
    )


@entry
def solve_context(oracle: Oracle, world: World, x: Floats) -> None:
    oracle.solve(world, x)


@kernel
def _dominates(q: Floats, optimal: Floats) -> bool:
    shortfalls = 0
    for i in range(q.size):
        shortfalls += bool(q.flat[i] < optimal.flat[i] - 1e-9)
    return shortfalls == 0


@kernel
def _plays_alike(chunk: Chunk, k: int, other: int) -> bool:
    policy, before, changes = chunk.policies[k].flat, chunk.policies[other].flat, 0
    for i in range(chunk.policies[k].size):
        changes += policy[i] != before[i]
    return changes == 0 and chunk.starts[k] == chunk.starts[other]


@entry
def price_policies(
    world: World, oracle: Oracle, chunk: Chunk, period: int, curves: Floats, optimistic: Bools
) -> None:
    """Fill each episode's row of ``curves``: its regret, V*, and the values claimed.

    Contexts that repeat with ``period`` are taken together, so that each is solved once,
    and a policy that has not changed is not priced again.
    """
    n_actions = len(world.visits) // len(world.probabilities)
    for phase in range(min(period, len(curves))):
        for k in range(phase, len(curves), period):
            policy, start = chunk.policies[k], chunk.starts[k]
            repeats = oracle.solve(world, chunk.contexts[k]) and k >= period
            if repeats and _plays_alike(chunk, k, k - period):
                curves[k, 0] = curves[k - period, 0]
            else:
                curves[k, 0] = oracle.regret(policy, start)
            curves[k, 1] = oracle.plan.values[0, start]
            for side in range(chunk.claims.shape[1]):
                curves[k, 2 + side] = value_of(
                    policy, 0, start, chunk.claims[k, side, 0], n_actions
                )
                if side == 0:
                    optimistic[k] = _dominates(chunk.claims[k, 0], oracle.plan.q)
