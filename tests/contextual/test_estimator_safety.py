"""An estimator is right or says why not, whatever is done to it."""

import copy
import signal
import threading

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, ndtr, softmax

import cmdp_core as cc

KINDS = [cc.ONS, cc.TightONS, cc.Conversion]
PROBIT = cc.Link(mean=lambda z: [ndtr(z[0]), ndtr(-z[0])], alpha=0.24, beta=0.4)
RNG = np.random.default_rng(0)
XS, YS = RNG.dirichlet([1, 1], 40), RNG.integers(2, size=40)


def logistic(scores):
    return softmax(np.append(scores, 0))


def state_of(estimator):
    parts = estimator.center, estimator.matrix, estimator.radius_squared, estimator.n_samples
    return np.concatenate([np.ravel(part) for part in parts]).tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_the_norm_bound_is_asked_for_and_then_the_truth_is_found(kind):
    with pytest.raises(ValueError, match="norm_bound must be given for the logit link"):
        kind("logit", n_states=2, dim=1)
    estimator, truth = kind("logit", n_states=2, dim=1, norm_bound=5), [[np.log(99)]]
    next_states = np.random.default_rng(0).random(20_000) > 0.99
    assert estimator.track(np.ones((20_000, 1)), next_states, truth).max() <= 1
    assert estimator.predict([1])[0] == pytest.approx(0.99, abs=0.01)


@pytest.mark.parametrize(
    ("link", "options", "cause"),
    [
        (cc.Link(logistic, 100, 100), {}, "alpha must be at most the link's curvature"),
        (cc.Link(logistic, 0.01, 0.2), {}, "beta must be at least .* 0.25 at the scores"),
        (PROBIT, {"norm_bound": 1.1}, r"which is 0.218 .* = 1.1\."),
        (PROBIT, {"context_bound": 2}, "alpha must be"),
        (cc.Link(lambda z: logistic(z * [1, 2]), 1e-3, 1), {"n_states": 3}, "gradient"),
    ],
)
def test_a_false_claim_about_a_link_is_refused(link, options, cause):
    options = {"n_states": 2, "norm_bound": 1} | options
    with pytest.raises(ValueError, match=cause):
        cc.ONS(link, dim=2, **options)
    with pytest.raises(ValueError, match=cause):
        cc.random_cmdp(link, **options)


@pytest.mark.parametrize(
    ("link", "n_states", "bound"),
    [
        (PROBIT, 2, 1),
        (cc.Link(logistic, cc.logit_alpha(6, 4), 0.5), 6, 4),
        (cc.Link(logistic, cc.logit_alpha(3, 30), 0.5), 3, 30),
        (cc.Link(lambda z: np.clip([0.5 + z[0], 0.5 - z[0]], 0, 1), 1, 1), 2, 0.5),
        (cc.Link(lambda z: logistic(z).astype(np.float32), 0.05, 0.5), 3, 1),
    ],
)
def test_a_true_claim_passes_even_with_nothing_to_spare(link, n_states, bound):
    env = cc.random_cmdp(link, n_states=n_states, norm_bound=bound)
    assert cc.check("curvature", env=env).verdict == "holds"


def test_the_curvature_check_looks_where_the_link_is_used():
    assert cc.check("curvature", link=PROBIT).verdict == "holds"
    assert cc.check("curvature", link=PROBIT, score_bound=3).verdict == "fails"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("link", ["linear", "logit"])
@pytest.mark.parametrize("way", ["joblib", "read-only", "shallow copy"])
def test_a_stored_estimator_goes_on_as_the_original_does(tmp_path, kind, link, way):
    original = kind(link, n_states=2, dim=2, norm_bound=2)
    original.update(XS, YS)
    joblib.dump(original, tmp_path / "set")
    loaded = joblib.load(tmp_path / "set", mmap_mode="r" if way == "read-only" else None)
    loaded, before = copy.copy(original) if way == "shallow copy" else loaded, state_of(original)
    loaded.update(XS[0], 1)
    assert state_of(original) == before
    original.update(XS[0], 1)
    assert state_of(loaded) == state_of(original) != before


@pytest.mark.parametrize("samples", [1, 40])
def test_a_link_that_raises_leaves_the_estimator_as_it_was(samples):
    calls_left = [np.inf]

    def mean(z):
        calls_left[0] -= 1
        if calls_left[0] <= 0:
            raise ZeroDivisionError
        return [expit(z[0]), expit(-z[0])]

    ons = cc.ONS(cc.Link(mean, 0.1, 1), n_states=2, dim=2, norm_bound=1)
    before, calls_left[0] = state_of(ons), samples
    with pytest.raises(ZeroDivisionError):
        ons.update(XS[:samples], YS[:samples])
    assert state_of(ons) == before


def test_a_bad_sample_late_in_a_long_batch_leaves_it_as_it_was():
    ons = cc.ONS("linear", n_states=2, dim=2)
    before = state_of(ons)
    with pytest.raises(ValueError, match=r"next_state\[39\] is 2"):
        ons.update(XS, np.append(YS[:-1], 2))
    assert state_of(ons) == before


def test_ctrl_c_stops_a_large_update():
    ons = cc.TightONS("logit", n_states=20, dim=20, norm_bound=1)
    contexts = np.full((100_000, 20), 0.05)  # a minute's work
    ons.update(contexts[0], 0)
    before, timer = state_of(ons), threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        ons.update(contexts, np.zeros(len(contexts)))
    assert state_of(ons) == before


def test_later_tables_are_matched_with_the_first_by_label():
    table = pd.DataFrame(XS, columns=["age", "bmi"])
    plain, labelled = (cc.ONS("linear", n_states=2, dim=2) for _ in range(2))
    plain.update(XS, YS)
    labelled.update(table[:20], YS[:20])
    labelled.update(table[["bmi", "age"]][20:39], YS[20:39])
    labelled.update(table.iloc[39, ::-1], YS[39])
    assert state_of(labelled) == state_of(plain)
    assert labelled.predict(table.iloc[0, ::-1]).tolist() == plain.predict(XS[0]).tolist()
    with pytest.raises(ValueError, match="weight"):
        labelled.update(table.rename(columns={"bmi": "weight"}), YS)
    with pytest.raises(ValueError, match=r"next_state\.loc"):
        labelled.update(table[::-1], pd.Series(YS))
