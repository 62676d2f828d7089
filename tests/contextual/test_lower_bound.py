import math

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import brentq
from scipy.special import rel_entr

import cmdp_core as cc

SIZES = {"n_states": 4, "n_actions": 3, "dim": 2, "horizon": 5}


def plain_bound(n_states, n_actions, dim, horizon, episodes, gap):
    rho, p, costs = 1 / horizon, 1 / n_actions, []
    for k in range(episodes):
        t = k // dim
        visits = t // (n_states - 2) + t * (horizon - 1) * rho / n_states
        information = visits * (1 - rho) * -0.5 * math.log(1 - 4 * gap**2) / n_actions

        def excess(q, information=information):
            return rel_entr(p, q) + rel_entr(1 - p, 1 - q) - information

        q = 1.0 if excess(1 - 1e-15) < 0 else brentq(excess, p, 1 - 1e-15, xtol=1e-15)
        costs.append(gap * sum((1 - rho) ** i for i in range(1, horizon)) * (1 - q))
    return np.cumsum(costs)


@pytest.mark.parametrize("sizes", [(3, 2, 1, 2), (4, 3, 2, 5), (7, 9, 8, 10)])
@pytest.mark.parametrize("gap", [0, 1e-7, 0.02, 0.3, 0.499])
def test_the_curve_matches_its_plain_version(sizes, gap):
    curve = cc.regret_lower_bound(**dict(zip(SIZES, sizes, strict=True)), episodes=301, gap=gap)
    assert curve == pytest.approx(plain_bound(*sizes, 301, gap), rel=1e-6)


def test_known_values_at_the_tuned_gap():
    gap = cc.tuned_gap(**SIZES, episodes=4000)
    assert gap == pytest.approx(0.0216, abs=5e-5)
    assert cc.minimax_lower_bound(**SIZES, episodes=4000) == pytest.approx(47.9, abs=0.05)
    assert cc.regret_lower_bound(**SIZES, episodes=4000, gap=gap)[-1] == pytest.approx(
        80.4, abs=0.1
    )
    family = cc.hard_family(**SIZES, gap=gap, draws=120)
    informed, uniform = cc.family_regret(
        family, [cc.Informed(gap=gap), cc.Uniform()], episodes=4000
    )
    assert informed[:, -1].mean() == pytest.approx(120, rel=0.1)
    assert uniform[:, -1].mean() == pytest.approx(160, rel=0.02)


def test_the_closed_form_is_under_the_curve_or_refused():
    rng, refused = np.random.default_rng(0), 0
    for _ in range(300):
        sizes = dict(zip(SIZES, rng.integers([3, 2, 1, 2], 11).tolist(), strict=True))
        sizes["episodes"] = int(10 ** rng.uniform(0, 4))
        gap = cc.tuned_gap(**sizes)
        if gap <= 0.25:
            assert cc.minimax_lower_bound(**sizes) < cc.regret_lower_bound(**sizes, gap=gap)[-1]
        else:
            refused += 1
            with pytest.raises(ValueError, match="at most ¼"):
                cc.minimax_lower_bound(**sizes)
    assert 50 < refused < 250


@pytest.mark.parametrize("link", ["linear", "logit"])
@pytest.mark.parametrize("gap", [0.01, 0.05, 0.2, 0.45])
def test_every_learners_family_average_is_above_the_bound(link, gap):
    learners = [cc.GLORL(confidence_set=kind) for kind in ("tight", "paper", "conversion")]
    learners += [cc.PosteriorSampling(), cc.Greedy(), cc.BlindUCBVI(), cc.Uniform()]
    learners += [cc.Informed(gap=gap)]
    family = cc.hard_family(link, **SIZES, gap=gap, draws=30)
    bound = cc.regret_lower_bound(**SIZES, episodes=1000, gap=gap)
    for blocks in cc.family_regret(family, learners, episodes=1000):
        assert np.all(cc.mean_band(blocks, confidence=0.999).high >= bound - 1e-9)
        assert blocks[:, -1].mean() > bound[-1]


def test_a_block_hides_each_action_once_in_each_cell():
    family = cc.hard_family(**SIZES, draws=5)
    hidden = np.array([env.weights[:2, :, 2].argmax(1) for env in family]).reshape(2, 3, -1)
    assert np.all(np.sort(hidden, axis=1) == np.arange(3)[:, None])
    uniform = [cc.simulate(env, cc.Uniform(), episodes=9).regret for env in family]
    assert np.ptp(uniform, axis=0).max() < 1e-12


def test_a_band_is_students_interval():
    samples = np.random.default_rng(0).normal(size=(7, 3))
    band = cc.mean_band(samples, confidence=0.9)
    interval = stats.ttest_1samp(samples, 0).confidence_interval(0.9)
    assert np.array([band.low, band.high]) == pytest.approx(np.array(interval))
    with pytest.raises(ValueError, match="take one learner"):
        cc.mean_band([samples, samples])
