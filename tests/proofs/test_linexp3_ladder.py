"""LinExp3's ladder against a plain walk through the proof, and on many runs."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from adversarial.plain import plain_occupancy, plain_q
from scipy.special import softmax

import cmdp_core as cc
from cmdp_core.adversarial.states import AffineFeatures
from cmdp_core.runs.learners import Standing
from cmdp_core.studies.proofs import linexp3_record
from cmdp_core.studies.proofs.ladder import Holds, crossings
from cmdp_core.studies.proofs.linexp3 import beats_trivial_from
from cmdp_core.studies.proofs.theorem_b import norm_bound, psi, trace_bound

PROVABLE = cc.LinExp3(tuning="provable")
BY_HAND = cc.LinExp3(learning_rate=0.05, exploration_rate=0.2, n_paths=30)


def random_tables(seed, n_states=3, horizon=2):
    """Dense features of unequal lengths, and new random rewards in each of 300 episodes."""
    rng = np.random.default_rng(seed)
    features = rng.dirichlet([0.5, 0.5], n_states)
    moves = np.einsum("si,iat->sat", features, rng.dirichlet(np.ones(n_states), (2, 2)))
    rewards = features @ rng.random((300, horizon, 2, 2)) ** rng.uniform(0.2, 5, (2, 2))
    return cc.linear_mdp(features, moves, rewards, horizon=horizon)


def every_policy(env):
    """All deterministic tables."""
    shape = env.horizon, len(env.nodes.groups)
    for actions in itertools.product(range(env.n_actions), repeat=math.prod(shape)):
        yield np.eye(env.n_actions)[np.reshape(actions, shape)]


def plain_ladder(env, learner, episodes, seed, upto):
    """Rungs 0 to 5 after ``upto`` episodes, from the run's frames, one episode at a time."""
    run = cc.simulate(env, learner, episodes=episodes, seed=seed, frames=episodes + 1)
    (H, K, d), phi, (eta, gamma, M, beta, b, _) = env.shape, env.nodes.features, run.parameters
    rewards = env.at_nodes(env.reward_weights(range(upto), episodes=episodes))
    best = np.eye(K)[plain_q(env, rewards.sum(axis=0)).argmax(axis=2)]
    visits = plain_occupancy(env, best).sum(axis=2)
    n = np.arange(H, 0, -1)
    B = max(b, 1 - b) * n
    z = eta * beta * (M + 1) * B
    factor = (np.exp(z) - 1 - z) / z**2
    regret = exploration = bias = noise = logs = squares = bias_bound = 0.0
    for t in range(upto):
        before, after = (env.at_nodes(run.frames[i].policy.weights) for i in (t, t + 1))
        p, q_hat = softmax(eta * before, axis=2), after - before
        pi = (1 - gamma) * p + gamma / K
        occupancy, q = plain_occupancy(env, pi), plain_q(env, rewards[t], pi) - b * n[:, None, None]
        regret += np.sum((plain_occupancy(env, best) - occupancy) * rewards[t])
        for h in range(H):
            sigmas = [phi.T @ np.diag(occupancy[h, :, a]) @ phi for a in range(K)]
            q_bar = np.zeros_like(q[h])
            for a, sigma in enumerate(sigmas):
                inverse = cc.mgr_mean(sigma, step_size=beta, n_paths=M)
                q_bar[:, a] = phi @ inverse @ phi.T @ (occupancy[h, :, a] * q[h, :, a])
            least = min(np.linalg.eigvalsh(sigma)[0] for sigma in sigmas)
            bias_bound += 2 * B[h] * (1 - beta * least) ** (M + 1) / math.sqrt(env.min_eigenvalue)
            for x, mu in enumerate(visits[h]):
                star, soft, y = best[h, x], p[h, x], q_hat[h, x]
                exploration += mu * gamma * (star - 1 / K) @ q[h, x]
                bias += mu * (1 - gamma) * (star - soft) @ (q[h, x] - q_bar[x])
                noise += mu * (1 - gamma) * (star - soft) @ (q_bar[x] - y)
                logs += mu * (1 - gamma) * (math.log(soft @ np.exp(eta * y)) / eta - soft @ y)
                squares += mu * eta * factor[h] * pi[h, x] @ y**2
    rarest = np.min([plain_occupancy(env, table).sum(axis=2) for table in every_policy(env)], 0)
    nu = gamma / K * min(np.linalg.eigvalsh(phi.T @ np.diag(row) @ phi)[0] for row in rarest)
    c = min(1 / nu, beta * (M + 1), (visits / rarest).max() * d * K)
    variance, learning = 2 * eta * factor @ B**2 * c * upto / (2 - beta), H * math.log(K) / eta
    kept = exploration + bias + (1 - gamma) * learning
    fixed = gamma * (1 - 1 / K) * n.sum() * upto + learning + variance
    worst_bias = 2 * B.sum() * upto * (1 - beta * nu) ** (M + 1) / math.sqrt(env.min_eigenvalue)
    lower = [regret, kept + noise + logs, kept + noise + squares, kept + variance]
    return [*lower, fixed + bias_bound, fixed + worst_bias]


