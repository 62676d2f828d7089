"""Instances, their exact values and their simulators, against plain tabular computations."""

import copy
import itertools
import math
import pickle
from dataclasses import replace

import numpy as np
import pytest
from adversarial.plain import dense, plain_occupancy, plain_q
from scipy import stats

import cmdp_core as cc
from cmdp_core.adversarial.states import gauss_rule

FINITE = [
    cc.invest(),
    cc.invest(dim=1, horizon=2),
    cc.invest(dim=8, horizon=10, blur=0.75),
    cc.invest(dim=3, n_actions=3, n_states=200, adversary="alternate"),
    cc.ring(),
    cc.ring(dim=6, n_actions=3, n_states=33, adversary="alternate"),
    cc.ring(dim=3, n_states=150, adversary="drift"),
    cc.coin_trap(),
]


def random_policy(env, seed=0, **coins):
    return cc.LinearPolicy(np.random.default_rng(seed).normal(size=env.shape), 1.5, **coins)


@pytest.mark.parametrize("env", FINITE, ids=repr)
def test_an_instance_is_a_valid_mdp(env):
    _, moves = dense(env)
    rewards = env.at_nodes(env.reward_weights(range(8), episodes=8))
    assert env.exact
    assert moves.min() >= 0
    assert np.allclose(moves.sum(axis=3), 1, atol=1e-12)
    assert -1e-12 <= rewards.min() <= rewards.max() <= 1 + 1e-12
    assert np.linalg.norm(env.nodes.features, axis=1).max() <= 1 + 1e-12
    assert 0 < env.min_eigenvalue <= 1 / env.dim + 1e-12


@pytest.mark.parametrize("env", FINITE, ids=repr)
def test_q_is_linear_in_the_features_for_any_policy(env):
    rng, weights = np.random.default_rng(0), env.reward_weights(3, episodes=4)
    for _ in range(3):
        table = rng.dirichlet(np.ones(env.n_actions), (env.horizon, int(env.n_states)))
        q = plain_q(env, env.at_nodes(weights), table)
        values = env.evaluate(lambda h, features, table=table: table[h], weights)
        assert np.abs(env.at_nodes(values.q_weights) - q).max() < 1e-12
        assert values.value == pytest.approx(dense(env)[0] @ (q * table)[0].sum(axis=1))
        assert np.linalg.norm(values.q_weights, axis=2).max() <= env.weight_bound


@pytest.mark.parametrize("env", FINITE, ids=repr)
def test_covariances_match_a_forward_pass(env):
    policy, features = random_policy(env, episode_coin=0.3), env.nodes.features
    own, uniform = (plain_occupancy(env, env.probabilities(p)) for p in (policy, None))
    occupancy = 0.7 * own + 0.3 * uniform
    assert np.allclose(env.occupancy(policy), occupancy, atol=1e-14)
    expected = np.einsum("hsa,si,sj->haij", occupancy, features, features)
    assert np.allclose(env.covariances(policy), expected, atol=1e-14)


@pytest.mark.parametrize("coins", [{"step_coin": 0.2}, {"episode_coin": 0.4}], ids=str)
@pytest.mark.parametrize("env", [FINITE[0], FINITE[3], FINITE[5], FINITE[6]], ids=repr)
def test_simulated_paths_follow_the_exact_law(env, coins):
    policy, n = random_policy(env, **coins), 100_000
    paths, occupancy = env.sample_paths(policy, n_paths=n), env.occupancy(policy)
    probe = np.random.default_rng(0).normal(size=env.dim)
    names = env.nodes.features @ probe
    order = np.argsort(names)
    states = order[np.searchsorted(names[order], paths.features @ probe - 1e-12)]
    for h in range(env.horizon):
        pairs = states[:, h] * env.n_actions + paths.actions[:, h]
        counts = np.bincount(pairs, minlength=occupancy[h].size)
        assert stats.chisquare(counts, n * occupancy[h].ravel()).pvalue > 1e-4


def test_paths_that_share_a_random_number_are_independent():
    paths = cc.invest(blur=0).sample_paths(n_paths=100_001)
    pairs = 2 * paths.features[:-1, 0].argmax(axis=1) + paths.actions[:-1, 0]
    first, second = pairs.reshape(2, -1)
    assert stats.chisquare(np.bincount(8 * first + second, minlength=64)).pvalue > 1e-4


