"""Algorithm 1, GL-ORL: plan on the most hopeful model that the confidence sets allow."""

import math
from typing import NamedTuple

from cmdp_core.contextual.bonuses import Bonus, UpperBound, widths
from cmdp_core.contextual.design import Design
from cmdp_core.contextual.links import scores_of_all
from cmdp_core.contextual.reward_sets import RewardSets
from cmdp_core.contextual.sets import Sets
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.numerics.jit import compiled, kernel, vector_kernel
from cmdp_core.numerics.linalg import add_scaled, extremes
from cmdp_core.numerics.planning import Plan, backward_induction

Range = tuple[float, float]


@compiled
class BoundedModel(NamedTuple):
    """Estimates plus their bonuses, where each true reward lies in [floor, floor + 1]."""

    future: UpperBound
    reward: Floats  # (pairs,): r̂ plus its bonus
    floor: float
    clip_parts: bool  # clip the reward and the future each, and not only their sum

    def backup(self, h: int, plan: Plan) -> None:
        """Q̃_h = clip(r̂ + p̂ᵀṼ + bonuses, 0, steps left). The unclipped value breaks ties."""
        values, q, steps_left = plan.values[h + 1], plan.q[h], len(plan.q) - h
        self.future.upper(values, q)
        low, high = extremes(values)
        slack = 0.0 if self.clip_parts else math.inf
        ranges = (
            (self.floor - slack, self.floor + 1 + slack),
            (low - slack, high + slack),
            (self.floor * steps_left, (self.floor + 1) * steps_left),
        )
        _add_and_clip(q, self.reward, ranges, plan.preference[h])


@vector_kernel
def _add_and_clip(q: Floats, reward: Floats, ranges: tuple[Range, ...], unclipped: Floats) -> None:
    """Add the reward to the future value in ``q``, each and their sum within its own range."""
    of_reward, of_future, of_sum = ranges
    for pair in range(len(q)):
        unclipped[pair] = reward[pair] + q[pair]
        q[pair] = _clip(_clip(reward[pair], of_reward) + _clip(q[pair], of_future), of_sum)


@kernel
def _clip(value: float, ends: Range) -> float:
    return min(max(value, ends[0]), ends[1])


@compiled
class Optimist(NamedTuple):
    """The state of one run of GL-ORL."""

    design: Design
    transitions: Sets
    rewards: RewardSets
    bonus: Bonus
    radius_scale: float
    clip_parts: bool
    reward: Floats  # (2, pairs): r̂ at the current context, and ±r̂ plus its bonus
    unclipped: Floats  # (2, H, pairs): of the upper pass and the lower pass
    values: Floats  # (2, H + 1, S)

    def plan(self, x: Floats, noise: Floats, policy: Ints, claims: Floats) -> None:
        """Be greedy for Q̃. A second pass, if asked for, values that policy pessimistically.

        The lower bound on Q is minus the upper bound for the rewards −r.
        """
        self.design.measure(x)
        self.bonus.forecast(self.transitions, self.design, x, self.radius_scale)
        scores_of_all(self.rewards.center, x, self.reward)
        for side in range(len(claims)):
            widths(self.rewards.gamma, self.design, self.radius_scale, self.reward[1])
            add_scaled(self.reward[1], 1.0 - 2 * side, self.reward[0])
            model = BoundedModel(self.bonus, self.reward[1], 0.0 - side, self.clip_parts)
            plan = Plan(claims[side], self.unclipped[side], self.values[side])
            backward_induction(model, plan, policy, side == 0)
        if len(claims) == 2:
            for h in range(len(policy)):
                for pair in range(claims.shape[2]):
                    claims[1, h, pair] = abs(claims[1, h, pair])

    def update(self, x: Floats, pair: int, reward: float, next_state: int) -> None:
        self.design.add(pair, x)
        self.transitions.update(self.design, pair, x, next_state)
        self.rewards.update(self.design, pair, x, reward)

    def covers(self, pair: int, weights: Floats, reward_weights: Floats) -> bool:
        """Whether this pair's sets hold the truth. Only the audit asks; nothing is learnt."""
        far = self.transitions.distance_squared(self.design, weights, pair)
        reward_far = self.design.distance_squared(self.rewards.center, reward_weights, pair)
        scale = self.radius_scale**2
        return (far <= scale * self.transitions.gamma[pair]) & (
            reward_far <= scale * self.rewards.gamma[pair]
        )
