"""The episode loop, and the accounts that price its policies exactly."""

from typing import NamedTuple, Protocol

from numpy.random import Generator

from cmdp_core.adversarial.evaluation import LinearModel, blend
from cmdp_core.adversarial.policies import Policy, tabulate
from cmdp_core.adversarial.simulator import Paths, Simulator
from cmdp_core.compiling.jit import entry, kernel
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.numerics.linalg import dot


class Episode(NamedTuple):
    features: Floats  # (H, d)
    actions: Ints  # (H,)
    rewards: Floats  # (H,)
    returns: Floats  # (H + 1,), G_h
    table: Floats  # (H, N, K), the learner's own policy at the nodes
    reward_weights: Floats  # (H, K, d), for full-information learners only


class Agent(Protocol):
    """A learner's state during one run."""

    @property
    def policy(self) -> Policy: ...

    def update(self, episode: Episode, rng: Generator) -> None: ...


@kernel
def play(
    simulator: Simulator,
    agent: Agent,
    node_features: Floats,
    path: Paths,
    features: Floats,
    earned: Floats,
    reward_weights: Floats,
    tables: Floats,
    noise: Generator,
    rng: Generator,
) -> None:
    """Play episode t under ``tables[t]``, learn, and write the next policy to ``tables[t + 1]``.

    ``features``, (H, d), and ``earned``, (2, H + 1), are zeros to work in.
    """
    horizon, actions = len(features), path.actions[:, 0]
    rewards, returns = earned[0, :horizon], earned[1]
    for t in range(len(reward_weights)):
        simulator.sample(agent.policy, tables[t], path, noise)
        for h in range(horizon - 1, -1, -1):
            blend(features[h], 0.0, 1.0, path.features[path.rows[h, 0]])
            rewards[h] = dot(features[h], reward_weights[t, h, actions[h]])
            returns[h] = rewards[h] + returns[h + 1]
        seen = Episode(features, actions, rewards, returns, tables[t], reward_weights[t])
        agent.update(seen, rng)
        tabulate(agent.policy, node_features, tables[t + 1])


class Accounts(NamedTuple):
    """Sums over the episodes so far."""

    today: LinearModel  # holds the current episode's rewards
    hindsight: LinearModel  # holds the sum of all rewards
    uniform: Floats  # (H, N, K)
    best: Floats  # (H, N, K), the best fixed policy so far
    q_weights: Floats  # (H, K, d), Σ_t θ_t
    state_values: Floats  # (H + 1, N), Σ_t V_t


@entry
def price(
    accounts: Accounts,
    reward_weights: Floats,
    tables: Floats,
    episode_coin: float,
    values: Floats,
    best_totals: Floats,
) -> None:
    """Each episode's exact value, and the best total of a fixed policy up to that episode."""
    today, hindsight, uniform, best, q_weights, state_values = accounts
    for t in range(len(values)):
        blend(today.reward_weights, 0.0, 1.0, reward_weights[t])
        values[t] = 0.0
        for table, share in ((tables[t], 1 - episode_coin), (uniform, episode_coin)):
            if share > 0:
                values[t] += share * today.induct(table, False)
                blend(q_weights, 1.0, share, today.q_weights)
                blend(state_values, 1.0, share, today.plan.values)
        blend(hindsight.reward_weights, 1.0, 1.0, reward_weights[t])
        best_totals[t] = hindsight.induct(best, True)
