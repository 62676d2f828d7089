"""A user's tables give the model that was meant, or are refused with the cause."""

import copy
import itertools
import pickle
import random
from functools import partial
from io import StringIO

import gymnasium
import joblib
import numpy as np
import pandas as pd
import pytest
from gymnasium import wrappers
from gymnasium.envs.toy_text import FrozenLakeEnv

import cmdp_core as cc

P = np.array([[[0.9, 0.1], [0.4, 0.6]], [[0.5, 0.5], [0.1, 0.9]]])
R = np.array([[0.2, 0.0], [0.7, 0.6]])
STATES, ACTIONS = ["ill", "well"], ["rest", "treat"]
tables = partial(cc.ContextualMDP.from_tables, horizon=5)
from_gym = cc.ContextualMDP.from_gymnasium


def best_values(p, r, horizon=5):
    values = np.zeros(len(p))
    for _ in range(horizon):
        values = (r + p @ values).max(axis=1)
    return values


def value(env):
    return env.optimal_values(env.probe)[0, env.starts[0]]


def moves(states=STATES, actions=ACTIONS, names=None, p=P):
    rows = pd.MultiIndex.from_product([states, actions], names=names)
    return pd.DataFrame(p.reshape(len(rows), -1), rows, states)


def pay(states=STATES, actions=ACTIONS):
    return pd.DataFrame(R, states, actions)


def by_action(states=(0, 1)):
    return [pd.DataFrame(P[:, action], states, states) for action in range(2)]


def through_csv(table):
    return pd.read_csv(StringIO(table.to_csv()), index_col=list(range(table.index.nlevels)))


NUMBERED = moves([0, 1], [0, 1], ["state", "action"])
LONG = NUMBERED.rename_axis(columns="next_state").stack()
SPELLINGS = {
    "doses": (moves(actions=[100, 50]), R),
    "doses in two orders": (moves(actions=[100, 50]), pay(actions=[100, 50]).iloc[:, ::-1]),
    "doses from files": (
        through_csv(moves([1, 2], [1.5, 0.5])),
        through_csv(pay([1, 2], [1.5, 0.5])),
    ),
    "positions in any order": (NUMBERED.iloc[::-1, ::-1], R),
    "default labels": (moves(), pd.DataFrame(R)),
    "action before state": (NUMBERED.swaplevel().sort_index(), R),
    "actions as the index": (P, pd.DataFrame(R.T).rename_axis("Actions")),
    "actions as columns": (LONG.unstack("action"), R),
    "two levels of columns": (LONG.unstack(["next_state", "action"]), R),
    "a long table backwards": (LONG.reorder_levels([2, 1, 0]).rename_axis(["s'", "a", "s"]), R),
    "names of one's own": (
        moves([0, 1], [0, 1], ["health", "dose"]),
        pd.DataFrame(R.T).rename_axis("dose"),
    ),
    "joined as advised": (pd.concat(by_action(STATES), keys=ACTIONS, names=["action"]), R),
    "a zero reward left out": (moves(), pay().stack().drop(("ill", "treat"))),
    "a zero left out by position": (P, pd.DataFrame(R).stack().drop((0, 1))),
}
MISREADINGS = {
    "other doses": (moves(actions=[50, 100]), pay(actions=[50, 25]), r"\[50, 100\].*\[50, 25\]"),
    "other words": (moves(), pay(["sick", "fine"]), "must have the labels"),
    "prefixed columns": (moves().iloc[:, ::-1].add_prefix("to_"), R, "'to_well', 'to_ill'"),
    "a frame for each action": (by_action(), R, r"pd\.concat"),
    "nested lists of frames": ([by_action()] * 5, R, r"pd\.concat"),
    "a Series for each action": (P, [pd.Series(column) for column in R.T], r"pd\.concat"),
    "words on swapped axes": (moves().swaplevel(), R, "name them"),
    "columns in another order": (moves().iloc[:, ::-1], R, "two ways"),
    "actions in two orders": (moves().iloc[[0, 1, 3, 2]], R, "two ways"),
    "falling from n to 1": (P, pay([1, 2]).iloc[::-1], "two ways"),
    "too few rows to show an order": (P, pay().stack().iloc[[1, 2]], "two ways"),
    "a repeated row": (pd.concat([LONG, LONG.iloc[:1]]), R, r"\[0, 0, 0\], not several"),
    "a lost row": (LONG.iloc[1:], R, "sums to 0.1"),
    "a blank label": (moves(), pay(["ill", None]), "blank"),
    "rewards by next state": (P, LONG, "rewards must have the axes|no place"),
}


