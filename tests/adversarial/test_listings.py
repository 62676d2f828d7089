"""The compiled LinExp3 against its listing. With one seed, both draw the same paths."""

from functools import partial

import numpy as np
import pytest

import cmdp_core as cc
from cmdp_core import listings

SWITCH = cc.invest(n_actions=3, adversary="switch")
MANY_STATES = cc.ring(n_states=200)  # too many for the simulator's tables


def assert_same_run(env, learner, episodes, **options):
    """The estimates, every policy played, and the regret agree to rounding."""
    built = []

    def listing(problem, rng):
        built.append(listings.LinExp3(problem, rng, **options))
        return built[0]

    run = partial(cc.simulate, env, episodes=episodes, seed=2, frames=episodes + 1)
    ours, plain = run(learner), run(listing)
    same = partial(np.testing.assert_allclose, rtol=1e-9, atol=1e-9)
    same(ours.policy.weights, built[0].weights)
    same([f.probabilities for f in ours.frames], [f.probabilities for f in plain.frames])
    same(ours.regret, plain.regret)
    same(env.covariances(ours.policy), env.covariances(plain.policy))
    return ours


@pytest.mark.parametrize(
    ("env", "episodes"), [(SWITCH, 150), (cc.coin_trap(), 300), (MANY_STATES, 30)], ids=repr
)
def test_with_no_options_the_listing_is_the_default(env, episodes):
    run = assert_same_run(env, cc.LinExp3(), episodes)
    assert run.parameters.n_paths > listings.LinExp3.batch_size


@pytest.mark.parametrize("env", [SWITCH, MANY_STATES], ids=repr)
@pytest.mark.parametrize("exploration", ["step", "episode"])
@pytest.mark.parametrize("n_paths", [None, 25])
def test_options_mean_the_same_in_both(env, exploration, n_paths):
    options = {"learning_rate": 0.05, "exploration_rate": 0.2, "step_size": 0.7, "baseline": 0.25}
    options |= {"exploration": exploration, "n_paths": n_paths}
    assert_same_run(env, cc.LinExp3(**options), 20, **options)


def test_the_listing_plays_algorithm_1_as_printed():
    printed = cc.LinExp3(tuning="theorem1", exploration="episode")
    eta, gamma, n_paths, *_ = printed.parameters(cc.invest(), episodes=200)
    options = {"learning_rate": eta, "exploration_rate": gamma, "n_paths": n_paths}
    assert not printed.departures
    assert gamma < 1
    assert_same_run(cc.invest(), printed, 200, exploration="episode", baseline=0, **options)


def test_a_run_of_one_episode_has_the_same_tuning():
    assert_same_run(cc.invest(), cc.LinExp3(), 1)


def test_a_subclass_simulates_its_own_policy():
    class Stubborn(listings.LinExp3):
        def policy(self, layer, features):
            return np.zeros(len(features), int)

    env = cc.linear_mdp([[1.0]], np.ones((1, 2, 1)), [[1.0, 0.0]], horizon=1)
    learner = cc.simulate(
        env, partial(Stubborn, baseline=0, n_paths=60), episodes=5
    ).policy.__self__
    assert learner.weights.ravel() == pytest.approx([5, 0])  # Σ = 1, so each estimate is 1
