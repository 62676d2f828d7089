"""A bonus of one's own, and a Python learner that shows its insides."""

import gc
import pickle
import threading

import numba
import numpy as np
import pytest
from contextual import plain

import cmdp_core as cc
from cmdp_core import listings

plain_and_compiled = pytest.mark.parametrize(
    "wrap", [lambda f: f, numba.njit], ids=["plain", "njit"]
)


def tight_bonus(estimate, values, width, visits):
    return width * np.sqrt(((values - values.mean()) ** 2).sum())


def uses_everything(estimate, values, width, visits):
    return 0.2 * width * estimate[-1] ** 2 + values[0] / (3 + visits)


@plain_and_compiled
def test_the_sets_own_bonus_written_by_hand_gives_the_built_in_run(wrap):
    yours, ours = (
        cc.simulate(cc.river(), cc.GLORL(bonus=bonus, certify=True), episodes=300)
        for bonus in (wrap(tight_bonus), None)
    )
    for curve in "regret", "upper_value", "lower_value", "covered", "optimistic":
        assert getattr(yours, curve) == pytest.approx(getattr(ours, curve)), curve
    assert yours.frames.q == pytest.approx(ours.frames.q)
    assert yours.learner.standing == "your own"
    assert yours.learner.label == "GL-ORL (tight set, bonus=tight_bonus)"


@plain_and_compiled
def test_a_bonus_gets_what_the_listings_method_gets(wrap):
    class Varied(listings.TightGLORL):
        def bonus(self, estimate, values, width, visits):
            return uses_everything(np.moveaxis(estimate, -1, 0), values, width, visits)

    run = cc.simulate(cc.clinic(), cc.GLORL(bonus=wrap(uses_everything)), episodes=200)
    copy = cc.simulate(cc.clinic(), Varied, episodes=200)
    assert run.upper_value == pytest.approx(copy.upper_value)
    assert np.array_equal(run.optimistic, copy.optimistic)


def test_under_the_logit_link_the_width_bounds_the_error_of_the_scores():
    env, seen = cc.random_cmdp("logit", horizon=1, contexts=[[0.3, 0.7]]), []

    def record(estimate, values, width, visits):
        seen.append((np.log(estimate[:-1] / estimate[-1]), width))
        return 0.0

    run = cc.simulate(env, cc.GLORL(bonus=record), episodes=300, frames=0)
    scores, widths = (np.array(part) for part in zip(*seen, strict=True))
    errors = scores.reshape(300, 4, 3, 3) - env.weights @ env.probe
    assert run.covered.all()
    assert np.all(np.linalg.norm(errors, axis=-1).ravel() <= widths)
    assert widths[-12:].min() < widths[0] / 2


@plain_and_compiled
def test_a_bonus_may_be_infinite_but_not_nan(wrap):
    def untried_first(estimate, values, width, visits):
        return 1 / np.sqrt(visits)

    def zero_by_zero(estimate, values, width, visits):
        return values.max() / visits

    run = cc.simulate(cc.river(), cc.GLORL(bonus=wrap(untried_first)), episodes=50)
    assert np.isfinite(run.upper_value).all()
    assert not cc.watch(run).scene.non_finite()
    with pytest.raises(ValueError, match="visits starts at 0"):
        cc.simulate(cc.river(), cc.GLORL(bonus=wrap(zero_by_zero)), episodes=1)


@plain_and_compiled
def test_a_bonus_cannot_spoil_its_arguments_and_its_errors_pass_through(wrap):
    def writes(estimate, values, width, visits):
        values[0] = 0.0
        return 0.0

    def raises(estimate, values, width, visits):
        if visits > 3:
            raise KeyError("mine")
        return width

    with pytest.raises(ValueError, match="read-only"):
        cc.simulate(cc.river(), cc.GLORL(bonus=wrap(writes)), episodes=1)
    with pytest.raises(KeyError, match="mine"):
        cc.simulate(cc.river(), cc.GLORL(bonus=wrap(raises)), episodes=50)


@pytest.mark.parametrize(
    ("bonus", "cause"),
    [
        (0.5, "bonus must be a function"),
        (lambda values, width: 0, r"must take \(estimate, values, width, visits\)"),
        (lambda p, v, w, n: w * v, r"one number, not an array of shape \(3,\)"),
        (lambda estimate, values, visits, width: 0, "its visits stands in the place of width"),
        (lambda p, v, w, n: None, "not nan or None"),
    ],
)
def test_a_bad_bonus_is_named(bonus, cause):
    with pytest.raises(ValueError, match=cause):
        cc.simulate(cc.river(), cc.GLORL(bonus=bonus), episodes=1)


def test_a_compiled_bonus_takes_a_signature_and_pickles_and_is_never_confused_with_another():
    def scaled(factor):
        signature = "float64(float64[:], float64[:], float64, int64)"
        return cc.GLORL(bonus=numba.njit(signature)(lambda p, v, w, n: factor * w))

    learners = [scaled(0.1), scaled(3.0), pickle.loads(pickle.dumps(scaled(0.1)))]
    small, large, copy = cc.race(cc.river(), learners, episodes=500, seeds=2)
    assert np.array_equal(small, copy)
    assert not np.array_equal(small, large)


class Shrunken(listings.TightONS):
    def __init__(self, problem, delta):
        super().__init__(problem, delta)
        self.radius_squared /= 30


class Overconfident(listings.TightGLORL):
    transition_set = Shrunken

    def bonus(self, *arguments):
        return -0.1 * super().bonus(*arguments)