@pytest.mark.parametrize(
    ("env", "learner"),
    [
        (cc.invest(dim=2, n_states=4, horizon=2, adversary="switch"), PROVABLE),
        (random_tables(0), BY_HAND),
        (random_tables(1), replace(BY_HAND, baseline=0.1, step_size=1, n_paths=3)),
        (random_tables(2), replace(BY_HAND, baseline=1, exploration_rate=0.9, n_paths=400)),
    ],
)
def test_the_rungs_are_those_of_a_plain_walk(monkeypatch, env, learner):
    monkeypatch.setattr(linexp3_record, "BATCH_FLOATS", 200)  # so that sums cross many batches
    table = cc.proof_ladder(env, learner, episodes=120, seed=3)
    for upto in 1, 40, 120:
        assert list(table.loc[upto]) == pytest.approx(plain_ladder(env, learner, 120, 3, upto))


@pytest.mark.parametrize("learner", [PROVABLE, cc.LinExp3()], ids=["provable", "practical"])
def test_it_is_the_run_that_simulate_gives(learner):
    env = cc.ring(adversary="drift")
    table = cc.proof_ladder(env, learner, episodes=300, seed=5)
    assert np.array_equal(table["regret"], cc.simulate(env, learner, episodes=300, seed=5).regret)


def always_crossed(table):
    always = [rung.holds == Holds.ALWAYS for rung in table.attrs["ladder"].rungs]
    return crossings(table)[:, always].any()


INSTANCES = [
    cc.invest(),
    cc.invest(dim=1, horizon=1, adversary="alternate"),
    cc.invest(dim=3, horizon=5, n_actions=3, blur=1, adversary="switch"),
    cc.ring(adversary="drift"),
    cc.ring(dim=3, n_actions=4, adversary="alternate"),
    random_tables(3),
    random_tables(4, n_states=6, horizon=4),
]
LEARNERS = [
    PROVABLE,
    BY_HAND,
    cc.LinExp3(tuning="loss"),
    cc.LinExp3(),
    cc.LinExp3(learning_rate=1, exploration_rate=0.01, n_paths=8, step_size=1, baseline=0),
    cc.LinExp3(learning_rate=1e-6, exploration_rate=1, n_paths=1),
]


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(i, marks=pytest.mark.slow) for i in range(1, 6))]
)
def test_no_rung_that_always_holds_is_crossed(seed):
    """42 runs a seed."""
    for env, learner in itertools.product(INSTANCES, LEARNERS):
        table = cc.proof_ladder(env, learner, episodes=300 if seed else 60, seed=seed)
        assert np.isfinite(table.to_numpy()).all()
        assert not always_crossed(table), (env, learner)


@pytest.mark.slow
@pytest.mark.parametrize("learner", [PROVABLE, BY_HAND], ids=["provable", "by hand"])
def test_the_noise_has_mean_zero_and_rung_3_holds_in_the_mean(learner):
    env = cc.invest(dim=2, adversary="switch")
    runs = [linexp3_record.record(env, learner, 400, seed) for seed in range(300)]
    for t in 9, 149, 399:
        noise, squares = np.transpose([(s.noise[t], s.second_moment[t]) for *_, s in runs])
        assert abs(noise.mean()) <= 3.5 * noise.std() / math.sqrt(len(runs))
        theorem, _, sums = runs[0]
        assert squares.mean() < (t + 1) * theorem.variance(sums.rho[t])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("n_paths", "adversary", "rungs"),
    [
        (None, "stationary", [1105, 1501, 1524, 2810, 6323, 7429]),
        (None, "switch", [639, 1314, 1337, 2634, 6323, 7429]),
        (263, "stationary", [347, 350, 474, 7895, 37_091, 76_196]),  # ⌈K/(γλ)⌉
        (263, "switch", [386, 419, 541, 7881, 17_138, 76_196]),
    ],
)
def test_other_seeds_give_the_measured_table(n_paths, adversary, rungs):
    """The table has the means of seeds 0 to 4, from a separate implementation."""
    env, learner = (
        cc.invest(adversary=adversary),
        cc.LinExp3(n_paths=n_paths) if n_paths else PROVABLE,
    )
    last = np.array(
        [cc.proof_ladder(env, learner, episodes=5000, seed=s).iloc[-1] for s in range(5, 20)]
    )
    error = last.std(axis=0, ddof=1) * math.sqrt(1 / 5 + 1 / 15)
    assert np.all(abs(last.mean(axis=0) - rungs) <= 3 * error + 1)


