import itertools
import re
from functools import partial

import numpy as np
import pytest
from scipy import stats

import cmdp_core as cc
from cmdp_core import listings


@pytest.mark.parametrize(("n_paths", "dim"), [(1, 1), (7, 2), (300, 8)])
def test_every_form_agrees_with_the_definition(n_paths, dim):
    rng = np.random.default_rng(dim)
    for share in (0.0, 0.5, 1.0):
        features = rng.uniform(-1, 1, (n_paths, dim)) / dim**0.5
        features *= rng.random((n_paths, 1)) < share
        vector, expected = rng.normal(size=dim), listings.mgr(features, 0.4)
        steps = cc.mgr_steps(features, step_size=0.4)
        assert np.allclose(cc.mgr(features, step_size=0.4), expected, rtol=1e-12)
        assert np.allclose(cc.fast_mgr(features, vector, step_size=0.4), expected @ vector, 1e-12)
        assert np.allclose(listings.fast_mgr(features, vector, 0.4), expected @ vector, 1e-12)
        assert np.allclose(steps[-1], expected)
        assert np.allclose(steps[n_paths // 2], listings.mgr(features[: n_paths // 2], 0.4))


def test_the_listing_in_one_dimension_is_geometric_resampling():
    """With β = 1 and f in {0, 1}, the estimate is the wait for the first 1, capped at M + 1."""
    for draws, wait in ([0, 0, 1, 0, 1], 3), ([1, 0], 1), ([0] * 300, 301):
        features = np.array(draws, float)[:, None]
        assert listings.mgr(features, 1.0) == listings.fast_mgr(features, np.ones(1), 1.0) == wait


def test_the_mean_has_m_plus_one_terms():
    assert cc.mgr_mean([[0.25]], n_paths=5)[0, 0] == pytest.approx(2.2048, abs=5e-5)
    assert cc.mgr_mean([[0]], n_paths=5)[0, 0] == 3
    covariance = cc.invest().covariances()[1, 0]
    assert np.allclose(cc.mgr_mean(covariance, n_paths=10**6), np.linalg.inv(covariance))


def test_moments_match_a_sum_over_all_sequences_of_paths():
    env = cc.invest(dim=2, n_states=3, blur=0.75)
    policy = cc.LinearPolicy(np.random.default_rng(0).normal(size=env.shape), 2.0)
    hits = env.occupancy(policy)[1, :, 1]
    chances, features = np.append(hits, 1 - hits.sum()), np.vstack([env.nodes.features, [0, 0]])
    sequences = np.array(list(itertools.product(range(4), repeat=4)))
    weights = chances[sequences].prod(axis=1)
    estimates = np.array([listings.mgr(features[sequence], 0.7) for sequence in sequences])
    mean = np.tensordot(weights, estimates, 1)
    moments = cc.MGRExperiment(env, policy, layer=1, action=1, step_size=0.7, n_paths=4).moments()
    assert np.allclose(moments.mean[-1], mean)
    assert np.allclose(cc.mgr_mean(moments.covariance, step_size=0.7, n_paths=4), mean)
    assert moments.variance[-1] == pytest.approx(weights @ ((estimates - mean) ** 2).sum((1, 2)))


@pytest.mark.parametrize(
    "env", [cc.invest(), cc.ring(n_actions=3), cc.invest(n_actions=3, n_states=1000)], ids=repr
)
def test_draws_from_the_simulator_have_the_exact_moments(env):
    weights = np.random.default_rng(0).normal(size=env.shape)
    policy = cc.LinearPolicy(weights, 1.0, episode_coin=0.2)
    experiment = cc.MGRExperiment(env, policy, layer=2, action=1, n_paths=60)
    draws, moments = experiment.draws(4000), experiment.moments()
    assert np.all(np.abs(draws.mean(axis=0) - moments.mean[-1]) < 4.5 * stats.sem(draws))
    squares = ((draws - moments.mean[-1]) ** 2).sum(axis=(1, 2))
    assert abs(squares.mean() - moments.variance[-1]) < 4 * stats.sem(squares)


def test_one_draw_can_be_followed_path_by_path():
    experiment = cc.MGRExperiment(cc.invest(), layer=2, action=1)
    assert np.allclose(cc.mgr(experiment.features(seed=4)), experiment.draws(1, seed=4)[0])


@pytest.mark.parametrize("n_paths", [1, 2, 5, 6])
def test_draws_that_take_turns_do_not_mix(n_paths):
    env = cc.ring()
    paths = env.sample_paths(n_paths=40 * n_paths, seed=3).for_action(1, 0)
    draws = cc.MGRExperiment(env, layer=1, n_paths=n_paths).draws(40, seed=3)
    assert np.allclose(draws, [listings.mgr(each, 0.5) for each in np.split(paths, 40)])


def test_bias_vanishes_but_the_noise_of_one_draw_does_not():
    moments = cc.MGRExperiment(cc.invest(dim=2, blur=0), n_paths=400).moments()
    size, p = np.linalg.norm(moments.inverse), 0.25
    assert moments.bias[-1] < 1e-12
    assert moments.error(1) / size == pytest.approx(np.sqrt(0.5 * (1 - p) / 1.5))
    assert moments.error(100) == pytest.approx(moments.error(1) / 10)


def test_too_large_a_step_diverges():
    moments = cc.MGRExperiment(cc.invest(blur=0), step_size=2.5, n_paths=200).moments()
    assert moments.variance[200] > 1e6 * moments.variance[20]


@pytest.mark.parametrize(
    "form",
    [cc.mgr, cc.mgr_steps, partial(cc.fast_mgr, vector=np.ones(5))],
    ids=["", "steps", "fast"],
)
def test_a_step_that_stretches_is_refused_unless_asked_for(form):
    rows = np.random.default_rng(0).normal(size=(500, 5))
    with pytest.raises(ValueError, match=r"step_size=0\.5 is too large.*allow_divergence"):
        form(rows)
    assert np.abs(form(rows, allow_divergence=True)).max() > 1e15


def test_the_step_that_the_refusal_advises_finds_the_inverse():
    samples = np.random.default_rng(0).normal(size=(200, 500, 5))
    with pytest.raises(ValueError, match="Use step_size=") as refusal:
        cc.mgr(samples[0])
    step = float(re.search(r"Use step_size=([\d.]+),", str(refusal.value))[1])
    mean = np.mean([cc.mgr(rows, step_size=step) for rows in samples], axis=0)
    assert np.allclose(mean, np.eye(5), atol=0.05)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: cc.mgr([1.0, 0.0]), "features must have shape"),
        (lambda: cc.mgr([[np.nan]]), "features must be finite"),
        (lambda: cc.mgr([[1.0]], step_size=0), "step_size"),
        (lambda: cc.fast_mgr([[1.0, 0.0]], [1.0]), "vector"),
        (lambda: cc.mgr_mean([[1, 1], [0, 1]]), "symmetric"),
        (lambda: cc.mgr_mean([[5]]), "largest eigenvalue of covariance is 5"),
        (lambda: cc.mgr_mean([[-1]]), "negative eigenvalue"),
        (lambda: cc.MGRExperiment(cc.invest(), layer=3), "layer"),
        (lambda: cc.MGRExperiment(cc.invest(), action=2), "action"),
        (lambda: cc.MGRExperiment(cc.invest()).draws(0), "n_draws"),
        (lambda: cc.MGRExperiment(cc.invest(n_states=4, blur=1)), "Assumption 2"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
