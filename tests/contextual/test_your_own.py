import numpy as np
import pytest
from scipy.special import softmax

import cmdp_core as cc


def logit_by_hand(scores):
    return softmax(np.append(scores, 0))


def test_your_copy_of_the_logit_link_gives_the_built_in_run():
    built_in = cc.river("logit")
    link = cc.Link(mean=logit_by_hand, alpha=built_in.problem.alpha, beta=1)
    yours = cc.ContextualMDP(link, built_in.weights, built_in.reward_weights, horizon=5)
    learner = cc.GLORL(confidence_set="paper", radius_scale=1e-5)
    ours, theirs = (cc.simulate(env, learner, episodes=100) for env in (built_in, yours))
    assert theirs.regret == pytest.approx(ours.regret)
    assert theirs.frames.center == pytest.approx(ours.frames.center, abs=1e-6)
    ons, twin = cc.ONS.for_problem(yours.problem), cc.ONS.for_problem(built_in.problem)
    for estimator in ons, twin:
        estimator.update([[1, 0], [0.5, 0.5]], [2, 0])
    assert ons.center == pytest.approx(twin.center)


def test_the_tight_set_refuses_your_link_and_names_the_way_out():
    env = cc.random_cmdp(cc.Link(mean=logit_by_hand, alpha=0.01, beta=1))
    with pytest.raises(ValueError, match="confidence_set='paper'"):
        cc.simulate(env, cc.GLORL(), episodes=1)


def test_a_link_that_stops_giving_distributions_is_named():
    def breaks(scores):
        return logit_by_hand(scores[:1]) if scores[0] != 0 else [0.5, 0.7]

    env = cc.random_cmdp(cc.Link(mean=breaks, alpha=0.1, beta=1), n_states=2)
    with pytest.raises(ValueError, match=r"mean\(\[0.0\]\).*sums to 1.2"):
        cc.simulate(env, cc.GLORL(confidence_set="paper"), episodes=5)
    with pytest.raises(ValueError, match=r"must have shape \(3\)"):
        cc.random_cmdp(cc.Link(mean=breaks, alpha=0.1, beta=1), n_states=3)
    with pytest.raises(ValueError, match="beta"):
        cc.Link(mean=breaks, alpha=0.5, beta=0.1)


def always(plan):
    class Fixed:
        def __init__(self, problem, rng):
            Fixed.problem = problem

        def plan(self, context):
            context[:] = np.nan
            return plan

        def update(self, context, state, action, reward, next_state):
            context[:] = np.nan

    return Fixed


def test_your_learner_sees_no_truth_and_cannot_spoil_the_run():
    env, learner = cc.river("logit"), always(np.full((5, 3, 3), 1 / 3).tolist())
    run = cc.simulate(env, learner, episodes=50)
    assert run.regret == pytest.approx(cc.simulate(env, cc.Uniform(), episodes=50).regret)
    assert all(isinstance(value, str | int | float) for value in vars(learner.problem).values())
    assert run.covered is run.optimistic is None


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        (np.full((5, 3), 3), r"Fixed.plan\(context\) must hold actions from 0 to 2"),
        (np.full((5, 3), -1), "actions from 0 to 2"),
        (np.full((5, 3), 0.5), "actions from 0 to 2"),
        (np.full((5, 3, 3), 0.5), "sums to 1.5"),
        (np.zeros((3, 5)), r"shape \(5, 3\) or \(5, 3, 3\)"),
        (None, "shape"),
    ],
)
def test_a_bad_plan_is_named(plan, cause):
    with pytest.raises(ValueError, match=cause):
        cc.simulate(cc.river(), always(plan), episodes=1)


def test_an_instance_in_place_of_the_class_is_explained():
    with pytest.raises(ValueError, match="the class itself"):
        cc.simulate(cc.river(), always(None)(None, None), episodes=1)