def exact_second_moment(features, chances, beta, n_paths):
    """Σ, and X = 𝔼[EΣEᵀ], where one more path turns E into βI + E(I − βffᵀ) in law."""
    identity, sigma = np.eye(features.shape[1]), features.T * chances @ features
    factors = identity - beta * features[:, :, None] * features[:, None]
    # E's new factor is on the right, so 𝔼[EYEᵀ] is kept as a linear map of Y.
    one, both = (
        np.kron(identity, identity),
        sum(p * np.kron(F, F) for p, F in zip(chances, factors, strict=True)),
    )
    mean, pair = beta * identity, beta**2 * one
    for _ in range(n_paths):
        later = mean @ (identity - beta * sigma)
        cross = np.kron(identity, later) + np.kron(later, identity)
        mean, pair = beta * identity + later, beta**2 * one + beta * cross + pair @ both
    return sigma, (pair @ sigma.ravel()).reshape(sigma.shape)


def random_law(rng):
    """Some features of norm at most 1, the first of them 0, and their chances."""
    dim = rng.integers(1, 4)
    features = rng.standard_normal((dim + rng.integers(1, 4), dim))
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    features *= rng.random((len(features), 1)) ** rng.choice([0, 0.3])
    features[0] = 0
    return features, rng.dirichlet(np.ones(len(features)))


def test_the_exact_second_moment_is_a_sum_over_all_paths():
    features, chances = random_law(np.random.default_rng(0))
    sigma, moment = exact_second_moment(features, chances, 0.7, 3)
    total = 0
    for paths in map(list, itertools.product(range(len(features)), repeat=3)):
        estimate = cc.mgr(features[paths], step_size=0.7)
        total += chances[paths].prod() * estimate @ sigma @ estimate.T
    assert len(sigma) > 1 and moment == pytest.approx(total)


@pytest.mark.parametrize("laws", [60, pytest.param(1500, marks=pytest.mark.slow)])
def test_the_second_moment_is_within_both_bounds_and_comes_close(laws):
    rng, shares = np.random.default_rng(0), []
    for _ in range(laws):
        beta, n_paths = rng.choice([0.1, 0.5, 1.0]), rng.choice([1, 5, 30, 150])
        sigma, moment = exact_second_moment(*random_law(rng), beta, n_paths)
        by_norm = np.linalg.norm(moment, 2) / norm_bound(
            np.linalg.eigvalsh(sigma)[0], beta, n_paths
        )
        shares.append([by_norm, np.trace(sigma @ moment) / trace_bound(len(sigma), beta)])
    assert np.all(np.max(shares, axis=0) <= 1)
    assert np.all(np.max(shares, axis=0) > 0.85)


def test_psi():
    assert psi([0, 1e-12, 1, 300]) == pytest.approx([0.5, 0.5, math.e - 2, math.exp(300) / 300**2])


def test_the_bound_beats_the_trivial_one_from_about_1000_episodes():
    env = cc.invest()
    first = beats_trivial_from(env, PROVABLE, 10)
    assert 950 <= first < 1050
    for episodes in first - 1, first:
        table = cc.proof_ladder(env, PROVABLE, episodes=episodes)
        assert (table["Theorem B"].iloc[-1] < 3 * episodes) == (episodes == first)
    assert table.attrs["ladder"].rungs[-1].words.endswith("from about T = 1,000.")
    never = cc.proof_ladder(env, cc.LinExp3(tuning="loss"), episodes=10)
    assert never.attrs["ladder"].rungs[-1].words.endswith("above HT.")
    assert all(len(r.words) <= 130 for t in (table, never) for r in t.attrs["ladder"].rungs)


def test_the_eigenvalue_floor_is_below_every_policys():
    for env in random_tables(5), cc.invest(dim=2, n_states=4, horizon=2):
        phi = env.nodes.features
        visits = [plain_occupancy(env, table).sum(axis=2) for table in every_policy(env)]
        least = np.linalg.eigvalsh(np.einsum("phn,ni,nj->phij", visits, phi, phi)).min()
        assert 0 < env.eigenvalue_floor <= least + 1e-12


