"""Models as people really write them: labelled tables, CSV files, samplers and slips."""

import copy
import gc
import pickle
import signal
from functools import partial
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import cmdp_core as cc

STATES, ACTIONS = ["ill", "well"], ["rest", "treat"]
P = np.array([[[0.9, 0.1], [0.2, 0.8]], [[0.6, 0.4], [0.3, 0.7]]])
R = np.array([[0.1, 0.0], [0.5, 1.0]])
MOVES = pd.DataFrame(P.reshape(4, 2), pd.MultiIndex.from_product([STATES, ACTIONS]), STATES)
PAY = pd.DataFrame(R, STATES, ACTIONS)
tables = partial(cc.ContextualMDP.from_tables, horizon=3)


def csv(text, **options):
    return pd.read_csv(StringIO(text), **options)


@pytest.mark.parametrize(
    ("moves", "pay", "options"),
    [
        (MOVES.stack().to_frame("chance"), PAY.stack().to_frame("pay").iloc[::-1], {}),
        (MOVES.iloc[::-1], PAY, {"state_names": np.array(STATES), "action_names": ACTIONS}),
        (MOVES, PAY, {"state_names": ["krank", "gesund"]}),
        (
            MOVES,
            csv("s,a,r\nill,rest,.1\nIll ,treat,0\nwell,Treat,1\nwell,rest,.5", index_col=[0, 1]),
            {},
        ),
        (P, pd.DataFrame(R[::-1, ::-1], [1.0, 0.0], ["1", "0"]), {}),
    ],
)
def test_every_spelling_of_a_table_gives_the_same_model(moves, pay, options):
    env = tables(moves, pay, **options)
    assert env.transitions(1) == pytest.approx(P)
    assert env.rewards(1) == pytest.approx(R)


def test_contexts_are_matched_with_the_labels_of_the_base_mdps():
    moves = pd.concat({"young": MOVES, "old": 1 - MOVES})
    env = tables(moves, PAY, contexts=csv("old,young\n0,1"), start="well")
    assert env.context_names == ("young", "old")
    assert env.transitions(env.draw_contexts(1)[0]) == pytest.approx(P)
    assert env.starts.tolist() == [1]


def test_logit_scores_are_matched_with_the_states():
    rows = pd.MultiIndex.from_product([["a", "b", "c"], ["go"], ["b", "a"]])
    weights, theta = pd.DataFrame({"one": [2.0, 1.0] * 3}, rows), np.zeros((3, 1, 1))
    env = cc.ContextualMDP("logit", weights, theta, horizon=2)
    assert env.transitions(1)[0, 0] == pytest.approx(softmax([1, 2, 0]))


@pytest.mark.parametrize(
    "sampler",
    [
        lambda rng: pd.Series({"b": 0.25, "a": 0.75}),
        lambda rng: csv("b,a\n.25,.75").sample(random_state=rng),
        lambda rng, size=1: np.tile([0.75, 0.25], (size, 1)),
    ],
)
def test_a_sampler_may_return_a_series_or_one_row(sampler):
    env = cc.river(contexts=sampler, context_names=["a", "b"])
    assert env.draw_contexts(2).tolist() == [[0.75, 0.25]] * 2


def test_a_flat_list_is_a_column_of_contexts_or_a_single_one():
    env = cc.river("logit", dim=1, contexts=pd.Series([0.5, 1.0]))
    assert env.draw_contexts(2).tolist() == [[0.5], [1.0]]
    assert cc.river(contexts=[0.25, 0.75]).draw_contexts(2).tolist() == [[0.25, 0.75]] * 2


def test_a_question_does_not_change_later_answers():
    env = cc.river()
    env.transitions(pd.Series({"a": 1, "b": 0}))
    assert env.transitions(pd.Series({"b": 0, "a": 1})) == pytest.approx(env.transitions([0, 1]))


def test_a_model_cannot_be_resized_in_place():
    env = cc.river()
    for name in "horizon", "contexts", "weights":
        with pytest.raises(AttributeError, match=r"env\.replace"):
            setattr(env, name, 10)
    assert copy.deepcopy(env).horizon == pickle.loads(pickle.dumps(env)).horizon == 5


