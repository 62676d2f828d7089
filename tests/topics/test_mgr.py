"""The MGR page: its captions hold, and its pictures show the true numbers."""

import numpy as np
import pytest
from topics.truthful import assert_only_applying_settings_matter, assert_stands_alone

import cmdp_core as cc
from cmdp_core import listings
from cmdp_core.studies.timings import mgr_costs
from cmdp_core.viz.topic import Settings
from cmdp_lab.pages.mgr import TOPIC, experiment_of


def traces(scene, frame=-1):
    panels = scene.frame(frame)["panels"]
    return {trace["name"]: trace for panel in panels[::-1] for trace in panel["data"]}


def matrices(scene, frame=-1):
    """The three matrices of the first panel, by the names under them."""
    cells = np.ma.getdata(traces(scene, frame)["entry"]["z"])
    dim = len(cells)
    names = scene.panels[0].x.ticks.values()
    return {name: cells[:, i * (dim + 1) :][:, :dim] for i, name in enumerate(names)}


def error(scene, name, frame=-1):
    shown = matrices(scene, frame)
    truth = shown["true inverse"]
    return np.linalg.norm(shown[name] - truth) / np.linalg.norm(truth)


def experiment(preset=None, **settings):
    return experiment_of(Settings(**TOPIC.values(preset, **settings)))


def mostly(claim, preset, **settings):
    return sum(bool(claim(TOPIC.draw(preset, seed=seed, **settings))) for seed in range(20)) >= 18


def test_the_mean_converges():
    def claim(scene):
        single = np.median([error(scene, "latest draw", frame) for frame in range(60)])
        return 0.3 < single < 0.45 and error(scene, "mean of draws") < 0.03

    assert mostly(claim, "averages")


def test_one_draw_does_not():
    def claim(scene):
        moved = matrices(scene)["this draw"] - matrices(scene, -4)["this draw"]
        noise = traces(scene)["noise of one draw"]["y"]
        settled = np.abs(moved).max() < 0.01 and noise[-1] == pytest.approx(noise[-20])
        return settled and error(scene, "exact mean") < 1e-4 and error(scene, "this draw") > 0.15

    assert mostly(claim, "one-draw", n_draws=10)  # the draws only make the markers


def test_a_rare_action_leaves_a_bias():
    rare = experiment("rare-action")
    assert rare.env.probabilities(rare.policy)[rare.layer, :, rare.action].min() < 0.02
    assert mostly(lambda scene: error(scene, "mean of draws") > 0.3, "rare-action")


def test_a_rare_action_needs_ten_times_the_paths():
    def needed(**settings):
        moments = experiment("more-paths", **settings).moments()
        return np.flatnonzero(moments.bias < 0.01 * np.linalg.norm(moments.inverse))[0]

    assert 8 < needed() / needed(policy="uniform") < 14


def test_a_large_step_explodes():
    def claim(scene):
        return error(scene, "exact mean") < 0.01 and error(scene, "this draw") > 1

    assert mostly(claim, "large-step", n_draws=10)


@pytest.mark.parametrize("view", ["draws", "paths"])
def test_an_explosion_stops_with_a_notice(view):
    scene = TOPIC.draw(view=view, step_size=4, n_paths=3000)
    assert "Stopped at M" in scene.notices[0]
    assert not scene.non_finite()


def test_both_forms_give_one_answer():
    assert all(mgr_costs([2, 16], n_paths=1000, seed=s).difference.max() < 1e-12 for s in range(20))
    assert "vary between computers and runs" in TOPIC.draw("fast").panels[0].about


def test_the_matrices_are_the_real_ones_on_one_scale():
    settings = {"view": "paths", "policy": "learned", "layer": 2, "action": 1, "n_paths": 30}
    shown, source = matrices(TOPIC.draw(seed=3, **settings)), experiment(**settings)
    covariance = cc.invest(blur=0.5).covariances(source.policy)[1, 1]
    assert np.allclose(shown["true inverse"] @ covariance, np.eye(4))
    assert np.allclose(shown["this draw"], listings.mgr(source.features(seed=3), 0.5))
    assert np.allclose(shown["exact mean"], cc.mgr_mean(covariance, n_paths=30))


def test_a_wild_draw_does_not_blank_the_truth():
    scene = TOPIC.draw(dim=8, step_size=3)
    limit, shown = traces(scene)["entry"]["zmax"], matrices(scene)
    assert shown["true inverse"].max() > limit / 2
    beyond = sum((np.abs(matrix) > limit).sum() for matrix in shown.values())
    assert scene.panels[0].badge[-1] == f"{beyond} cells past the colour scale"
    assert traces(scene)["entry"]["meta"]["needs"]


@pytest.mark.parametrize("settings", [{}, {"dim": 1}, {"view": "paths"}, {"view": "cost"}], ids=str)
def test_the_csv_stands_alone(settings):
    assert_stands_alone(TOPIC.draw(n_draws=10, **settings))


def test_the_csv_has_entries_by_row_and_column():
    rows = TOPIC.draw(n_draws=10).data.query("series == 'true Σ^−1' and row > 0")
    place = rows[["row", "column"]].to_numpy(int) - 1
    assert rows.x.isna().all()
    assert np.allclose(rows.value, experiment().moments().inverse[*place.T])


@pytest.mark.parametrize(
    "settings", [{}, {"dim": 1}, {"view": "paths", "policy": "learned", "layer": 2}], ids=str
)
def test_a_control_is_shown_if_and_only_if_it_matters(settings):
    assert_only_applying_settings_matter(TOPIC, n_draws=10, **settings)


@pytest.mark.parametrize("name", ["bias", "noise of one draw"])
def test_measured_points_lie_on_the_exact_curves(name):
    shown = traces(TOPIC.draw(view="paths", n_paths=100))
    exact, measured = shown[name], shown[f"{name}, measured"]
    assert np.allclose(measured["y"], np.interp(measured["x"], exact["x"], exact["y"]), atol=0.02)