def linear(transitions, rewards, horizon=5):
    return cc.linear_mdp(np.eye(2), transitions, rewards, horizon=horizon, start=[1, 0])


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_gives_the_true_value(spelling):
    assert best_values(P, R)[0] == pytest.approx(1.9535, abs=1e-4)
    assert value(tables(*SPELLINGS[spelling])) == pytest.approx(best_values(P, R)[0])
    env = linear(*SPELLINGS[spelling])
    rewards = env.reward_weights()
    assert env.evaluate(env.best_policy(rewards), rewards).value == pytest.approx(1.9535, abs=1e-4)


@pytest.mark.parametrize("build", [tables, linear])
@pytest.mark.parametrize("misreading", MISREADINGS)
def test_what_could_be_misread_is_refused(build, misreading):
    *given, cause = MISREADINGS[misreading]
    with pytest.raises(ValueError, match=cause) as refusal:
        build(*given)
    assert "to_numpy" not in str(refusal.value)


@pytest.mark.parametrize("seed", range(10))
def test_shuffled_long_tables_without_their_zeros(seed):
    rng, genes, doses = np.random.default_rng(seed), ["AA", "Aa", "aa"], [100, 50]
    p = np.zeros((3, 2, 3))
    p[..., 1:] = rng.multinomial(2, [0.5, 0.5], (3, 2)) / 2  # nothing leads to AA
    r = rng.random((3, 2)) * rng.integers(2, size=(3, 2)) + np.eye(3, 2) * 1e-9
    long_p = moves(genes, doses, ["from", "action"], p).rename_axis(columns="to").stack()
    long_r = pd.DataFrame(r, genes, doses).stack().rename_axis(["state", "action"])
    given = [
        through_csv(t[t > 0].sample(frac=1, random_state=rng).reorder_levels(order))
        for t, order in [(long_p, rng.permutation(3).tolist()), (long_r, [1, 0])]
    ]
    for state, gene in enumerate(genes):
        assert value(tables(*given, start=gene)) == pytest.approx(best_values(p, r)[state])


def test_a_plain_array_follows_a_long_table_without_its_zeros():
    p = np.array([[[0, 1], [0.4, 0.6]], [[0.5, 0.5], [1, 0]]])
    long = moves(p=p).stack()
    assert np.array_equal(tables(long[long > 0], R).transitions(1), p)


def test_names_land_on_their_own_labels():
    doses = moves(actions=[100, 50])
    env = tables(doses, R, action_names=["100 mg", "50 mg"])
    assert env.rewards(1)[0, env.action_names.index("100 mg")] == 0.2
    assert tables(doses, R).action_names == ("100", "50")
    assert np.array_equal(tables(moves(), pay(), state_names=STATES[::-1]).rewards(1), R[::-1])
    for given, names, cause in [
        ((doses, R), {"action_names": ["50 mg", "100 mg"]}, "in that order"),
        ((moves(), R), {"state_names": STATES[::-1]}, "two ways"),
        ((moves(), pay().iloc[::-1]), {"state_names": ["krank", "gesund"]}, "two ways"),
        ((P, pay().T), {"state_names": STATES, "action_names": ACTIONS}, "Transpose"),
    ]:
        with pytest.raises(ValueError, match=cause):
            tables(*given, **names)


def test_start_is_a_label_where_the_labels_are_numbers():
    build = partial(tables, moves([1, 2]), R)
    assert value(build()) == value(build(start=1)) == pytest.approx(best_values(P, R)[0])
    assert value(build().replace(start="2")) == pytest.approx(best_values(P, R)[1])
    assert build(start=1, state_names=STATES).starts.tolist() == [0]
    with pytest.raises(ValueError, match=r"one of \[1, 2\], not 0"):
        build(start=0)


def test_layers_and_episodes_keep_their_own_order():
    layers = pd.concat({2: pay() / 2, 1: pay()}, names=["step"])
    env = linear(moves(), layers.swaplevel(0, 1), horizon=2)
    assert np.allclose(env.at_nodes(env.reward_weights()), [R, R / 2])
    with pytest.raises(ValueError, match="skip no episode"):
        linear(moves(), pd.concat({0: layers, 2: layers}), horizon=2)


