import gymnasium
import numpy as np
import pandas as pd
import pytest
from contextual import plain
from scipy.special import softmax

import cmdp_core as cc

P = np.array([[[0.9, 0.1], [0.2, 0.8]], [[0.6, 0.4], [0.3, 0.7]]])
R = np.array([[0.1, 0.0], [0.5, 1.0]])
tables = cc.ContextualMDP.from_tables


@pytest.mark.parametrize(
    ("horizon", "value"), [(5, 0.025), (10, 0.352383978), (20, 3.397263959151)]
)
def test_riverswim_values(horizon, value):
    assert cc.river_swim(horizon=horizon).optimal_values([1])[0, 0] == pytest.approx(
        value, abs=1e-9
    )


@pytest.mark.parametrize(("horizon", "value"), [(5, 0), (6, 0.004115226337), (100, 0.744190287829)])
def test_frozen_lake_values(horizon, value):
    env = cc.ContextualMDP.from_gymnasium(gymnasium.make("FrozenLake-v1"), horizon=horizon)
    assert env.n_states == 16
    assert env.optimal_values([1])[0, 0] == pytest.approx(value, abs=1e-11)


def test_a_gymnasium_episode_that_ends_pays_no_more():
    lake = gymnasium.make("FrozenLake-v1", desc=["SG"], is_slippery=False)
    lake.unwrapped.P[1][0] = [(1.0, 0, 0.0, False)]  # the goal no longer absorbs
    assert cc.ContextualMDP.from_gymnasium(lake, horizon=9).optimal_values(1)[0, 0] == 1


@pytest.mark.parametrize(
    ("name", "cause"),
    [("CartPole-v1", "table P"), ("CliffWalking-v1", r"reward_range=\(-100, 0\)")],
)
def test_a_gymnasium_environment_that_does_not_fit_is_refused(name, cause):
    with pytest.raises(ValueError, match=cause):
        cc.ContextualMDP.from_gymnasium(gymnasium.make(name), horizon=5)


@pytest.mark.parametrize("make", [cc.random_cmdp, cc.hard_instance, cc.clinic])
def test_the_links_agree_at_the_corners_and_not_between(make):
    linear, logit = make("linear", dim=2), make("logit", dim=2)
    for corner in np.eye(2):
        assert logit.transitions(corner) == pytest.approx(linear.transitions(corner))
    assert np.abs(logit.transitions([0.5, 0.5]) - linear.transitions([0.5, 0.5])).max() > 1e-4
    for env in linear, logit:
        assert env.optimal_values([0.3, 0.7]) == pytest.approx(plain.values(env, [0.3, 0.7]))


def test_in_the_clinic_treatment_depends_on_the_patient_and_myopia_is_wrong():
    env = cc.clinic()
    first_week = [env.optimal_policy(patient)[0].tolist() for patient in np.eye(3)]
    assert first_week == [[1, 1, 1], [2, 2, 2], [1, 2, 2]]
    assert all((env.rewards(patient).argmax(1) == 0).all() for patient in np.eye(3))


def test_named_streams_do_what_they_say():
    def draw(name, n=20_000):
        return cc.river(dim=3, contexts=name).draw_contexts(n)

    assert draw("corners", 4).argmax(1).tolist() == [0, 1, 2, 0]
    assert draw("drifting")[[0, 1000, 2000]].tolist() == [[1, 0, 0], [0.5, 0.5, 0], [0, 1, 0]]
    assert np.abs(draw("collinear") - 1 / 3).max() < 0.02
    assert draw("rare").mean(0) == pytest.approx([0.495, 0.495, 0.01], rel=0.2)
    assert draw("dirichlet").var(0) == pytest.approx((2 / 9) / 1.9, rel=0.05)


def test_input_as_people_type_it_gives_the_same_model():
    clean = tables(P, R, horizon=3)
    typed = tables(P.astype(np.float32).tolist(), R.tolist(), horizon=3.0, link=" Linear ")
    assert typed.optimal_values(1) == pytest.approx(clean.optimal_values([1]))
    tenths = tables(np.full((10, 1, 10), 0.1), np.ones((10, 1), int), horizon=np.int64(2))
    assert tenths.optimal_values([1])[0] == pytest.approx(2)


def test_dataframes_are_matched_by_label():
    states, actions = ["low", "high"], ["rest", "push"]
    index = pd.MultiIndex.from_product([states, actions])
    p = pd.DataFrame(P.reshape(4, 2), index, states).iloc[[0, 3, 2, 1], ::-1]
    r = pd.DataFrame(R, states, ["Rest ", "push"]).iloc[::-1, ::-1]
    env = tables([p, p], [r, r], horizon=3, contexts=pd.DataFrame({"a": [1, 0], "b": [0, 1]}))
    assert (env.state_names, env.action_names) == (("low", "high"), ("rest", "push"))
    assert env.context_names == ("a", "b")
    assert env.transitions([1, 0]) == pytest.approx(P)
    assert env.rewards([0, 1]) == pytest.approx(R)
    with pytest.raises(ValueError, match="one entry for each of the 8"):
        tables(p.iloc[:3], r, horizon=3)