@pytest.mark.parametrize("n_states", [2, 200])
def test_an_episode_coin_holds_for_the_whole_path(n_states):
    env = cc.invest(dim=2, n_states=n_states)
    always_first = cc.LinearPolicy(np.zeros(env.shape), episode_coin=0.5)
    actions = env.sample_paths(always_first, n_paths=20_000).actions
    assert np.mean(actions.sum(axis=1) == 0) == pytest.approx(0.5 + 0.5 / 8, abs=0.015)


@pytest.mark.parametrize("n_states", [100_000, math.inf])
def test_quadrature_agrees_with_the_simulator(n_states):
    env = cc.invest(n_states=n_states, blur=0.75)
    policy = random_policy(env)
    features = env.sample_paths(policy, n_paths=100_000).for_action(2, 1)
    assert not env.exact
    assert np.allclose(features.T @ features / 100_000, env.covariances(policy)[2, 1], atol=0.003)


@pytest.mark.parametrize(
    "env",
    [
        cc.ring(n_states=515),
        cc.ring(n_states=4095),
        replace(cc.ring(n_states=10_000), max_exact_states=10_000),
    ],
    ids=repr,
)
def test_a_greedy_policy_is_evaluated_over_all_states(env):
    """Its action jumps within a group, where no quadrature rule is accurate."""
    n, policy, weights = (
        int(env.n_states),
        cc.LinearPolicy(env.reward_weights()),
        env.reward_weights(),
    )
    x = 2 * np.pi * (np.arange(n) + 0.5) / n
    waves = [wave(k * x) * 2**0.5 for k in (1, 2) for wave in (np.cos, np.sin)]
    features, values = np.column_stack([np.ones(n), *waves]) / 5**0.5, np.zeros(n)
    for h in reversed(range(env.horizon)):
        rewards = features @ weights[h].T
        later = features @ env.transition_weights[h] @ values.reshape(5, -1).mean(axis=1)
        values = (rewards + later.T)[np.arange(n), rewards.argmax(axis=1)]
    assert env.exact
    assert env.evaluate(policy, weights).value == pytest.approx(values.mean(), abs=1e-12)


def test_the_gauss_rule_is_exact_for_polynomials():
    midpoints = (np.arange(50) + 0.5) / 50
    for size, mean in [(50, lambda k: np.mean(midpoints**k)), (math.inf, lambda k: 1 / (k + 1))]:
        positions, shares = gauss_rule(size, 6)
        assert [shares @ positions**k for k in range(12)] == pytest.approx(
            [mean(k) for k in range(12)], abs=1e-14
        )


def test_an_instance_knows_its_example_rewards_under_any_name():
    trap, switch = replace(cc.coin_trap(), name="mine"), cc.invest(adversary="switch")
    assert np.array_equal(trap.probe_reward_weights, trap.reward_weights(9, episodes=10))
    assert np.array_equal(switch.probe_reward_weights, switch.reward_weights())


def test_investing_beats_myopia():
    env = cc.invest(dim=2, blur=0)
    weights = env.reward_weights()
    policies = env.best_policy(weights), None, cc.LinearPolicy(weights)
    values = [env.evaluate(policy, weights).value for policy in policies]
    assert values == pytest.approx([1.91, 1.5, 1.39])


def test_the_ring_is_perfectly_conditioned():
    env = cc.ring(dim=6)
    assert env.dim == 7
    assert env.min_eigenvalue == pytest.approx(1 / 7)


@pytest.mark.parametrize(
    ("adversary", "shares"),
    [
        ("stationary", [0] * 8),
        (" Switch", [0, 0, 1, 1, 1, 1, 1, 1]),
        ("drift", np.arange(8) / 8),
        ("alternate", [0.25, 1, 0, 1, 0, 1, 0, 1]),
    ],
)
def test_adversaries_follow_their_schedules(adversary, shares):
    env, first = cc.invest(adversary=adversary), cc.invest().reward_weights()
    second = 1 - first
    if adversary == "alternate":
        second[:-1] = first[:-1]
    expected = np.array([(1 - c) * first + c * second for c in shares])
    assert np.allclose(env.reward_weights(range(8), episodes=8), expected)
    assert np.allclose(env.total_reward_weights(8), expected.sum(axis=0))


def test_the_ideal_estimator_is_biased_by_the_episode_coin_alone():
    env = cc.coin_trap()
    weights, stuck = env.reward_weights(9, episodes=10), np.zeros(env.shape)
    stuck[0, 0] = stuck[1, 1] = 1.0  # action 0 first, and then action 1
    step = cc.LinearPolicy(stuck, step_coin=0.01)
    assert np.allclose(
        env.ideal_estimate_mean(step, weights), env.evaluate(step, weights).q_weights
    )
    episode = cc.LinearPolicy(stuck, episode_coin=0.01)
    assert env.evaluate(episode, weights).q_weights[0, 1] == pytest.approx([0.995, 0.995])
    assert env.ideal_estimate_mean(episode, weights)[0, 1] == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize("coin", ["step_coin", "episode_coin"])
