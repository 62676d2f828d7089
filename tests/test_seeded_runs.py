"""A seed gives the run that it gave. Change a recorded number only with a line in the changelog."""

import json
from pathlib import Path

import pytest

import cmdp_core as cc

RECORDED = Path(__file__).parent / "stored" / "seeded-runs.json"
CONTEXTUAL = [
    cc.GLORL(),
    cc.GLORL(confidence_set="paper", radius_scale=0.001),
    cc.GLORL(confidence_set="conversion", online_learner="gradient", radius_scale=0.001),
    cc.PosteriorSampling(),
    cc.Greedy(),
    cc.BlindUCBVI(),
    cc.Informed(gap=0.1),
    cc.Uniform(),
]
ADVERSARIAL = [
    cc.LinExp3(),
    cc.LinExp3(tuning="loss"),
    cc.LinExp3(inverse="exact"),
    cc.EpsilonGreedy(),
    cc.FollowTheLeader(),
    cc.Greedy(),
    cc.Uniform(),
]
CASES = {
    "linear": (cc.river("linear"), CONTEXTUAL),
    "logit": (cc.river("logit"), CONTEXTUAL),
    "invest": (cc.invest(), ADVERSARIAL),
}


def regrets(key):
    env, learners = CASES[key]
    return cc.race(env, learners, episodes=1000, seeds=[3])[:, 0, -1].tolist()


@pytest.mark.parametrize("key", CASES)
def test_each_learner_has_its_recorded_regret(key):
    assert regrets(key) == pytest.approx(json.loads(RECORDED.read_text())[key], rel=1e-8)


@pytest.mark.parametrize("key", CASES)
def test_the_papers_learner_alone_has_its_recorded_regret(key):
    """This has little to compile, so CI runs it on every series of numba."""
    env, learners = CASES[key]
    regret = cc.race(env, learners[:1], episodes=1000, seeds=[3])[0, 0, -1]
    assert regret == pytest.approx(json.loads(RECORDED.read_text())[key][0], rel=1e-8)