def logit_by_hand(scores):
    return softmax(np.append(scores, 0))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda ons: pickle.loads(pickle.dumps(ons))])
def test_a_copied_estimator_keeps_your_link(clone):
    ons = cc.ONS(cc.Link(mean=logit_by_hand, alpha=0.05, beta=1), n_states=3, dim=2, norm_bound=1)
    twin = clone(ons)
    ons.update([1, 0], 1)
    expected = ons.center
    del ons
    gc.collect()
    twin.update([1, 0], 1)
    assert np.array_equal(twin.center, expected)


def test_a_link_may_return_a_column():
    link = cc.Link(mean=lambda z: [expit(z), expit(-z)], alpha=0.1, beta=1)
    assert cc.ONS(link, n_states=2, dim=1, norm_bound=1).predict([1]).tolist() == [0.5, 0.5]


def test_ctrl_c_waits_until_compiled_code_has_left_your_link():
    armed, after = [], []

    def mean(scores):
        if armed:
            signal.raise_signal(armed.pop())
            after.append(True)
        return logit_by_hand(scores)

    env = cc.random_cmdp(cc.Link(mean=mean, alpha=0.01, beta=1))
    armed.append(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        cc.simulate(env, cc.GLORL(confidence_set="paper"), episodes=5)
    assert after


FIRST_PINNED = cc.Link(mean=lambda z: softmax(np.append(0, z)), alpha=0.1, beta=1)


class Idle:
    def __init__(self, problem, rng): ...
    def plan(self, context): ...
    def update(self, state, action, reward): ...


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: tables(MOVES, PAY.rename({"ill": "sick"}).iloc[::-1]), "'well', 'sick'"),
        (lambda: tables(MOVES, PAY.T), r"labels \['ill', 'well'\] on its state axis"),
        (lambda: tables(MOVES.set_axis(["ill", "ill "], axis=1), PAY), "distinct column"),
        (lambda: tables(MOVES.reset_index(), PAY), "labels in its index"),
        (lambda: cc.river(contexts=csv("1,0\n0.2,0.8")), "header=None"),
        (lambda: cc.river("logit", contexts=csv(",a\n0,0.5")), "index_col"),
        (lambda: cc.river(contexts=lambda: [1, 0]), r"must take \(rng\)"),
        (lambda: cc.river(contexts=lambda rng, n: [1, 0]), r"must take \(rng\)"),
        (lambda: cc.river(contexts=(x for x in np.eye(2))), "iterator"),
        (lambda: cc.river(contexts=np.eye(2), context_bound=0.1), "context_bound"),
        (lambda: cc.river(start=[1, 0, 0]), "two ways"),
        (lambda: cc.random_cmdp(FIRST_PINNED), "must rise with score 0"),
        (lambda: cc.river(contexts=lambda t: np.eye(2)[t % 2]), "NumPy Generator"),
        (lambda: cc.river(state_names="abc"), "list of names"),
        (lambda: cc.river(dim=10**400), "dim"),
        (lambda: cc.river(horizon=10**12), "Lower horizon"),
        (lambda: cc.river().draw_contexts(10**13), "Lower episodes"),
        (lambda: cc.ONS("linear", n_states=3, dim=10**6), "Lower dim"),
        (lambda: cc.TightONS("logit", n_states=1000, dim=1000, norm_bound=1), "Lower dim"),
        (lambda: cc.ONS("logit", n_states=3, dim=2, norm_bound=1e-300), "norm_bound"),
        (
            lambda: cc.ONS("logit", n_states=3, dim=2, norm_bound=1).update([[1, 0]], 5),
            "state from 0 to 2",
        ),
        (lambda: cc.ONS("logit", n_states=3, dim=2, norm_bound=1).step([1, 0], [1]), "next_state"),
        (lambda: cc.ONS("linear", n_states=3, dim=2).predict([3, 3]), "simplex"),
        (lambda: cc.ONS.for_problem(cc.river()), r"env\.problem"),
        (lambda: cc.simulate(cc.river(), Idle, episodes=1), r"Idle.update must take \(context"),
        (lambda: cc.simulate(cc.river(), lambda: 0, episodes=1), r"take \(problem, rng\)"),
    ],
)
def test_what_would_be_misread_is_refused(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