def test_weights_and_signed_contexts_as_dataframes():
    rng, columns = np.random.default_rng(0), ["one", "age"]
    w = rng.normal(size=(3, 2, 2, 2))
    weights = pd.DataFrame(
        w.reshape(-1, 2), pd.MultiIndex.from_tuples(np.ndindex(3, 2, 2)), columns
    )
    contexts = pd.DataFrame({"age": rng.uniform(-1, 1, 50), "one": 1}, index=[7] * 50)
    theta = np.dstack([np.full((3, 2), 0.5), rng.uniform(-0.5, 0.5, (3, 2))])
    shuffled = weights.sample(frac=1, random_state=0)
    env = cc.ContextualMDP("logit", shuffled, theta, horizon=4, contexts=contexts)
    assert np.array_equal(env.draw_contexts(50), contexts[columns])
    expected = softmax(np.append(w[2, 1] @ [1, -0.4], 0))
    assert env.transitions(pd.Series({"age": -0.4, "one": 1}))[2, 1] == pytest.approx(expected)
    run = cc.simulate(env, cc.GLORL(), episodes=5000)
    assert run.covered.all()
    assert run.optimistic.all()
    assert run.regret[-1] < cc.simulate(env, cc.Uniform(), episodes=5000).regret[-1] / 3


def test_a_sampler_of_contexts_is_used_and_checked():
    env = cc.river(contexts=lambda rng: rng.permutation([0.25, 0.75]))
    assert set(env.draw_contexts(20)[:, 0]) == {0.25, 0.75}
    sometimes_bad = cc.river(contexts=lambda rng: [1, 1] if rng.random() < 0.01 else [1, 0])
    with pytest.raises(ValueError, match="simplex"):
        cc.simulate(sometimes_bad, cc.Uniform(), episodes=2000)


def test_a_model_keeps_its_own_copy():
    weights = P[..., None].copy()
    env = cc.ContextualMDP("linear", weights, R[..., None], horizon=2)
    weights[:] = 0.5
    assert env.transitions(1) == pytest.approx(P)
    assert env.replace(horizon=3).transitions(1) == pytest.approx(P)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: tables(np.where(P == 0.1, 0.9, P), R, horizon=3), r"\[0, 0\] sums to 1.8"),
        (lambda: tables(P, R + 0.5, horizon=3), r"rewards must lie in \[0, 1\].*1.5"),
        (lambda: tables(P * np.nan, R, horizon=3), "transitions must be finite"),
        (lambda: tables(P[:, :, :1], R, horizon=3), r"shape \(S, A, S\)"),
        (lambda: tables(P, R[:1], horizon=3), r"rewards must have shape \(2, 2\)"),
        (lambda: tables([[[1], [1, 0]]], R, horizon=3), "rectangular"),
        (lambda: tables(P, R, horizon=0), "horizon"),
        (lambda: tables(P, R, horizon=3, start=2), "start"),
        (lambda: tables(P.round(), R, horizon=3, link="logit"), "positive"),
        (lambda: cc.river("probit"), "link must be one of 'linear', 'logit', not 'probit'"),
        (lambda: cc.river(dim=2.5), "dim"),
        (lambda: cc.river(dim=True), "dim"),
        (lambda: cc.river(n_states=10**6), "GB"),
        (lambda: cc.river(contexts="sometimes"), "contexts must be one of"),
        (lambda: cc.river(contexts=[[0.9, 0.9]]), "simplex"),
        (lambda: cc.river().transitions([0.9, 0.9]), "simplex"),
        (lambda: cc.river("logit").rewards([3, 4]), "norm bound"),
        (lambda: cc.river("logit", contexts=[[3, 4]], context_bound=2), "norm bound"),
        (lambda: cc.river("logit", contexts=[[-1, 0]]), r"reward_weights\) must lie in"),
        (lambda: cc.river("logit", norm_bound=1), "norm_bound=1"),
        (lambda: cc.river("logit", norm_bound=99), "at most 50"),
        (lambda: cc.ContextualMDP("logit", P[..., None], R[..., None], horizon=2), "S − 1"),
        (lambda: cc.simulate(cc.river(), cc.GLORL(), episodes=0), "episodes"),
        (lambda: cc.simulate(cc.river(), cc.GLORL(), episodes=9, seed=-1), "seed"),
        (lambda: cc.simulate(cc.river(), cc.GLORL, episodes=9), r"GLORL\(\), with brackets"),
        (lambda: cc.simulate(cc.river(), cc.LinExp3(), episodes=9), "for contextual MDPs"),
        (lambda: cc.simulate("river", cc.GLORL(), episodes=9), "env must be"),
    ],
)
def test_bad_input_names_its_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