def test_a_python_learner_is_audited_on_what_it_shows():
    env, log = cc.river(), []

    class Logged(Overconfident):
        def plan(self, x):
            actions = super().plan(x)
            held = []
            for sets, truth in (self.sets, env.weights), (self.reward_sets, env.reward_weights):
                for pair, one in sets.items():
                    offset = np.atleast_2d(truth[pair] - one.center)
                    held.append(np.trace(offset @ one.matrix @ offset.T) <= one.radius_squared)
            optimal = env.rewards(x) + np.einsum(
                "sat,ht->hsa", env.transitions(x), plain.values(env, x)[1:]
            )
            log.append((all(held), np.all(self.q >= optimal - 1e-9)))
            return actions

    run = cc.simulate(env, Logged, episodes=150, frames=0)
    assert np.array_equal(np.column_stack([run.covered, run.optimistic]), log)
    assert not run.covered.all()
    assert 0 < run.optimistic.mean() < 1


def test_a_python_learner_gets_the_pictures_of_what_it_shows():
    scene = cc.watch(cc.simulate(cc.river(), Overconfident, episodes=150)).scene
    built_in = cc.watch(cc.simulate(cc.river(), cc.GLORL(), episodes=150)).scene
    assert scene.panels[0].title == built_in.panels[0].title
    assert scene.panels[1].title == "Its Q̃ against Q*"
    assert [notice[:13] for notice in scene.notices] == ["Some set miss", "Q̃ fell below"]
    assert "Ṽ, unproved" in set(scene.data.series)
    assert not scene.non_finite()


def test_the_compiled_sets_serve_a_listing():
    class Fast(listings.TightGLORL):
        transition_set, reward_set = cc.TightONS.for_problem, cc.RewardSet.for_problem

    fast, ours = (cc.simulate(cc.river(), one, episodes=60, frames=3) for one in (Fast, cc.GLORL()))
    assert fast.upper_value == pytest.approx(ours.upper_value)
    assert fast.frames.shape == pytest.approx(ours.frames.shape)


class Jittery:
    """Its plans use up random numbers."""

    def __init__(self, problem, rng):
        self.rng, self.shape = rng, (problem.horizon, problem.n_states, problem.n_actions)

    def plan(self, context):
        self.q = self.rng.random(self.shape)
        return self.q.argmax(-1)

    def update(self, *sample):
        pass


def test_frames_do_not_disturb_a_learner_and_one_that_cannot_be_copied_still_runs():
    class Locked(Jittery):
        def __init__(self, problem, rng):
            super().__init__(problem, rng)
            self.lock = threading.Lock()

    bare = cc.simulate(cc.river(), Jittery, episodes=30, frames=0)
    framed, locked = (cc.simulate(cc.river(), one, episodes=30) for one in (Jittery, Locked))
    assert np.array_equal(bare.regret, framed.regret)
    assert np.array_equal(bare.upper_value, locked.upper_value)
    assert framed.frames.q.shape == (31, 5, 3, 3)
    assert locked.frames.q is None


def test_q_may_have_a_row_for_after_the_last_step():
    class Padded(Jittery):
        def plan(self, context):
            actions, self.q = super().plan(context), np.pad(self.q, ((0, 1), (0, 0), (0, 0)))
            return actions

    padded, bare = (cc.simulate(cc.river(), one, episodes=5) for one in (Padded, Jittery))
    assert np.array_equal(padded.upper_value, bare.upper_value)


def test_attributes_of_those_names_that_hold_something_else_are_left_alone():
    class Other(Jittery):
        sets = frozenset({1})

        def plan(self, context):
            actions, self.q = super().plan(context), np.zeros((3, 3))
            return actions

    run = cc.simulate(cc.river(), Other, episodes=5)
    assert run.covered is run.optimistic is run.frames.q is run.frames.center is None


def test_a_list_of_runs_is_a_race_in_which_no_two_look_alike():
    plays = [(cc.GLORL(), 300, 0), (cc.GLORL(), 300, 1), (Jittery, 100, 0), (cc.Uniform(), 300, 0)]
    runs = [cc.simulate(cc.river(), one, episodes=n, seed=seed) for one, n, seed in plays]
    scene = cc.watch(runs).scene
    lines = [trace for trace in scene.frame()["panels"][0]["data"] if trace["mode"] == "lines"]
    assert [line["y"][-1] for line in lines] == pytest.approx([run.regret[-1] for run in runs])
    assert [line["x"][-1] for line in lines] == [300, 300, 100, 300]
    assert len({line["name"] for line in lines}) == 4
    assert len({line["line"]["color"] for line in lines}) == 4
    assert not cc.watch([cc.simulate(cc.invest(), cc.Uniform(), episodes=9)]).scene.non_finite()
    for bad, cause in ([], "1 to 8 runs"), ([runs[0], 3], "what simulate returns"):
        with pytest.raises(ValueError, match=cause):
            cc.watch(bad)


def test_a_class_named_like_a_built_in_is_still_yours():
    run = cc.simulate(cc.river(), type("Uniform", (Jittery,), {}), episodes=5)
    assert "Uniform, your own" in set(cc.watch(run).scene.data.series)


def test_a_compiled_bonus_may_print_after_a_garbage_collection(capsys):
    @numba.njit
    def talks(estimate, values, width, visits):
        print(values)
        return width

    cc.simulate(cc.river(), cc.GLORL(bonus=talks), episodes=1, frames=0)
    gc.collect()
    cc.simulate(cc.river(), cc.GLORL(bonus=talks), episodes=1, frames=0)
    assert capsys.readouterr().out.count("[0. 0. 0.]") == 2 * 9
