import numpy as np
import pytest
from scipy import stats

import cmdp_core as cc

STEPS = cc.Curve("steps", [1, 2, 3])


def walk_is_short(*, limit=1.0, runs=200, seed=0):
    """A walk stays near 0.

    Its mean is at most the limit."""
    walks = np.random.default_rng(seed).normal(0.1, 1, (runs, 3)).cumsum(1)
    return cc.Comparison(STEPS, cc.Curve("position", walks), "<=", cc.Curve("limit", limit))


def test_a_function_is_a_check_with_its_own_settings_and_picture():
    result = cc.check(walk_is_short, runs=400)
    assert result.settings == {"limit": 1.0, "runs": 400, "seed": 0}
    assert (result.check.title, result.verdict) == ("A walk stays near 0", "holds")
    assert "Its mean is at most the limit." in cc.check_plot(result).says
    assert cc.check(walk_is_short, limit=-1).verdict == "fails"
    assert cc.check(walk_is_short, limit=0.3, runs=5).verdict == "undecided"


def test_samples_get_intervals_that_hold_together():
    samples = np.random.default_rng(0).random((20, 3))
    tail = 0.01 / 3
    band = cc.Comparison(STEPS, cc.Curve("y", samples), "≤", cc.Curve("1", 1)).band
    expected = stats.ttest_1samp(samples, 0).confidence_interval(1 - tail)
    assert band.high == pytest.approx(expected.high)
    band = cc.Comparison(STEPS, cc.Curve("y", samples < 0.3), "≤", cc.Curve("1", 1)).band
    expected = stats.binomtest(int((samples[:, 0] < 0.3).sum()), 20).proportion_ci(1 - tail)
    assert (band.low[0], band.high[0]) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(
    ("measured", "relation", "cause"),
    [
        ([1, 2], "≤", "one value for each of the 3 points"),
        ([1, 2, 3], "<", "relation must be one of"),
        (cc.mean_band(np.eye(3)), "≤", "the samples themselves"),
    ],
)
def test_a_bad_comparison_is_named(measured, relation, cause):
    with pytest.raises(ValueError, match=cause):
        cc.Comparison(STEPS, cc.Curve("y", measured), relation, cc.Curve("1", 1))


def test_a_bad_check_is_named():
    with pytest.raises(ValueError, match="must return a Comparison"):
        cc.check(lambda: True)
    with pytest.raises(ValueError, match=r"'walk_is_short' cannot take.*'dim'"):
        cc.check(walk_is_short, dim=3)
