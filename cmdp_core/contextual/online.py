"""Online learners of W under the loss of eq 4, each with a bound B_t on its regret."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from cmdp_core.contextual.design import Design, new_design
from cmdp_core.contextual.links import LinkKernel, predict
from cmdp_core.contextual.problem import Family, for_each_pair
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.jit import compiled


@compiled
class Descent(NamedTuple):
    """Moves the (m, d, pairs) weights of a learner by projected steps."""

    link: LinkKernel
    error: Floats  # (S,): g = p̂ − y for the latest sample

    def step(
        self,
        all_weights: Floats,
        pair: int,
        x: Floats,
        next_state: int,
        size: float,
        metric: Design,
        index: int,
    ) -> float:
        """Eq 6: W ← the Z-norm projection of W − size · g xᵀZ⁻¹. Returns ‖g‖².

        Z is matrix ``index`` of ``metric``, whose gain holds Z⁻¹x.
        """
        predict(self.link, all_weights, pair, x, self.error)
        self.error[next_state] -= 1.0
        weights, squared = all_weights[:, :, pair], 0.0
        for i in range(len(weights)):
            squared += self.error[i] ** 2
            for j in range(len(x)):
                weights[i, j] -= size * self.error[i] * metric.gain[j]
        self.link.project(weights, metric.matrix[:, :, index], metric.inverse[:, :, index])
        return squared


def new_descent(family: Family) -> Descent:
    return Descent(family.link_kernel, np.zeros(family.n_states))


class OnlineLearner(Protocol):
    """What the conversion of Theorem 5.1 takes as its plug-in."""

    @property
    def weights(self) -> Floats: ...

    def update(self, pair: int, x: Floats, next_state: int) -> float:
        """Learn from one sample, and return B_t."""


@compiled
class NewtonLearner(NamedTuple):
    """Eq 6, moving only the columns in a support. B_t = λD²/(2η) + (η/2) Σ ‖g‖² ‖x‖²_{Z⁻¹}."""

    descent: Descent
    weights: Floats  # (m, d, pairs)
    design: Design
    step_size: float
    support: Floats  # (d,): 1 for a column that may differ from W₁, else 0
    masked: Floats  # (d,)
    regret_bound: Floats  # (pairs,)

    def update(self, pair: int, x: Floats, next_state: int) -> float:
        for j in range(len(x)):
            self.masked[j] = self.support[j] * x[j]
        self.design.add(pair, self.masked)
        squared = self.descent.step(
            self.weights, pair, x, next_state, self.step_size, self.design, pair
        )
        self.regret_bound[pair] += self.step_size / 2 * squared * self.design.leverage(x)
        return self.regret_bound[pair]


def newton_learner(
    family: Family, n_pairs: int, regularizer: float, support: Floats
) -> NewtonLearner:
    step_size = 2 / family.alpha
    return NewtonLearner(
        new_descent(family),
        for_each_pair(family.initial_weights, n_pairs),
        new_design(family.dim, n_pairs, regularizer),
        step_size,
        support,
        np.zeros(family.dim),
        np.full(n_pairs, regularizer * family.distance_squared / (2 * step_size)),
    )


@compiled
class GradientLearner(NamedTuple):
    """Projected gradient descent with η_t = diameter / (2R√t).

    B_t = diameter²/(2η_t) + ½ Σ η_i ‖g_i‖² ‖x_i‖², which grows like √t.
    """

    descent: Descent
    weights: Floats  # (m, d, pairs)
    identity: Design  # Z = I makes the Newton step a gradient step
    diameter: float
    context_bound: float
    samples: Floats  # (pairs,)
    paid: Floats  # (pairs,): the sum in B_t

    def update(self, pair: int, x: Floats, next_state: int) -> float:
        self.samples[pair] += 1
        size = self.diameter / (2 * self.context_bound * math.sqrt(self.samples[pair]))
        for j in range(len(x)):
            self.identity.gain[j] = x[j]
        squared = self.descent.step(self.weights, pair, x, next_state, size, self.identity, 0)
        self.paid[pair] += size / 2 * squared * self.identity.leverage(x)
        return self.diameter**2 / (2 * size) + self.paid[pair]


def gradient_learner(family: Family, n_pairs: int) -> GradientLearner:
    of_balls = 2 * family.norm_bound * math.sqrt(family.n_rows)
    return GradientLearner(
        new_descent(family),
        for_each_pair(family.initial_weights, n_pairs),
        new_design(family.dim, 1, 1.0),
        math.sqrt(2 * family.dim) if family.link == "linear" else of_balls,
        family.context_bound,
        np.zeros(n_pairs),
        np.zeros(n_pairs),
    )
