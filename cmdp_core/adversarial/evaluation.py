"""Policy evaluation: exact values, covariances and regret."""

from typing import NamedTuple

from cmdp_core.adversarial.states import Nodes
from cmdp_core.compiling.jit import compiled, entry, kernel
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.linalg import add_scaled, combine_rows, dot, fill
from cmdp_core.numerics.planning import Plan, backward_induction


@compiled
class LinearModel(NamedTuple):
    """A linear MDP with one reward function, in the form that ``backward_induction`` takes."""

    nodes: Nodes
    columns: Floats  # (d, N), their features, laid out so that loops run over the nodes
    start: Floats  # (G,)
    transition_weights: Floats  # (H, K, d, G)
    reward_weights: Floats  # (H, K, d)
    q_weights: Floats  # (H, K, d), the θ of the latest induction
    plan: Plan  # its Q and V
    by_group: Floats  # (G,), scratch
    by_node: Floats  # (N,), scratch

    def backup(self, h: int, plan: Plan) -> None:
        """Q_h(x, a) = φ(x)ᵀθ with θ = w[h, a] + W[h, a] v, and v_j the mean V_{h+1} of group j."""
        _, n_actions, dim = self.q_weights.shape
        self.average_groups(plan.values[h + 1])
        for a in range(n_actions):
            theta = self.q_weights[h, a]
            for i in range(dim):
                later = dot(self.transition_weights[h, a, i], self.by_group)
                theta[i] = self.reward_weights[h, a, i] + later
            combine_rows(self.by_node, theta, self.columns)
            for n in range(len(self.by_node)):
                plan.q[h, n * n_actions + a] = self.by_node[n]

    def average_groups(self, values: Floats) -> None:
        fill(self.by_group, 0.0)
        for n in range(len(values)):
            self.by_group[self.nodes.groups[n]] += self.nodes.shares[n] * values[n]

    def solve(self, table: Floats, improve: bool) -> float:
        """An episode's value under ``table``, which ``improve`` turns into the best policy."""
        backward_induction(self, self.plan, table, improve)
        self.average_groups(self.plan.values[0])
        return dot(self.start, self.by_group)


@entry
def solve(model: LinearModel, table: Floats, improve: bool) -> float:
    return model.solve(table, improve)


@entry
def forward_pass(model: LinearModel, table: Floats, occupancy: Floats, covariances: Floats) -> None:
    """From the first layer on: each node's probability, and Σ[h, a] = E[φφᵀ 1{A_h = a}]."""
    horizon, n_actions, dim = model.q_weights.shape
    features, groups, _, shares = model.nodes
    copy(model.by_group, model.start)
    for h in range(horizon):
        for n in range(len(features)):
            occupancy[h, n] = model.by_group[groups[n]] * shares[n]
        fill(model.by_group, 0.0)
        for a in range(n_actions):
            for i in range(dim):
                fill(covariances[h, a, i], 0.0)
                mean_feature = 0.0
                for n in range(len(features)):
                    weighted = occupancy[h, n] * table[h, n, a] * features[n, i]
                    mean_feature += weighted
                    add_scaled(covariances[h, a, i], weighted, features[n])
                add_scaled(model.by_group, mean_feature, model.transition_weights[h, a, i])


class Totals(NamedTuple):
    """Sums over the episodes so far, from which regret follows."""

    current: LinearModel  # holds the latest episode's rewards
    hindsight: LinearModel  # holds the sum of all rewards
    uniform: Floats  # (H, N, K), the uniform policy
    best: Floats  # (H, N, K), the best fixed policy in hindsight
    q_weights: Floats  # (H, K, d), Σ_t θ_t
    state_values: Floats  # (H + 1, N), Σ_t V_t


@entry
def evaluate_batch(
    totals: Totals,
    reward_weights: Floats,
    tables: Floats,
    episode_coin: float,
    values: Floats,
    best_totals: Floats,
) -> None:
    """Each episode's exact value, and the best total of a fixed policy up to that episode."""
    current, hindsight = totals.current, totals.hindsight
    for t in range(len(values)):
        copy(current.reward_weights, reward_weights[t])
        values[t] = 0.0
        for table, share in ((tables[t], 1 - episode_coin), (totals.uniform, episode_coin)):
            if share > 0:
                values[t] += share * current.solve(table, False)
                blend(totals.q_weights, 1.0, share, current.q_weights)
                blend(totals.state_values, 1.0, share, current.plan.values)
        blend(hindsight.reward_weights, 1.0, 1.0, reward_weights[t])
        best_totals[t] = hindsight.solve(totals.best, True)


@kernel
def copy(out: Floats, source: Floats) -> None:
    """``out[:] = source``, which compiled would make a temporary array."""
    for i in range(out.size):
        out.flat[i] = source.flat[i]


@kernel
def blend(total: Floats, keep: float, share: float, addend: Floats) -> None:
    """total ← keep · total + share · addend."""
    for i in range(total.size):
        total.flat[i] = keep * total.flat[i] + share * addend.flat[i]
