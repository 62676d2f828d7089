"""What every learner must pass."""

import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from contextual import plain

import cmdp_core as cc
from cmdp_core import listings
from cmdp_core.contextual import runner
from cmdp_core.numerics.progress import Listener, listening
from cmdp_core.runs.simulate import frame_schedule


class Dice:
    """A random policy each episode, kept where a test can see it."""

    played = None

    def __init__(self, problem, rng):
        self.problem, self.rng = problem, rng
        Dice.played, Dice.seen = [], []

    def plan(self, context):
        p = self.problem
        policy = self.rng.dirichlet(np.ones(p.n_actions), (p.horizon, p.n_states))
        Dice.played.append((context, policy))
        return policy

    def update(self, *sample):
        Dice.seen.append(sample)


LEARNERS = [
    cc.GLORL(),
    cc.GLORL(confidence_set="paper"),
    cc.GLORL(confidence_set="conversion", online_learner="gradient"),
    cc.PosteriorSampling(),
    cc.Greedy(),
    cc.BlindUCBVI(),
    cc.Informed(gap=0.1),
    cc.Uniform(),
    cc.GLORL(bonus=lambda estimate, values, width, visits: width),
    Dice,
    listings.TightGLORL,
]
every_learner = pytest.mark.parametrize(
    "learner", LEARNERS, ids=lambda x: getattr(x, "label", "own")
)


@every_learner
@pytest.mark.parametrize("contexts", ["dirichlet", "rare", "adversary"])
def test_a_run_depends_on_its_seed_alone(learner, contexts, monkeypatch):
    env = cc.random_cmdp(dim=3, contexts=contexts)
    run = cc.simulate(env, learner, episodes=300, seed=1, frames=0)
    monkeypatch.setattr(runner, "BATCH_FLOATS", 1)
    longer = cc.simulate(env, learner, episodes=400, seed=1, frames=50)
    assert np.array_equal(run.regret, longer.regret[:300])
    assert np.all(np.diff(run.regret) >= 0)
    other = cc.simulate(env, learner, episodes=400, seed=2, frames=1)
    assert not np.array_equal(other.frames.visits[-1], longer.frames.visits[-1])


@every_learner
def test_seed_zero_one_episode_and_one_dimension_work(learner):
    run = cc.simulate(cc.river(dim=1, horizon=1), learner, episodes=1, seed=0)
    assert run.regret.shape == (1,)
    assert run.frames.episodes.tolist() == [0, 1]
    assert run.to_frame().episode.tolist() == [1]


@pytest.mark.parametrize("link", ["linear", "logit"])
@pytest.mark.parametrize("contexts", ["dirichlet", "corners"])
def test_regret_is_the_textbook_difference_of_values(link, contexts):
    env = cc.random_cmdp(link, dim=3, contexts=contexts, start=[2, 0])
    run = cc.simulate(env, Dice, episodes=30, seed=3)
    gaps = [(plain.values(env, x) - plain.values(env, x, policy))[0] for x, policy in Dice.played]
    assert run.episode_regret == pytest.approx(np.array(gaps)[range(30), [2, 0] * 15])
    assert np.array_equal([x for x, _ in Dice.played], env.draw_contexts(30, seed=3))


@pytest.mark.parametrize("link", ["linear", "logit"])
def test_samples_follow_the_true_model(link):
    env = cc.random_cmdp(link, n_states=3, n_actions=2, contexts=[[0.3, 0.7]])
    cc.simulate(env, Dice, episodes=3000, frames=0)
    state, action, reward, next_state = np.array([sample[1:] for sample in Dice.seen]).T
    for s, a in np.ndindex(3, 2):
        here = (state == s) & (action == a)
        seen = [*(np.mean(next_state[here] == t) for t in range(3)), reward[here].mean()]
        true = [*env.transitions(env.probe)[s, a], env.rewards(env.probe)[s, a]]
        assert seen == pytest.approx(true, abs=2 / np.sqrt(here.sum()))


def test_the_adversary_picks_the_corner_with_the_largest_sum_of_widths():
    cc.simulate(cc.river(dim=3, contexts="adversary"), Dice, episodes=100)
    Z = np.tile(np.eye(3), (3, 3, 1, 1))
    for k, (x, _) in enumerate(Dice.played):
        widths = np.sqrt(np.einsum("sajj->saj", np.linalg.inv(Z))).sum((0, 1))
        assert widths @ x == pytest.approx(widths.max())
        for _, s, a, _, _ in Dice.seen[5 * k : 5 * k + 5]:
            Z[s, a] += np.outer(x, x)


def test_memory_grows_only_by_the_curves():
    def peak(episodes):
        tracemalloc.start()
        cc.simulate(cc.river(), cc.GLORL(), episodes=episodes)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    cc.simulate(cc.river(), cc.GLORL(), episodes=1)
    assert peak(220_000) - peak(20_000) < 200_000 * 5 * 8


def test_a_run_too_large_for_memory_is_refused_at_once():
    with pytest.raises(ValueError, match=r"GB.*Lower episodes"):
        cc.simulate(cc.river(), cc.GLORL(), episodes=1e13)


def test_a_long_run_reports_progress_and_stops_on_ctrl_c():
    fractions = []

    def interrupt(fraction):
        fractions.append(fraction)
        if len(fractions) == 5:
            raise KeyboardInterrupt

    with listening(Listener(interrupt)), pytest.raises(KeyboardInterrupt):
        cc.simulate(cc.river(), cc.GLORL(), episodes=10_000_000, frames=0)
    assert 0 < fractions[0] < fractions[-1] < 0.01


def test_a_run_pickles():
    run = cc.simulate(cc.clinic("logit"), cc.GLORL(), episodes=50)
    copy = pickle.loads(pickle.dumps(run))
    assert np.array_equal(cc.simulate(copy.env, copy.learner, episodes=50).regret, run.regret)


@pytest.mark.parametrize("episodes", [1, 7, 99, 105, 10_000, 10**7])
def test_frames_are_dense_early_and_end_with_the_run(episodes):
    marks = frame_schedule(episodes, 100)
    assert len(marks) == min(100, episodes + 1)
    assert marks[:2].tolist() == [0, 1]
    assert marks[-1] == episodes
    assert np.all(np.diff(marks) > 0)


def test_the_core_loads_no_interface_library():
    code = (
        "import sys, cmdp_core as cc; cc.simulate(cc.river(), cc.GLORL(), episodes=1);"
        "print({'streamlit', 'plotly', 'IPython', 'ipywidgets'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
