"""The second paper's assumptions, its regret decomposition and its ideal estimator."""

from dataclasses import replace

import numpy as np

from cmdp_core.adversarial.env import LinearMDP
from cmdp_core.adversarial.instances import coin_trap
from cmdp_core.adversarial.linexp3 import LinExp3
from cmdp_core.adversarial.policies import LinearPolicy
from cmdp_core.inputs import validation
from cmdp_core.runs.simulate import simulate
from cmdp_core.studies.checks.evidence import ROUNDING, Comparison, Curve, Evidence, Verdict
from cmdp_core.studies.checks.setup import Setup
from cmdp_lab.claims.registry import LINEXP3_PAPER, claim, takes


def exploring(policy: LinearPolicy, exploration: str, rate: float) -> LinearPolicy:
    """``policy`` with a coin tossed at each "step", or once an "episode"."""
    return policy._replace(**{f"{exploration}_coin": rate})  # type: ignore[arg-type]


def random_policy(env: LinearMDP, seed: int) -> LinearPolicy:
    return LinearPolicy(np.random.default_rng(seed).standard_normal(env.shape), learning_rate=3.0)


def layers(env: LinearMDP) -> Curve:
    return Curve("layer h", np.arange(1, env.horizon + 1))


@claim("assumption-1", LINEXP3_PAPER, "Assumption 1: every Q is linear")
@takes("dim horizon env seed", runs=20)
def realizable(s: Setup) -> Evidence:
    """Every policy's Q is φᵀθ, with ‖φ‖ ≤ 1 and ‖θ‖ ≤ R. We evaluate random policies state by
    state, with no use of linearity, and compare."""
    env, rng = s.linear_mdp(), np.random.default_rng(s.seed)
    (features, groups, _, shares), rewards = env.nodes, env.reward_weights()
    moves = features @ env.transition_weights  # (H, K, N, G), the next group's law
    misfit, norms = np.zeros((2, s.runs, env.horizon))
    for run in range(s.runs):
        table = rng.dirichlet(np.full(env.n_actions, 0.3), (env.horizon, len(features)))
        theta = env.evaluate(lambda h, _, table=table: table[h], rewards).q_weights
        values, norms[run] = np.zeros(len(features)), np.linalg.norm(theta, axis=2).max(axis=1)
        for h in reversed(range(env.horizon)):
            q = env.at_nodes(rewards)[h] + (moves[h] @ np.bincount(groups, shares * values)).T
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
@takes("dim horizon env")
def spanning(s: Setup) -> Evidence:
    """Under uniform play, E[φφᵀ] has a positive least eigenvalue in every layer."""
    return Evidence([_spanning(s.linear_mdp())])


@claim("single-start", LINEXP3_PAPER, "Section 2: a single first state", Verdict.MISPRINT)
@takes("dim horizon")
def single_start(s: Setup) -> Evidence:
    """Assumption 2 can hold with a single first state. But one state's covariance has rank 1, so
    it cannot for d > 1. The authors call this layering a convenience; we start at random."""
    env = s.linear_mdp(n_states=s.dim)
    single = replace(env, start=np.eye(env.dim)[0])
    return Evidence([_spanning(single)], corrected=[_spanning(env)])


@claim("lemma-1", LINEXP3_PAPER, "Lemma 1: regret is a sum over layers")
@takes("dim horizon env learner seed", episodes=2000)
def decomposition(s: Setup) -> Evidence:
    """Regret equals the sum over layers of Σ Q(x, π*(x)) − V(x), averaged over the states that
    the best policy π* visits. Here the rewards switch a quarter of the way in."""
    env = s.linear_mdp(adversary="switch")
    run = simulate(env, s.learner or LinExp3(), episodes=s.episodes, seed=s.seed, frames=40)
    counts = np.array([frame.episode for frame in run.frames[1:]])
    local = Curve("sum of local regrets", [frame.local_regret.sum() for frame in run.frames[1:]])
    regret, x = Curve("regret", run.regret[counts - 1]), Curve("episodes", counts)
    return Evidence([Comparison(x, local, "=", regret, tolerance=ROUNDING * s.episodes)])


@claim("lemma-2", LINEXP3_PAPER, "Lemma 2: estimates can stand for Q")
@takes("dim horizon exploration_rate env seed", exploration="step")
def estimated_regret(s: Setup) -> Evidence:
    """If the ideal estimator is unbiased, an episode's local regret is the mean of the same sum
    with estimates in place of Q. Both sides are exact, for a random policy."""
    env = s.linear_mdp()
    policy, rewards = random_policy(env, s.seed), env.reward_weights()
    played, best = exploring(policy, s.exploration, s.exploration_rate), env.best_policy(rewards)
    mixed = env.probabilities(exploring(policy, "step", s.exploration_rate))
    weights = env.occupancy(best) - env.occupancy(best).sum(axis=2, keepdims=True) * mixed
    q, estimate = env.evaluate(played, rewards).q, env.ideal_estimate_mean(played, rewards)
    estimated, local = ((weights * each).sum(axis=(1, 2)) for each in (env.at_nodes(estimate), q))
    found = Curve("from estimates", estimated)
    return Evidence(
        [Comparison(layers(env), found, "=", Curve("local regret", local))],
        unmet=["an unbiased estimator"] * bool(np.abs(env.at_nodes(estimate) - q).max() > 1e-7),
    )


@claim("unbiased", LINEXP3_PAPER, "Eq 2: the ideal estimator is unbiased", Verdict.MISPRINT)
@takes("env seed")
def unbiased(s: Setup) -> Evidence:
    """With the exact Σ⁻¹, the estimate's mean is θ. Under Algorithm 1's one coin an episode it is
    not: a rare action reveals that the rest of the episode is uniform. A coin at each step repairs
    this. Both means are exact, by default on the coin trap after its rewards change."""
    policy = LinearPolicy(np.array([[[1.0, 1], [0, 0]], [[0, 0], [1, 1]]]))  # action 0, then 1
    env, rates = coin_trap(), np.geomspace(0.001, 1, 25)
    if s.env is not None:
        env = s.linear_mdp()
        policy = random_policy(env, s.seed)
    rewards = env.probe_reward_weights

    def bias(coin: str) -> list[Comparison]:
        errors = [
            np.abs(env.ideal_estimate_mean(p, rewards) - env.evaluate(p, rewards).q_weights).max()
            for p in (exploring(policy, coin, rate) for rate in rates)
        ]
        found = Curve(f"largest bias, {coin} coin", np.round(errors, 10))
        return [Comparison(Curve("exploration γ", rates), found, "=", Curve("zero", 0), log="x")]

    return Evidence(bias("episode"), corrected=bias("step"))
