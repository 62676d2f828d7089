"""The agents that GL-ORL is compared with."""

import math
from typing import NamedTuple, Protocol

from cmdp_core.contextual.bonuses import mean_plus
from cmdp_core.contextual.design import Design
from cmdp_core.contextual.links import LinkKernel, scores_of_all
from cmdp_core.contextual.optimist import BoundedModel
from cmdp_core.contextual.reward_sets import TightRewards
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.numerics.jit import compiled
from cmdp_core.numerics.linalg import combine_rows, extremes
from cmdp_core.numerics.planning import (
    Plan,
    Tables,
    backward_induction,
    best_action,
)


@compiled
class UniformAgent(NamedTuple):
    probability: float

    def plan(self, x: Floats, noise: Floats, policy: Floats, claims: Floats) -> None:
        for h in range(policy.shape[0]):
            for s in range(policy.shape[1]):
                for a in range(policy.shape[2]):
                    policy[h, s, a] = self.probability

    def update(self, x: Floats, pair: int, reward: float, next_state: int) -> None:
        pass


class Posterior(Protocol):
    """A tight set, read as a Gaussian."""

    @property
    def center(self) -> Floats: ...

    def update(self, design: Design, pair: int, x: Floats, next_state: int) -> None: ...

    def perturb(self, design: Design, x: Floats, noise: Floats, scores: Floats) -> None: ...


@compiled
class Believer(NamedTuple):
    """Plans on one model as if it were true: a posterior draw, or the estimate itself."""

    link: LinkKernel
    design: Design
    transitions: Posterior
    rewards: TightRewards
    samples: bool
    model: Floats  # (S + 1, pairs): the transitions, then the rewards
    scratch: Plan

    def plan(self, x: Floats, noise: Floats, policy: Ints, claims: Floats) -> None:
        """``noise`` perturbs the model if this agent samples, and otherwise breaks its ties."""
        n_states, model = policy.shape[1], self.model
        scores_of_all(self.transitions.center, x, model)
        scores_of_all(self.rewards.center, x, model[n_states:])
        if self.samples:
            self.design.measure(x)
            self.transitions.perturb(self.design, x, noise, model)
            for pair in range(model.shape[1]):
                jitter = self.design.width[pair] / 2 * noise[n_states, pair]
                model[n_states, pair] = min(max(model[n_states, pair] + jitter, 0.0), 1.0)
        self.link.activate_all(model[:n_states])
        ties = self.scratch.preference if self.samples else noise
        plan = Plan(self.scratch.q, ties, self.scratch.values)
        backward_induction(Tables(model[:n_states], model[n_states]), plan, policy, True)

    def update(self, x: Floats, pair: int, reward: float, next_state: int) -> None:
        self.design.add(pair, x)
        self.transitions.update(self.design, pair, x, next_state)
        self.rewards.update(self.design, pair, x, reward)


@compiled
class BlindAgent(NamedTuple):
    """UCBVI on empirical means, with Hoeffding's width √(log(2SAn/δ) / 2n) after n visits."""

    samples: Floats  # (pairs,)
    predicted: Floats  # (S, pairs)
    reward: Floats  # (2, pairs): the mean reward and the width
    hope: Floats  # (pairs,): their sum
    delta: float
    scratch: Plan

    def plan(self, x: Floats, noise: Floats, policy: Ints, claims: Floats) -> None:
        plan = Plan(claims[0], self.scratch.preference, self.scratch.values)
        backward_induction(BoundedModel(self, self.hope, 0.0, True), plan, policy, True)

    def upper(self, values: Floats, out: Floats) -> None:
        low, high = extremes(values)
        mean_plus(self.predicted, values, self.reward[1], high - low, out)

    def update(self, x: Floats, pair: int, reward: float, next_state: int) -> None:
        self.samples[pair] += 1
        n = self.samples[pair]
        for s in range(len(self.predicted)):
            self.predicted[s, pair] += ((s == next_state) - self.predicted[s, pair]) / n
        self.reward[0, pair] += (reward - self.reward[0, pair]) / n
        self.reward[1, pair] = self.width(n)
        self.hope[pair] = self.reward[0, pair] + self.reward[1, pair]

    def width(self, n: float) -> float:
        return math.sqrt(math.log(2 * len(self.samples) * n / self.delta) / (2 * n))


@compiled
class InformedAgent(NamedTuple):
    """Knows the hard family and its gap, and plays each cell's likeliest hidden action."""

    evidence: Floats  # (d, pairs): the log-likelihood ratio that this action is the hidden one
    log_ratio: Floats  # (S,): what each next state adds to it
    belief: Floats  # (pairs,) of scratch space

    def plan(self, x: Floats, noise: Floats, policy: Ints, claims: Floats) -> None:
        belief, n_states = self.belief, len(self.log_ratio)
        n_actions = len(belief) // n_states
        combine_rows(belief, x, self.evidence)
        for s in range(n_states):
            best = best_action(belief, belief, s * n_actions, n_actions)
            for h in range(len(policy)):
                policy[h, s] = best

    def update(self, x: Floats, pair: int, reward: float, next_state: int) -> None:
        for j in range(len(x)):
            self.evidence[j, pair] += x[j] * self.log_ratio[next_state]