def test_the_ideal_estimators_mean_matches_monte_carlo(coin):
    env = cc.invest(n_actions=3)
    policy = random_policy(env, **{coin: 0.4})._replace(learning_rate=4.0)
    weights, paths = env.reward_weights(), env.sample_paths(policy, n_paths=200_000)
    returns = (paths.features * weights[np.arange(3), paths.actions]).sum(axis=(1, 2))
    inverse = np.linalg.inv(env.covariances(policy)[0, 2])
    estimates = paths.for_action(0, 2) @ inverse * returns[:, None]
    error = estimates.mean(axis=0) - env.ideal_estimate_mean(policy, weights)[0, 2]
    assert np.all(np.abs(error) < 4 * stats.sem(estimates))


def test_the_likelihood_ratio_matches_a_search_over_all_policies():
    env = cc.invest(dim=2, n_states=2, blur=0.5, seed=3)
    tables = (np.eye(2)[np.reshape(p, (3, 2))] for p in itertools.product([0, 1], repeat=6))
    least = np.min([plain_occupancy(env, table).sum(axis=2) for table in tables], axis=0)
    best = env.occupancy(env.best_policy(env.reward_weights())).sum(axis=2)
    assert cc.likelihood_ratio(env) == pytest.approx((best / least).max())
    assert cc.likelihood_ratio(cc.invest(dim=2, blur=0)) == pytest.approx(9.0)
    assert cc.likelihood_ratio(cc.coin_trap(), episodes=100) == math.inf


@pytest.mark.parametrize("env", [cc.ring(n_states=math.inf), cc.invest()], ids=repr)
def test_an_environment_pickles(env):
    before = env.sample_paths(n_paths=5)
    assert np.array_equal(pickle.loads(pickle.dumps(env)).sample_paths(n_paths=5)[0], before[0])


@pytest.mark.parametrize("clone", [lambda env: env, copy.deepcopy], ids=["built", "copied"])
def test_what_compiled_code_trusts_cannot_be_edited(clone):
    env = clone(cc.invest())
    trusted = env.start, env.group_sizes, env.transition_weights
    for array in (*trusted, *env.nodes, *env.feature_map, *env.simulator):
        with pytest.raises(ValueError, match="read-only"):
            array.flat[0] = 10**6


RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: cc.invest(dim=0), "dim"),
        (lambda: cc.invest(n_states=3), "n_states"),
        (lambda: cc.invest(blur=float("nan")), "blur"),
        (lambda: cc.invest(n_actions=1), "n_actions"),
        (lambda: cc.invest(adversary="adaptive"), "adversary"),
        (lambda: cc.ring(dim=2), "dim"),
        (lambda: cc.invest().covariances("uniform"), "policy"),
        (lambda: cc.invest().covariances(cc.LinearPolicy(np.zeros(3))), "policy.weights"),
        (lambda: cc.invest().reward_weights(5, episodes=5), "t must"),
        (lambda: cc.invest().sample_paths(n_paths=10**12), "n_paths"),
        (lambda: cc.invest().batches(None, 10, RNG, layers=5000), "layers"),
        (lambda: cc.invest().batches(None, 10, RNG, layers=0), "layers"),
        (lambda: cc.invest().batches(None, -1, RNG), "n_paths"),
        (lambda: cc.invest().batches(None, 10, 0), "rng"),
        (lambda: cc.invest().reward_weights(range(10**12), episodes=10**12), "The rewards of"),
        (lambda: replace(cc.invest(), group_sizes=[5, 5]), "start"),
        (lambda: replace(cc.invest(), group_sizes=[5, 5, 5, 0]), "group_sizes"),
        (lambda: replace(cc.invest(), feature_map=cc.invest(dim=8).feature_map), "feature_map"),
        (lambda: replace(cc.invest(), feature_map=cc.ring().feature_map), "feature_map"),
        (lambda: replace(cc.invest(), transition_weights=np.ones((3, 2, 4, 4))), "distribution"),
        (lambda: replace(cc.invest(), max_exact_states=5), "max_exact_states"),
        (lambda: replace(cc.invest(n_states=10**12), max_exact_states=10**12), "max_exact_states"),
    ],
)
def test_bad_input_is_named(build, cause):
    with pytest.raises(ValueError, match=cause):
        build()
