"""The second paper's assumptions, its regret decomposition and its ideal estimator."""

from dataclasses import replace
from typing import Any

import numpy as np

from cmdp_core.adversarial.environment import LinearMDP, checked_linear_mdp
from cmdp_core.adversarial.instances import coin_trap, invest
from cmdp_core.adversarial.linexp3 import LinExp3
from cmdp_core.adversarial.policies import LinearPolicy
from cmdp_core.runs import validation
from cmdp_core.runs.simulate import simulate
from cmdp_core.studies.checks.evidence import ROUNDING, Comparison, Curve, Evidence, Verdict
from cmdp_core.studies.checks.registry import LINEXP3_PAPER, claim


def instance(env: Any, dim: int, horizon: int, **options: Any) -> LinearMDP:
    """The user's own, or else invest."""
    return invest(dim=dim, horizon=horizon, **options) if env is None else checked_linear_mdp(env)


def exploring(policy: LinearPolicy, exploration: str, rate: float) -> LinearPolicy:
    """``policy`` with a coin tossed at each "step", or once an "episode"."""
    coin = validation.choice("exploration", exploration, ("step", "episode"))
    rate = validation.number("exploration_rate", rate, 1e-6, 1)
    return policy._replace(**{f"{coin}_coin": rate})  # type: ignore[arg-type]


def random_policy(env: LinearMDP, seed: int) -> LinearPolicy:
    return LinearPolicy(np.random.default_rng(seed).standard_normal(env.shape), learning_rate=3.0)


def layers(env: LinearMDP) -> Curve:
    return Curve("layer h", np.arange(1, env.horizon + 1))


@claim("assumption-1", LINEXP3_PAPER, "Assumption 1: every Q is linear")
def realizable(
    dim: int = 2, horizon: int = 3, runs: int = 20, env: Any = None, seed: int = 0
) -> Evidence:
    """Every policy's Q is φᵀθ, with ‖φ‖ ≤ 1 and ‖θ‖ ≤ R. We evaluate random policies state by
    state, with no use of linearity, and compare."""
    env, rng = instance(env, dim, horizon), np.random.default_rng(seed)
    (features, groups, _, shares), rewards = env.nodes, env.reward_weights()
    moves = (features @ env.transition_weights)[..., groups] * shares  # (H, K, N, N)
    misfit, norms = np.zeros((2, runs, env.horizon))
    for run in range(runs):
        table = rng.dirichlet(np.full(env.n_actions, 0.3), (env.horizon, len(features)))
        theta = env.evaluate(lambda h, _, table=table: table[h], rewards).q_weights
        values, norms[run] = np.zeros(len(features)), np.linalg.norm(theta, axis=2).max(axis=1)
        for h in reversed(range(env.horizon)):
            q = env.at_nodes(rewards)[h] + (moves[h] @ values).T
            values, misfit[run, h] = (table[h] * q).sum(1), np.abs(q - features @ theta[h].T).max()
    x, longest = layers(env), np.linalg.norm(features, axis=1).max()
    return Evidence(
        [
            Comparison(x, Curve("largest |Q − φᵀθ|", misfit.max(0)), "=", Curve("zero", 0.0)),
            Comparison(x, Curve("largest ‖θ‖", norms.max(0)), "≤", Curve("R", env.weight_bound)),
        ],
        unmet=["‖φ‖ ≤ 1"] * bool(longest > 1 + validation.TOLERANCE),
    )


def _spanning(env: LinearMDP) -> Comparison:
    least = np.linalg.eigvalsh(env.covariances().sum(axis=1))[:, 0].round(12)
    return Comparison(layers(env), Curve("least eigenvalue", least), "≥", Curve("10⁻⁶", 1e-6))


@claim("assumption-2", LINEXP3_PAPER, "Assumption 2: λ is positive")
def spanning(dim: int = 2, horizon: int = 3, env: Any = None) -> Evidence:
    """Under uniform play, E[φφᵀ] has a positive least eigenvalue in every layer."""
    return Evidence([_spanning(instance(env, dim, horizon))])