def test_nothing_becomes_a_context_by_guess():
    by_next_state = np.broadcast_to([0.0, 1.0], (2, 2, 2))
    for rewards in by_next_state, [R] * 5:
        with pytest.raises(ValueError, match=r"\(P \* R\)\.sum\(-1\).*depend on the step"):
            tables(P, rewards)
    with pytest.raises(ValueError, match="one for each step"):
        tables([P] * 5, R)
    with pytest.raises(ValueError, match="no place for the one named 'step'"):
        tables(pd.concat([moves()] * 2, keys=[0, 1], names=["step"]), R)
    assert value(tables(P, (P * by_next_state).sum(-1))) == pytest.approx(3.919, abs=1e-3)
    assert tables([P] * 5, R, contexts="dirichlet").dim == cc.river(dim=5).dim == 5
    assert np.array_equal(tables([P] * 2, [R, R / 2]).rewards([0, 1]), R / 2)


def test_a_changed_copy_remembers_the_labels():
    patients = pd.DataFrame({"age": [0.25, 1], "bmi": [0.75, 0]})
    env = cc.river(contexts=patients)
    for contexts in patients[["bmi", "age"]], lambda rng: patients.iloc[0, ::-1]:
        changed = env.replace(horizon=2).replace(contexts=contexts)
        assert changed.draw_contexts(1).tolist() == [[0.25, 0.75]]
        assert changed.context_names == ("age", "bmi")
    with pytest.raises(ValueError, match="'age', 'weight'"):
        env.replace(contexts=patients.rename(columns={"bmi": "weight"}))
    halved = tables(moves(), R).replace(reward_weights=[*(R[..., None] / 2)])
    assert np.array_equal(halved.rewards(1), R / 2)
    backwards = pay().stack().iloc[::-1].to_frame()
    assert np.array_equal(halved.replace(reward_weights=backwards).rewards(1), R)


def test_an_estimator_pairs_rows_in_the_order_given():
    x = pd.DataFrame({"a": [1, 0, 0.5], "b": [0, 1, 0.5]}, index=[2, 0, 0])
    labelled, plain = (cc.ONS("linear", n_states=2, dim=2) for _ in range(2))
    labelled.update(x, [0, 1, 1])
    plain.update(x.to_numpy(), [0, 1, 1])
    assert np.array_equal(labelled.center, plain.center)


@pytest.mark.parametrize(
    "start",
    [
        [0.1, 0.9],
        {"Well": 0.9, "ill": 0.1},
        pd.Series({"well": 0.9, "ill": 0.1}),
        pd.Series({"well": 0.9, "ill": 0.1}).to_frame(),
        pd.DataFrame({"well": [0.9], "ill": [0.1]}),
    ],
)
def test_episodes_start_as_the_distribution_says(start):
    env = tables(moves(), R, start=start)
    run = cc.simulate(env, cc.Uniform(), episodes=10_000)
    assert env.starts.tolist() == [1, 0]
    assert np.isclose(run.optimal_value, best_values(P, R)[1]).mean() == pytest.approx(
        0.9, abs=0.01
    )
    in_other_chunks = cc.simulate(env, cc.Uniform(), episodes=10_000, frames=0)
    assert np.array_equal(run.regret, in_other_chunks.regret)


def test_a_sure_start_gives_the_run_of_that_state():
    starts = 1, {1: 1}, np.eye(3)[1], pd.Series({1: 1})
    runs = [cc.simulate(cc.river(start=start), cc.GLORL(), episodes=200) for start in starts]
    assert all(np.array_equal(run.regret, runs[0].regret) for run in runs)


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        ([1, 0], "two ways"),
        ([0.5, 0.6], "sums to 1.1"),
        (pd.Series({"ill": 1, "well": 1}), "sums to 2"),
        ({"dead": 1}, "one of"),
        ([0.2, 0.3, 0.5], "shape"),
        ([], "start"),
    ],
)
def test_a_bad_start_is_refused(start, cause):
    with pytest.raises(ValueError, match=cause):
        tables(moves(), R, start=start)


def short_lake(desc="SG"):
    return gymnasium.make("FrozenLake-v1", desc=[desc], is_slippery=False)


def test_reward_wrappers_apply_in_order_and_stop_when_the_episode_ends():
    halved = wrappers.TransformReward(short_lake(), lambda r: r / 2)
    assert value(from_gym(wrappers.RecordEpisodeStatistics(halved), horizon=5)) == 0.5
    assert value(from_gym(wrappers.ClipReward(halved, 0, 0.4), horizon=5)) == 0.4
    bonus = wrappers.TransformReward(short_lake("HSG"), lambda r: 0.9 * r + 0.1)
    bonus.unwrapped.P[1] = dict.fromkeys(range(4), bonus.unwrapped.P[1][2])  # every move ends it
    assert value(from_gym(bonus, horizon=5)) == pytest.approx(1)


class Windy(FrozenLakeEnv):
    def step(self, action):
        return super().step(0)


