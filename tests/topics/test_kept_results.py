"""A race reruns only the learners that a change concerns, and draws what a fresh one would."""

from functools import partial

import numpy as np
import pytest

import cmdp_core as cc
from cmdp_core.runs.learners import label_of
from cmdp_core.studies import averages
from cmdp_lab.pages.shared import kept

RACES = {
    "regret": {"learners": "tight,uniform", "episodes": 700, "radius_scale": 0.3},
    "lower-bound": {"learners": "tight", "episodes": 700, "blocks": 2},
    "linexp3": {"view": "race", "learners": "uniform", "episodes": 200},
}
EVERYONE = None


@pytest.fixture
def played(monkeypatch):
    """The labels of the learners that have been run."""
    labels = set()

    def simulate(env, learner, **options):
        labels.add(label_of(learner))
        return cc.simulate(env, learner, **options)

    kept._kept_under.cache_clear()
    monkeypatch.setattr(averages, "simulate", simulate)
    return labels


@pytest.mark.parametrize(
    ("page", "change", "rerun"),
    [
        ("regret", {"axes": "linear", "band": "mean", "epsilon": 1}, set()),
        ("regret", {"learners": "uniform"}, set()),
        ("regret", {"learners": "tight,greedy,uniform"}, {"Greedy"}),
        ("regret", {"epsilon": 0.2}, EVERYONE),  # between the slider's stops
        ("regret", {"seed": 1}, EVERYONE),
        ("regret", {"contexts": "corners"}, EVERYONE),
        ("lower-bound", {"axes": "linear", "singles": True}, set()),
        ("lower-bound", {"learners": "tight,greedy"}, {"Greedy"}),
        ("lower-bound", {"tuned": True}, EVERYONE),
        ("linexp3", {"learners": "greedy,uniform"}, {"Greedy"}),
        ("linexp3", {"dim": 3}, EVERYONE),
    ],
)
def test_a_change_reruns_only_what_it_must(page, change, rerun, played):
    before = cc.scene(page, **RACES[page])
    everyone = set(played)
    played.clear()
    after = cc.scene(page, **RACES[page] | change)
    assert played == (everyone if rerun is EVERYONE else rerun)
    kept._kept_under.cache_clear()
    assert before.id != after.id == cc.scene(page, **RACES[page] | change).id


def test_a_learner_added_to_the_hump_runs_alone(played):
    hump = partial(cc.scene, "lower-bound", view="hump", episodes=200, blocks=2)
    hump(learners="informed,tight")
    played.clear()
    after = hump(learners="informed,tight,greedy")
    assert played == {"Greedy"}
    kept._kept_under.cache_clear()
    assert after.id == hump(learners="informed,tight,greedy").id


def test_a_users_learner_is_run_as_it_now_stands():
    class OneAction:
        action = 0

        def __init__(self, problem, rng):
            self.shape = problem.horizon, problem.n_states

        def plan(self, context):
            return np.full(self.shape, self.action)

        def update(self, *experience):
            pass

    def race():
        return cc.scene("regret", learners=[OneAction], episodes=100, runs=1).id

    first, again = race(), race()
    OneAction.action = 1
    assert first == again != race()