def test_the_provable_tuning_is_its_formula():
    """Invest has ρ = 17/3, Σ B_h² = 3.5 and λ′ = 0.3λ."""
    env, eta = cc.invest(), math.sqrt(9 * math.log(2) / (4 * 17 / 3 * 8 * 5000 * 3.5))
    terms = math.floor(7 / (3 * eta))
    gamma = 2 * math.log(5000) / (0.3 * env.min_eigenvalue * terms)
    assert PROVABLE.parameters(env, episodes=5000) == pytest.approx(
        (eta, gamma, terms - 1, 0.5, 0.5, 0)
    )
    assert PROVABLE.parameters(env, episodes=1).exploration_rate == 1


def test_the_provable_tuning_needs_every_direction_to_be_met():
    """The best policy goes to state 0, as every policy may. Action 0 avoids state 1."""
    moves = [[[1, 0], [0.5, 0.5]]] * 2
    env = cc.linear_mdp(np.eye(2), moves, [[1, 0], [1, 0]], horizon=2)
    assert cc.likelihood_ratio(env) == pytest.approx(2)
    with pytest.raises(ValueError, match="needs λ′ > 0"):
        cc.simulate(env, PROVABLE, episodes=10)


def test_only_the_unchanged_tuning_is_proved():
    assert PROVABLE.standing == Standing.PROVED
    changes = {"exploration": "episode", "inverse": "exact", "n_paths": 5, "step_size": 1.5}
    changes |= {"learning_rate": 1, "exploration_rate": 0.01, "baseline": 0, "tuning": "loss"}
    for name, value in changes.items():
        assert replace(PROVABLE, **{name: value}).standing == Standing.HEURISTIC


SMALL = cc.invest(dim=2, blur=0)
LONG = replace(
    SMALL,
    feature_map=AffineFeatures(2 * np.eye(2), np.zeros((2, 2))),
    transition_weights=SMALL.transition_weights / 2,
    adversary=lambda t, episodes: SMALL.adversary(t, episodes) / 2,
)


@pytest.mark.parametrize(
    ("env", "learner", "top", "why"),
    [
        pytest.param(SMALL, cc.LinExp3(inverse="exact"), 1, "MGR's", marks=pytest.mark.slow),
        (LONG, BY_HAND, 1, "norm at most 1"),
        (replace(SMALL, adversary=lambda *t: 3 * SMALL.adversary(*t)), BY_HAND, 1, "rewards in"),
        (SMALL, replace(BY_HAND, learning_rate=1e6), 1, "too high"),
        (SMALL, cc.LinExp3(), 2, "a fixed M"),
        (SMALL, replace(BY_HAND, step_size=2), 2, "at most 1"),
        (replace(SMALL, start=np.array([1.0, 0])), BY_HAND, 3, "λ > 0"),
        (cc.coin_trap(), BY_HAND, 5, ""),  # with λ′ = 0 and no finite ρ the bound is poor, but true
    ],
)
def test_the_ladder_ends_where_the_proof_does(env, learner, top, why):
    table = cc.proof_ladder(env, learner, episodes=100)
    assert table.shape == (100, top + 1) and np.isfinite(table.to_numpy()).all()
    assert not always_crossed(table)
    assert [why in notice for notice in table.attrs["ladder"].notices] == [True] * (top < 5)
    assert not cc.ladder_plot(table).non_finite()


@pytest.mark.parametrize(("scale", "is_bound"), [(1, True), (100, False)])
def test_the_trivial_bound_is_drawn_only_where_it_is_one(scale, is_bound):
    env = replace(SMALL, adversary=lambda *t: scale * SMALL.adversary(*t))
    table = cc.proof_ladder(env, BY_HAND, episodes=100)
    assert (table["regret"] <= env.horizon * table.index).all() == is_bound
    scene = cc.ladder_plot(table)
    assert ("trivial" in scene.panels[0].about) == is_bound
    for panel in range(2):
        assert any("HT" in (trace.name or "") for trace in scene.figure(panel).data) == is_bound


@pytest.mark.parametrize(
    ("env", "learner", "message"),
    [
        (SMALL, cc.LinExp3(exploration="episode"), "exploration='step'"),
        (SMALL, cc.GLORL(), "learner must be a LinExp3"),
        (SMALL, cc.LinExp3, "learner must be a LinExp3"),
        (cc.invest(n_states=math.inf), PROVABLE, "exact sums"),
    ],
)
def test_what_has_no_ladder_is_refused(env, learner, message):
    with pytest.raises(ValueError, match=message):
        cc.proof_ladder(env, learner, episodes=10)
