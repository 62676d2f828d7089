"""Algorithm 1, GL-ORL: plan on the most hopeful model that the confidence sets allow."""

import math
from typing import NamedTuple

from cmdp_core.contextual.bonuses import Bonus, UpperBound, widths
from cmdp_core.contextual.design import Design
from cmdp_core.contextual.links import scores_of_all
from cmdp_core.contextual.reward_sets import RewardSets
from cmdp_core.contextual.sets import Sets
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.numerics.jit import compiled
from cmdp_core.numerics.linalg import extremes
from cmdp_core.numerics.planning import Plan, backward_induction


@compiled
class BoundedModel(NamedTuple):
    """Estimates plus their bonuses (sign +1), or minus them (sign −1)."""

    future: UpperBound
    reward: Floats  # (2, pairs): r̂ and its bonus
    sign: float
    clip_parts: bool  # clip the reward and the future each, and not only their sum
    signed: Floats  # (S,) of scratch space

    def backup(self, h: int, plan: Plan) -> None:
        """Q̃_h = clip(r̂ + p̂ᵀṼ + bonuses, 0, steps left). The unclipped value breaks ties."""
        values, q, unclipped = plan.values[h + 1], plan.q[h], plan.preference[h]
        for s in range(len(values)):
            self.signed[s] = self.sign * values[s]
        self.future.upper(self.signed, q)
        low, high = extremes(values)
        slack, steps_left = 0.0 if self.clip_parts else math.inf, 1.0 * (len(plan.q) - h)
        for pair in range(len(q)):
            reward = self.reward[0, pair] + self.sign * self.reward[1, pair]
            future = self.sign * q[pair]
            unclipped[pair] = reward + future
            reward = min(max(reward, -slack), 1 + slack)
            future = min(max(future, low - slack), high + slack)
            q[pair] = min(max(reward + future, 0.0), steps_left)


@compiled
class Optimist(NamedTuple):
    """The state of one run of GL-ORL."""

    design: Design
    transitions: Sets
    rewards: RewardSets
    bonus: Bonus
    radius_scale: float
    clip_parts: bool
    reward: Floats  # (2, pairs): r̂ and its bonus at the current context
    unclipped: Floats  # (2, H, pairs): of the upper pass and the lower pass
    values: Floats  # (2, H + 1, S)
    signed: Floats  # (S,)

    def plan(self, x: Floats, noise: Floats, policy: Ints, claims: Floats) -> None:
        """Be greedy for Q̃. A second pass, if asked for, values that policy pessimistically."""
        self.design.measure(x)
        self.bonus.forecast(self.transitions, self.design, x, self.radius_scale)
        scores_of_all(self.rewards.center, x, self.reward)
        widths(self.rewards.gamma, self.design, self.radius_scale, self.reward[1])
        for side in range(len(claims)):
            sign = 1.0 - 2 * side
            model = BoundedModel(self.bonus, self.reward, sign, self.clip_parts, self.signed)
            plan = Plan(claims[side], self.unclipped[side], self.values[side])
            backward_induction(model, plan, policy, side == 0)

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