@claim("single-start", LINEXP3_PAPER, "Section 2: a single first state", Verdict.MISPRINT)
def single_start(dim: int = 2, horizon: int = 3) -> Evidence:
    """Assumption 2 can hold with a single first state. But one state's covariance has rank 1, so
    it cannot for d > 1. The authors call this layering a convenience; we start at random."""
    env = invest(dim=dim, horizon=horizon, n_states=dim)
    single = replace(env, start=np.eye(env.dim)[0])
    return Evidence([_spanning(single)], corrected=[_spanning(env)])


@claim("lemma-1", LINEXP3_PAPER, "Lemma 1: regret is a sum over layers")
def decomposition(
    dim: int = 2,
    horizon: int = 3,
    episodes: int = 2000,
    env: Any = None,
    learner: Any = None,
    seed: int = 0,
) -> Evidence:
    """Regret equals the sum over layers of Σ Q(x, π*(x)) − V(x), averaged over the states that
    the best policy π* visits. Here the rewards switch a quarter of the way in."""
    env = instance(env, dim, horizon, adversary="switch")
    run = simulate(env, learner or LinExp3(), episodes=episodes, seed=seed, frames=40)
    counts = np.array([frame.episode for frame in run.frames[1:]])
    local = Curve("sum of local regrets", [frame.local_regret.sum() for frame in run.frames[1:]])
    regret, x = Curve("regret", run.regret[counts - 1]), Curve("episodes", counts)
    return Evidence([Comparison(x, local, "=", regret, tolerance=ROUNDING * episodes)])


@claim("lemma-2", LINEXP3_PAPER, "Lemma 2: estimates can stand for Q")
def estimated_regret(
    dim: int = 2,
    horizon: int = 3,
    exploration: str = "step",
    exploration_rate: float = 0.2,
    env: Any = None,
    seed: int = 0,
) -> Evidence:
    """If the ideal estimator is unbiased, an episode's local regret is the mean of the same sum
    with estimates in place of Q. Both sides are exact, for a random policy."""
    env = instance(env, dim, horizon)
    policy, rewards = random_policy(env, seed), env.reward_weights()
    played, best = exploring(policy, exploration, exploration_rate), env.best_policy(rewards)
    mixed = env.probabilities(exploring(policy, "step", exploration_rate))
    weights = env.occupancy(best) - env.occupancy(best).sum(axis=2, keepdims=True) * mixed
    q, estimate = env.evaluate(played, rewards).q, env.ideal_estimate_mean(played, rewards)
    found, local = ((weights * each).sum(axis=(1, 2)) for each in (env.at_nodes(estimate), q))
    return Evidence(
        [
            Comparison(
                layers(env), Curve("from estimates", found), "=", Curve("local regret", local)
            )
        ],
        unmet=["an unbiased estimator"] * bool(np.abs(env.at_nodes(estimate) - q).max() > 1e-7),
    )


@claim("unbiased", LINEXP3_PAPER, "Eq 2: the ideal estimator is unbiased", Verdict.MISPRINT)
def unbiased(env: Any = None, seed: int = 0) -> Evidence:
    """With the exact Σ⁻¹, the estimate's mean is θ. Under Algorithm 1's one coin an episode it is
    not: a rare action reveals that the rest of the episode is uniform. A coin at each step repairs
    this. Both means are exact, by default on the coin trap after its rewards change."""
    policy = LinearPolicy(np.array([[[1.0, 1], [0, 0]], [[0, 0], [1, 1]]]))  # action 0, then 1
    if env is not None:
        policy = random_policy(instance(env, 0, 0), seed)
    env, rates = env or coin_trap(), np.geomspace(0.001, 1, 25)
    rewards = env.reward_weights(4, episodes=5) if env.name == "coin trap" else env.reward_weights()

    def bias(coin: str) -> list[Comparison]:
        errors = [
            np.abs(env.ideal_estimate_mean(p, rewards) - env.evaluate(p, rewards).q_weights).max()
            for p in (exploring(policy, coin, rate) for rate in rates)
        ]
        found = Curve(f"largest bias, {coin} coin", np.round(errors, 10))
        return [Comparison(Curve("exploration γ", rates), found, "=", Curve("zero", 0), log="x")]

    return Evidence(bias("episode"), corrected=bias("step"))
