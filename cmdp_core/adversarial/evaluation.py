"""Exact values and covariances. The learner never sees these, except for the exact inverse."""

from typing import NamedTuple

from cmdp_core.adversarial.states import Nodes
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.jit import compiled, entry, kernel
from cmdp_core.numerics.linalg import add_scaled, dot
from cmdp_core.numerics.planning import Plan


@compiled
class LinearModel(NamedTuple):
    """A linear MDP with one reward function, in the form that ``backward_induction`` takes."""

    nodes: Nodes
    start: Floats  # (G,)
    transition_weights: Floats  # (H, K, d, G)
    reward_weights: Floats  # (H, K, d)
    q_weights: Floats  # (H, K, d), the θ of the latest induction
    by_group: Floats  # (G,), scratch

    def backup(self, h: int, plan: Plan) -> None:
        """Q_h(x, a) = φ(x)ᵀθ with θ = w[h, a] + W[h, a] v, and v_j the mean V_{h+1} of group j."""
        _, n_actions, dim = self.q_weights.shape
        self.average_groups(plan.values[h + 1])
        for a in range(n_actions):
            theta = self.q_weights[h, a]
            for i in range(dim):
                later = dot(self.transition_weights[h, a, i], self.by_group)
                theta[i] = self.reward_weights[h, a, i] + later
            for n in range(len(self.nodes.features)):
                plan.q[h, n * n_actions + a] = dot(self.nodes.features[n], theta)

    def average_groups(self, values: Floats) -> None:
        for j in range(len(self.by_group)):
            self.by_group[j] = 0.0
        for n in range(len(values)):
            self.by_group[self.nodes.groups[n]] += self.nodes.shares[n] * values[n]

    def episode_value(self, plan: Plan) -> float:
        """The mean of V_1 over the first state."""
        self.average_groups(plan.values[0])
        return dot(self.start, self.by_group)


@kernel
def occupy(model: LinearModel, table: Floats, occupancy: Floats, covariances: Floats) -> None:
    """From the first layer on: each node's probability, and Σ[h, a] = E[φφᵀ 1{A_h = a}]."""
    horizon, n_actions, dim, n_groups = model.transition_weights.shape
    features, groups, _, shares = model.nodes
    for n in range(len(features)):
        occupancy[0, n] = model.start[groups[n]] * shares[n]
    for h in range(horizon):
        for j in range(n_groups):
            model.by_group[j] = 0.0
        for a in range(n_actions):
            for i in range(dim):
                covariance_row, mean_feature = covariances[h, a, i], 0.0
                for k in range(dim):
                    covariance_row[k] = 0.0
                for n in range(len(features)):
                    weighted = occupancy[h, n] * table[h, n, a] * features[n, i]
                    mean_feature += weighted
                    add_scaled(covariance_row, weighted, features[n])
                add_scaled(model.by_group, mean_feature, model.transition_weights[h, a, i])
        for n in range(len(features)):
            occupancy[h + 1, n] = model.by_group[groups[n]] * shares[n]


@entry
def find_occupancy(
    model: LinearModel, table: Floats, occupancy: Floats, covariances: Floats
) -> None:
    """``occupy``, for callers in Python. ``occupancy`` has H + 1 rows."""
    occupy(model, table, occupancy, covariances)
