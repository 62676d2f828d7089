"""A user's own linear MDP."""

import pickle
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from adversarial.plain import dense

import cmdp_core as cc
from cmdp_core import listings

SOURCE = cc.ring(n_actions=3, adversary="drift")
START, MOVES = dense(SOURCE)
REWARDS = SOURCE.at_nodes(SOURCE.reward_weights(range(50), episodes=50))


def build(**changes):
    tables = {"features": SOURCE.nodes.features, "transitions": MOVES, "rewards": REWARDS}
    return cc.linear_mdp(**{**tables, "horizon": 3, "start": START, **changes})


def changed(table, index, value):
    table = np.array(table)
    table[index] = value
    return table


@pytest.mark.parametrize("rewards", [REWARDS, REWARDS.tolist(), REWARDS.__getitem__], ids=type)
def test_tables_rebuild_the_instance_that_they_came_from(rewards):
    env = pickle.loads(pickle.dumps(build(rewards=rewards, transitions=MOVES[0])))
    ours, theirs = (cc.simulate(each, cc.LinExp3(), episodes=50) for each in (env, SOURCE))
    assert env.min_eigenvalue == pytest.approx(SOURCE.min_eigenvalue)
    assert env.weight_bound == pytest.approx(SOURCE.weight_bound)
    assert np.allclose(env.covariances(theirs.policy), SOURCE.covariances(theirs.policy))
    assert np.allclose(ours.frames[-1].best, theirs.frames[-1].best)
    leaders = [cc.simulate(each, cc.FollowTheLeader(), episodes=50) for each in (env, SOURCE)]
    assert np.allclose(leaders[0].regret, leaders[1].regret)


@pytest.mark.parametrize("rewards", [REWARDS[0], REWARDS[0, 0]], ids=np.shape)
def test_one_reward_table_serves_every_episode(rewards):
    env = build(rewards=rewards)
    assert np.allclose(env.at_nodes(env.reward_weights(999, episodes=1000)), rewards)


def test_a_single_first_state_needs_parameters_set_by_hand():
    env = build(start=np.eye(20)[0])
    with pytest.raises(ValueError, match="Assumption 2"):
        cc.simulate(env, cc.LinExp3(), episodes=50)
    with pytest.raises(ValueError, match="Assumption 2"):
        cc.simulate(env, listings.LinExp3, episodes=50)
    learner = cc.LinExp3(learning_rate=0.01, exploration_rate=0.1, n_paths=20)
    assert np.isfinite(cc.simulate(env, learner, episodes=50).regret).all()
    assert "λ > 0" in cc.linexp3_bound(env, learner, episodes=50).failed


def test_a_run_longer_than_the_rewards_is_refused():
    with pytest.raises(ValueError, match="at most 50"):
        cc.simulate(build(), cc.Uniform(), episodes=51)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"features": 2 * SOURCE.nodes.features}, "norm at most 1"),
        ({"features": np.full((20, 2), 0.5)}, "independent columns"),
        ({"transitions": 1.8 * MOVES}, "sums to 1.8"),
        ({"transitions": MOVES[:2]}, "transitions must have shape"),
        ({"transitions": changed(MOVES, (1, 4, 2), np.eye(20)[0])}, "transitions must be linear"),
        ({"rewards": changed(REWARDS, (7, 1, 4, 2), 0)}, r"must be linear.*rewards\[7, 1, "),
        ({"rewards": REWARDS + 1}, r"lie in \[0, 1\]"),
        ({"rewards": lambda t: np.nan * REWARDS[t]}, r"rewards\(0\) must be finite"),
        ({"start": np.ones(20)}, "start"),
    ],
)
def test_what_is_not_a_linear_mdp_is_refused_with_the_reason(changes, cause):
    with pytest.raises(ValueError, match=cause):
        build(**changes)


def test_dataframes_are_matched_by_label():
    states, actions = ["poor", "rich"], ["spend", "save"]
    moves = np.array([[[0.9, 0.1], [0.2, 0.8]], [[0.6, 0.4], [0.3, 0.7]]])
    pay, start = np.array([[0.1, 0.0], [0.5, 1.0]]), [0.25, 0.75]
    env = cc.linear_mdp(
        pd.DataFrame(np.eye(2), states),
        pd.DataFrame(moves.reshape(4, 2), pd.MultiIndex.from_product([states, actions]), states),
        pd.DataFrame(pay, states, actions).iloc[::-1, ::-1],
        horizon=2,
        start=pd.Series(start, states).iloc[::-1],
    )
    assert np.allclose(env.at_nodes(env.reward_weights()), pay)
    assert np.allclose(env.occupancy().sum(axis=2), [start, start @ moves.mean(axis=1)])


def test_a_replaced_part_is_checked():
    with pytest.raises(ValueError, match="start must have shape"):
        replace(SOURCE, start=[1.0])
    env = replace(SOURCE, adversary=lambda t, episodes: np.zeros((1, *SOURCE.shape)))
    with pytest.raises(ValueError, match=r"adversary\(t, episodes\) must have shape"):
        cc.simulate(env, cc.Uniform(), episodes=50, frames=0)


@pytest.mark.parametrize(
    "generator",
    [partial(np.random.default_rng, None), partial(np.random.default_rng, 0)],
    ids=["outside random numbers", "numbers that depend on the batch"],
)
def test_an_adversary_that_would_not_repeat_is_refused(generator):
    def adversary(t, episodes):
        return SOURCE.adversary(t, episodes) * generator().random((len(t), 1, 1, 1))

    with pytest.raises(ValueError, match=r"adversary, for episode \d+, gave two different answers"):
        cc.simulate(replace(SOURCE, adversary=adversary), cc.Uniform(), episodes=50, frames=0)


def test_an_adversary_of_the_episode_alone_is_accepted():
    env = replace(SOURCE, adversary=lambda t, episodes: SOURCE.adversary(t, episodes))
    ours, theirs = (cc.simulate(each, cc.Greedy(), episodes=50) for each in (env, SOURCE))
    assert np.array_equal(ours.regret, theirs.regret)


def test_your_learner_takes_options_through_partial():
    class Fixed:
        def __init__(self, problem, rng, action):
            self.policy = lambda layer, features: [action] * len(features)

        def update(self, features, actions, rewards): ...

    run = cc.simulate(SOURCE, partial(Fixed, action=2), episodes=3)
    assert (run.frames[-1].probabilities[..., 2] == 1).all()
    assert "Fixed (action=2)" in repr(run)