class Shaped(gymnasium.RewardWrapper):
    def reward(self, reward):
        return self.unwrapped.s / 16


TAXI = next(name for name in gymnasium.registry if name.startswith("Taxi"))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: wrappers.StickyAction(short_lake(), 0.5), "wrapper StickyAction"),
        (lambda: Shaped(short_lake()), "wrapper Shaped"),
        (lambda: wrappers.TransformReward(short_lake(), lambda r: random.random()), "random"),
        (lambda: wrappers.TimeLimit(short_lake(), 4), "at most 4"),
        (Windy, "overrides step"),
        (lambda: gymnasium.make(TAXI, fickle_passenger=True), "fickle_passenger"),
        (lambda: gymnasium.make(TAXI), r"reward_range=\(-10, 20\)"),
    ],
)
def test_what_the_table_leaves_out_is_refused(make, cause):
    with pytest.raises(ValueError, match=cause):
        from_gym(make(), horizon=5)


def test_the_start_distribution_of_a_gymnasium_environment_is_kept():
    lake = short_lake("SSG")
    lake.unwrapped.initial_state_distrib = np.array([0.99, 0.01, 0])
    run = cc.simulate(from_gym(lake, horizon=1), cc.Uniform(), episodes=20_000)
    assert run.optimal_value.mean() == pytest.approx(0.01, abs=0.003)


@pytest.mark.parametrize(
    ("name", "low", "high", "mean"), [("CliffWalking-v1", -100, 0, -13), (TAXI, -10, 20, 7.93)]
)
def test_rescaled_rewards_keep_the_known_optimum(name, low, high, mean):
    gym_env = gymnasium.make(name)
    env = from_gym(gym_env, horizon=25, reward_range=(low, high))
    values, policy = 25 * low + (high - low) * env.optimal_values(1)[0], env.optimal_policy(1)
    assert env.start_distribution @ values == pytest.approx(mean)
    start = state = gym_env.reset(seed=0)[0]
    total, ended, steps = 0, False, iter(policy)
    while not ended:
        state, reward, ended, *_ = gym_env.step(next(steps)[state])
        total += reward
    assert total == pytest.approx(values[start])


def test_functions_that_would_not_repeat_are_refused():
    own, corners = np.random.default_rng(0), itertools.cycle(np.eye(2))
    for contexts in lambda rng: own.dirichlet([1, 1]), lambda rng: next(corners):
        with pytest.raises(ValueError, match="different answers for the same rng"):
            cc.river(contexts=contexts)
    with pytest.raises(ValueError, match=r"rewards\(0\) gave two different answers"):
        linear(P, lambda t: own.random((2, 2)))
    late = linear(P, lambda t: R if t < 7 else own.random((2, 2)))
    with pytest.raises(ValueError, match=r"rewards\(7\) gave two different answers"):
        cc.simulate(late, cc.Uniform(), episodes=20)
    seeded = linear(P, lambda t: np.random.default_rng(t).random((2, 2)))
    assert len({cc.simulate(seeded, cc.Uniform(), episodes=20).regret[-1] for _ in "ab"}) == 1


@pytest.mark.parametrize("way", ["built", "copy", "deepcopy", "pickle", "r", "r+"])
def test_a_model_is_read_only_however_it_was_made(way, tmp_path):
    env = original = cc.river(contexts=[[1, 0], [0.5, 0.5]], start=[0.5, 0.5, 0])
    if way in ("r", "r+"):
        env = joblib.load(joblib.dump(original, tmp_path / "env")[0], mmap_mode=way)
    elif way != "built":
        env = pickle.loads(pickle.dumps(env)) if way == "pickle" else getattr(copy, way)(env)
    for array in env.starts, env.start_distribution, env.probe, env.weights, env.reward_weights:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 3
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.flags.writeable = True
    runs = [cc.simulate(each, cc.GLORL(), episodes=100) for each in (original, env, env.replace())]
    assert all(np.array_equal(run.regret, runs[0].regret) for run in runs)


def test_new_names_are_counted_and_copied():
    env, names = cc.river(), ["bank", "stream", "island"]
    env.state_names = names
    names.pop()
    assert env.state_names == env.replace().state_names == ("bank", "stream", "island")
    with pytest.raises(ValueError, match="3 entries"):
        env.state_names = names


@pytest.mark.parametrize("make", [cc.river, cc.random_cmdp, cc.hard_instance, cc.hard_family])
@pytest.mark.parametrize("size", ["dim", "n_states", "n_actions"])
def test_an_oversized_instance_is_refused_before_it_is_built(make, size):
    with pytest.raises(ValueError, match="This model would need"):
        make(**{size: 10**6})
