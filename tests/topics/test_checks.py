import re

import numpy as np
import pytest
from topics.truthful import assert_only_applying_settings_matter, assert_stands_alone

import cmdp_core as cc
from cmdp_core.viz.topic import Settings
from cmdp_lab.claims import CHECKS, lower_bound
from cmdp_lab.claims.report import report_html, run_checks
from cmdp_lab.pages.checks import QUICK, TOPIC
from cmdp_lab.web.jobs import LIMIT_SECONDS


def test_the_list_opens_each_check_at_the_verdict_that_it_shows():
    table = TOPIC.draw("all", seed=1).panels[0]
    assert len(table.rows) == len(CHECKS)
    for check, row, opens in zip(QUICK.values(), table.rows, table.opens, strict=False):
        assert row[2].endswith(check.expected)
        if check.seconds < 0.2:
            scene = TOPIC.draw(**opens)
            assert f"Verdict: {check.expected}." in scene.panels[0].says
            assert check.statement in scene.says
            assert any(row[3].partition(";")[0] in panel.says for panel in scene.panels)
            assert not re.search(r"[a-z]_[a-z]|\de[-−+]\d", scene.panels[0].about + row[3])
            assert len({panel.title for panel in scene.panels}) == len(scene.panels)
            assert_stands_alone(scene)
            assert not scene.non_finite()


def test_the_list_fills_in_and_is_not_rerun_for_a_control_that_it_does_not_show(monkeypatch):
    few = {key: QUICK[key] for key in ("curvature", "example-2.4", "lemma-3.3")}
    monkeypatch.setattr("cmdp_lab.pages.checks.QUICK", few)
    drafts, values = [], TOPIC.values(seed=987)
    table = TOPIC.draw_with_drafts(values, drafts.append).panels[0]
    assert [row[2] for row in drafts[0].panels[0].rows[:3]] == ["testing…"] * 3
    assert drafts[0].panels[0].opens == table.opens
    assert len(drafts) == 4
    for draft in drafts:
        for row, final in zip(draft.panels[0].rows, table.rows, strict=True):
            assert row in (final, [*final[:2], "testing…", ""])
    again = []
    TOPIC.draw_with_drafts(values | {"radius_scale": 0.5}, again.append)
    assert [draft.panels[0].rows for draft in again] == [table.rows]


@pytest.mark.parametrize("view", ["example-2.4", "appendix-a", "tight-set", "single-start"])
def test_a_control_is_shown_if_and_only_if_it_matters(view):
    assert_only_applying_settings_matter(TOPIC, view=view, effort=0.1)


@pytest.mark.parametrize("vary", ["dim", "horizon"])
def test_a_sweep_hides_the_control_that_it_varies(vary):
    settings = {"view": "sweep", "vary": vary, "effort": 0.1, "length": 0.1}
    assert not TOPIC.setting(vary).applies(TOPIC.values(**settings))
    assert_only_applying_settings_matter(TOPIC, **settings)
    scene = TOPIC.draw(**settings)
    assert (
        scene.panels[0].x.title
        == TOPIC.setting(vary).label[0].lower() + TOPIC.setting(vary).label[1:]
    )
    assert_stands_alone(scene)


def test_a_shrunken_radius_changes_the_verdict_and_not_the_title():
    whole, small = (TOPIC.draw(view="theorem-3.1", radius_scale=r).panels[0] for r in (1, 0.03))
    assert whole.title == small.title
    assert "its conditions are not met" in small.says
    assert small.says.startswith("Measured: 1 (99%")


def test_the_picture_shows_the_measured_numbers_and_the_correction():
    claim = cc.check("cross-terms", n_paths=20).evidence.claims[0]
    scene = TOPIC.draw(view="cross-terms", n_paths=20)
    assert [panel.title for panel in scene.panels] == ["Second moment", "Corrected: second moment"]
    drawn = scene.data.query("series == 'second moment'")
    assert np.allclose(drawn.y, np.tile(claim.band.mean, 2))


def lost_at(scene, scale):
    curve = scene.data.query("series == 'share of runs, ever losing the truth'")
    return np.interp(scale, curve.x, curve.y)


def exponent(scene):
    fit = scene.data[scene.data.series.str.startswith("fit")]
    return np.polyfit(np.log(fit.x), np.log(fit.y), 1)[0]


CAPTIONS = {
    "loose": ({}, lambda scene: lost_at(scene, 0.2) <= 0.1),
    "too-small": ({"effort": 0.3}, lambda scene: 0.35 < lost_at(scene, 0.5) < 0.7),
    "coin": ({}, lambda scene: "fails as printed" in scene.panels[0].says),
    "sweep": ({"effort": 0.3}, lambda scene: 0.4 < exponent(scene) < 0.65),
}


@pytest.mark.slow
@pytest.mark.parametrize("preset", CAPTIONS)
def test_captions_are_true(preset):
    """Fewer runs than on the page only make a caption harder to meet."""
    settings, holds = CAPTIONS[preset]
    assert sum(holds(TOPIC.draw(preset, seed=seed, **settings)) for seed in range(20)) >= 18


def test_presets_are_within_the_limit():
    for preset in TOPIC.presets:
        assert TOPIC.cost(Settings(**TOPIC.values(preset.key))).seconds < LIMIT_SECONDS


def test_the_exit_code_is_zero_only_for_expected_verdicts(capsys, monkeypatch, tmp_path):
    report, keys = tmp_path / "report.html", ["example-2.4", "theorem-6.1"]
    assert run_checks(keys=keys, long=False, seed=0, report=report) == 0
    assert "fails as printed  0.00224, claimed ≥ 0.00553" in capsys.readouterr().out
    assert "evidence, not proof" in report.read_text(encoding="utf-8")
    monkeypatch.setattr(lower_bound, "regret_lower_bound", lambda **sizes: np.full(1000, 1e4))
    assert run_checks(keys=keys, long=False, seed=0, report=None) == 1
    assert "theorem-6.1 gave 'fails', not 'holds'" in capsys.readouterr().out
    with pytest.raises(ValueError, match="a folder that exists"):
        run_checks(keys=keys, long=False, seed=0, report=tmp_path / "missing" / "report.html")


def test_the_report_draws_offline(page, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(report_html(cc.check_all(["unbiased", "lemma-3.3"])), encoding="utf-8")
    page.goto(path.as_uri())
    page.get_by_role("link", name="Lemma 3.3").click()
    page.locator("[data-testid=player][data-scene]").nth(1).wait_for()
    assert page.locator("#verdicts tr").count() == page.locator(".js-plotly-plot").count() == 3
