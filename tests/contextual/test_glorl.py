import numpy as np
import pytest
from contextual import plain
from scipy.stats import norm

import cmdp_core as cc

both_links = pytest.mark.parametrize("link", ["linear", "logit"])
probit = cc.Link(mean=lambda z: [norm.cdf(z[0]), norm.sf(z[0])], alpha=0.24, beta=0.4)


@pytest.mark.parametrize(
    ("link", "kind"),
    [
        *(
            (link, kind)
            for link in ("linear", "logit")
            for kind in ("tight", "paper", "conversion")
        ),
        (probit, "paper"),
    ],
    ids=str,
)
def test_the_listing_gives_the_same_run(link, kind):
    env = cc.random_cmdp(link, n_states=2 if link is probit else 3, n_actions=2, horizon=3, seed=1)
    episodes, lower = 300 if kind == "tight" else 40, []

    class Certified(plain.glorl(link, kind)):
        def plan(self, context):
            actions = super().plan(context)
            lower.append(plain.lower_values(self, actions)[0])
            return actions

    copy = cc.simulate(env, Certified, episodes=episodes, seed=4, frames=0)
    run = cc.simulate(env, cc.GLORL(confidence_set=kind, certify=True), episodes=episodes, seed=4)
    assert run.regret == pytest.approx(copy.regret, abs=1e-9)
    assert run.upper_value == pytest.approx(copy.upper_value, abs=1e-8)
    assert run.lower_value == pytest.approx(lower, abs=1e-8)


@pytest.mark.parametrize(
    ("link", "kind"), [("linear", "tight"), ("logit", "tight"), ("linear", "paper")]
)
def test_the_listing_gives_the_same_frames(link, kind):
    env, made = cc.random_cmdp(link, n_states=3, n_actions=2, horizon=3), []

    def keep(problem, rng):
        made.append(plain.glorl(link, kind)(problem, rng))
        return made[0]

    copies = cc.simulate(env, keep, episodes=60, frames=8).frames
    frames = cc.simulate(env, cc.GLORL(confidence_set=kind), episodes=60, frames=8).frames
    for name in "visits", "policy", "q", "center", "shape", "radius_squared":
        assert getattr(frames, name) == pytest.approx(getattr(copies, name), abs=1e-7), name
    listing, twin = made[0], made[0].sets[0, 1]
    listing.plan(env.probe)
    shadow = twin.radius_squared * np.linalg.inv(twin.matrix)[:2, :2]
    assert frames.shape[-1, 0, 1, 0] == pytest.approx(shadow)
    next_values = listing.q[1].max(1)
    assert frames.estimate[-1, 0] == pytest.approx(listing.reward + listing.estimate @ next_values)
    assert frames.unclipped_q[-1, 0] == pytest.approx(listing.backup(next_values, 3)[1])


# Mean regret after 10,000 episodes, from independent implementations; but the 104 is our own.
RIVER_TABLE = {
    "linear": [189, 91, 6000, 11_566, 14_387, 16_813],
    "logit": [351, 104, 2300, 8403, 13_611, 13_636],
}


@both_links
def test_mean_regret_on_the_default_river(link):
    paper = cc.GLORL(confidence_set="paper")
    learners = [
        cc.GLORL(),
        cc.PosteriorSampling(),
        cc.Greedy(),
        cc.BlindUCBVI(),
        paper,
        cc.Uniform(),
    ]
    regrets = cc.race(cc.river(link), learners, episodes=10_000, seeds=range(20))[..., -1]
    assert regrets[0].mean() < {"linear": 250, "logit": 390}[link]
    error_of_difference = regrets.std(1, ddof=1) * np.sqrt(2 / 20)
    assert np.all(np.abs(regrets.mean(1) - RIVER_TABLE[link]) < 3 * error_of_difference)


def test_riverswim_regret():
    regrets = cc.race(cc.river_swim(), [cc.GLORL()], episodes=1000, seeds=range(10))
    assert regrets[..., -1].mean() == pytest.approx(280, rel=0.15)


@both_links
@pytest.mark.parametrize("kind", ["tight", "paper", "conversion"])
def test_sets_cover_and_then_values_are_sandwiched(link, kind):
    def measure(run):
        chain = [run.lower_value, run.policy_value, run.optimal_value, run.upper_value]
        ordered = np.all(np.diff(chain, axis=0) >= -1e-9, axis=0)
        certified = run.certificate >= run.episode_regret - 1e-9
        return run.covered.all(), (run.optimistic & ordered & certified)[run.covered].all()

    learner = cc.GLORL(confidence_set=kind, certify=True)
    results = cc.race(cc.river(link), [learner], episodes=1000, seeds=range(200), measure=measure)
    assert results[0, :, 0].mean() >= 0.9
    assert results[0, :, 1].all()


@both_links
@pytest.mark.parametrize("contexts", ["corners", "drifting", "collinear", "rare", "adversary"])
def test_optimism_holds_on_every_stream(link, contexts):
    env = cc.random_cmdp(link, dim=4, contexts=contexts, seed=5)
    run = cc.simulate(env, cc.GLORL(regularizer=1e-4), episodes=3000, frames=0)
    assert run.covered.mean() > 0.9
    assert run.optimistic[run.covered].all()
    assert np.isfinite(run.upper_value).all()


def test_the_flags_are_what_the_frames_show():
    env = cc.river("linear", contexts=[[0.8, 0.2]])
    learner = cc.GLORL(radius_scale=0.3)
    run = cc.simulate(env, learner, episodes=400, frames=401, seed=1)
    frames, offset = run.frames, env.weights - run.frames.center
    inside = np.einsum("fsami,fsamij,fsamj->fsa", offset, np.linalg.inv(frames.shape), offset) <= 1
    above = (frames.q >= env.optimal_q(env.probe) - 1e-9).all((1, 2, 3))
    assert learner.standing == "heuristic"
    assert 0 < above.mean() < 1
    assert np.array_equal(run.optimistic, above[:-1])
    assert not inside.all()
    assert not run.covered[~inside.all((1, 2))[:-1]].any()


def test_mistakes_count_the_costly_episodes():
    run = cc.simulate(cc.river(), cc.GLORL(), episodes=500)
    assert run.mistakes(0.3)[-1] == np.sum(np.diff(run.regret, prepend=0) >= 0.3) > 0
    with pytest.raises(ValueError, match="certify=True"):
        _ = run.certificate


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"confidence_set": "loose"}, "confidence_set must be one of"),
        ({"delta": 1}, "delta"),
        ({"delta": float("nan")}, "delta"),
        ({"regularizer": 1e-8}, "regularizer"),
        ({"radius_scale": -1}, "radius_scale"),
        ({"support": [0]}, "need confidence_set='conversion'"),
        ({"confidence_set": "conversion", "support": [2]}, "support.*from 0 to 1"),
    ],
)
def test_bad_options_name_their_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        cc.simulate(cc.river(), cc.GLORL(**options), episodes=1)
