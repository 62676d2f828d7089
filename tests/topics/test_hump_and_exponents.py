import numpy as np
import pytest
from scipy import stats

import cmdp_core as cc
from cmdp_core.studies.exponents import fit_exponent
from cmdp_core.studies.hump import bound_peak, gaps_around_peak, hump, peak_of, peak_scaling

X = np.array([1.0, 2, 4, 8, 16])
SIZES = {"n_states": 3, "n_actions": 3, "dim": 2, "horizon": 5}


def test_one_row_is_fitted_as_scipy_fits_it():
    y = 3 * X**0.7 * np.random.default_rng(0).lognormal(0, 0.1, 5)
    fit, line = fit_exponent(X, y), stats.linregress(np.log(X), np.log(y))
    low, high = stats.t.interval(0.95, 3, line.slope, line.stderr)
    assert fit == pytest.approx((line.slope, low, high, np.exp(line.intercept)))


def test_the_interval_covers_although_each_row_shares_its_luck():
    rng = np.random.default_rng(0)
    fits = [fit_exponent(X, X**0.5 * rng.gamma(30, 1 / 30, (8, 5)).cumprod(1)) for _ in range(400)]
    assert 0.9 < np.mean([fit.low < 0.5 < fit.high for fit in fits]) < 0.98


@pytest.mark.parametrize(
    ("x", "y", "words"),
    [
        ([1, 2, 4], [1, 0, 2], "y must be positive"),
        ([1, 2], [1, 2], "different x"),
        (X, [1], "shape"),
    ],
)
def test_what_cannot_be_fitted_is_refused(x, y, words):
    with pytest.raises(ValueError, match=words):
        fit_exponent(x, y)


@pytest.mark.parametrize("link", ["linear", "logit"])
def test_every_learners_average_is_above_the_bound_at_every_gap(link):
    learners = [cc.Informed, cc.PosteriorSampling(), cc.Greedy(), cc.BlindUCBVI(), cc.Uniform()]
    learners += [cc.GLORL(confidence_set=name) for name in ("tight", "paper", "conversion")]
    options = {"gaps": np.geomspace(0.01, 0.45, 5), "episodes": np.array([40, 300]), "blocks": 6}
    found = hump(learners, link=link, **options, **SIZES)
    for blocks in found.regret:
        assert np.all(cc.mean_band(blocks.reshape(6, -1)).high >= found.bound.ravel())


def test_the_bounds_peak_agrees_with_a_fine_grid():
    gaps = np.geomspace(0.01, 0.3, 300)
    best = max(cc.regret_lower_bound(episodes=500, gap=gap, **SIZES)[-1] for gap in gaps)
    assert bound_peak(episodes=500, **SIZES) == pytest.approx(best, rel=1e-4)


def test_a_parabolas_peak_is_found_between_its_points():
    gaps = gaps_around_peak(episodes=1000, **SIZES)
    regret = np.array([[9], [11]]) - np.log(gaps / 0.075) ** 2
    assert peak_of(gaps, regret) == pytest.approx([9, 11], abs=1e-3)


def test_the_informed_peak_grows_like_the_root_of_the_episodes():
    found = peak_scaling("episodes", [200, 800, 3200], blocks=20, **SIZES)
    assert found.exponent.low < 0.5 < found.exponent.high < 0.7
    assert np.all(found.peaks.mean(0) > found.bound)
    with pytest.raises(ValueError, match="Raise episodes"):
        peak_scaling("episodes", [5, 10, 20], **SIZES)
