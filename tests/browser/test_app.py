"""The app, as a visitor meets it."""

import io
import runpy
from functools import partial

import pandas as pd
import pytest
from playwright.sync_api import expect

import cmdp_core as cc
from cmdp_lab.pages import load

LEARNS, PAPER = map(load("start").preset, ["learns", "paper"])
QUICK = "?episodes=300"
SLOW_LINE = """
    const listen = WebSocket.prototype.addEventListener;
    WebSocket.prototype.addEventListener = function (kind, hear) {
        listen.call(this, kind, event => setTimeout(hear, 600, event));
    };
"""


def expect_playing(player):
    expect(player).to_have_attribute("data-playing", "true")
    expect(player).not_to_have_attribute("data-frame", player.get_attribute("data-frame"))


def test_each_control_brings_a_new_scene_that_plays_and_fits(page, visit, drawn, expect_to_fit):
    player = visit()
    expect_playing(player)
    expect_to_fit("Height")
    expect(page.locator(".js-plotly-plot")).to_have_count(4)
    for move in (
        lambda: page.get_by_role("slider", name="Dimension d").press("ArrowRight"),
        lambda: page.get_by_role("slider", name="Horizon H").press("ArrowLeft"),
        page.get_by_text("Logit", exact=True).click,
    ):
        old = player.get_attribute("data-scene")
        move()
        expect_playing(drawn(old))
    assert "link=logit&dim=3&horizon=4&confidence_set=tight&episodes=10000&seed=0" in page.url


def test_the_controls_keep_up_when_only_the_picture_is_sent(page, visit):
    player, settings = visit(QUICK), {"episodes": 300}

    def expect_scene(**changes):
        settings.update(changes)
        expect(player).to_have_attribute("data-scene", cc.scene("start", **settings).id)
        assert all(f"{key}={value}" in page.url for key, value in settings.items())

    for seed in (1, 2):
        page.get_by_role("button", name="New seed").click()
        expect_scene(seed=seed)
    page.get_by_role("slider", name="Dimension d").press("ArrowRight")
    expect_scene(dim=3)
    page.get_by_role("button", name="More").click()
    field = page.get_by_role("spinbutton", name="Seed")
    expect(field).to_have_value("2")
    field.fill("7")
    field.press("Enter")
    expect_scene(seed=7)
    page.keyboard.press("Escape")
    page.get_by_role("button", name="New seed").click()
    expect_scene(seed=8)
    page.get_by_role("slider", name="Horizon H").press("ArrowLeft")
    expect_scene(horizon=4)  # and the folded field does not bring back its 7
    page.get_by_text(LEARNS.label).click()
    settings.clear()
    expect_scene(dim=2, episodes=10_000)
    chosen = page.locator(".st-key-cmdp-title :is([aria-checked=true], [aria-pressed=true])")
    expect(chosen).to_have_count(1)
    expect(page.get_by_role("slider", name="Dimension d")).to_have_value("2")
    page.get_by_role("slider", name="Dimension d").press("ArrowRight")
    expect_scene(dim=3)
    expect(chosen).to_have_count(0)


@pytest.mark.slow
def test_the_seed_field_keeps_up_when_a_slider_cuts_new_seed_short(page, visit):
    player = visit("?dim=3&seed=4100&frame=1")  # slow enough to interrupt, and still sent alone
    page.get_by_role("button", name="New seed").click()
    page.get_by_role("slider", name="Horizon H").press("ArrowLeft")
    scene = cc.scene("start", dim=3, horizon=4, seed=4101)
    expect(player).to_have_attribute("data-scene", scene.id)
    page.get_by_role("button", name="More").click()
    expect(page.get_by_role("spinbutton", name="Seed")).to_have_value("4101")


@pytest.mark.slow
def test_a_change_is_not_undone_by_one_made_before_the_reply(page, visit):
    page.add_init_script(SLOW_LINE)
    player = visit("?preset=learns&frame=1")
    new_seed = page.get_by_role("button", name="New seed").click
    shorter = partial(page.get_by_role("slider", name="Horizon H").press, "ArrowLeft")
    next_preset = partial(player.press, "n")
    for _ in range(2):  # once shown, the folded fields send their values too
        page.get_by_role("button", name="More").click()
    for first, second, settings in (
        (new_seed, shorter, {"seed": 1, "horizon": 4}),  # the old seed field must not answer
        (page.get_by_text(LEARNS.label).click, new_seed, {"seed": 1}),  # nor the old slider
        (shorter, new_seed, {"seed": 2, "horizon": 4}),  # nor the old preset
        (next_preset, next_preset, {"preset": "more-contexts"}),
    ):
        expected = cc.scene("start", **settings).id
        first()
        page.wait_for_timeout(350)
        second()
        expect(player).to_have_attribute("data-scene", expected)


def test_a_careless_link_then_new_seed_pin_and_a_copied_link(page, visit, drawn):
    player = visit(f"{QUICK}&LINK=%20Linear&dim=99&horizon=<b>**x**</b>&frame=40")
    expect(player).to_contain_text("dim must be a whole number from 1 to 8, not '99'. Using 8.")
    expect(player).to_contain_text("not '<b>**x**</b>'. Using 5.")
    first = player.get_attribute("data-scene")
    page.get_by_role("button", name="Pin").click()
    page.get_by_role("button", name="New seed").click()
    second = drawn(first).get_attribute("data-scene")
    expect(player).to_have_attribute("data-frame", "40")
    expect(player).to_contain_text("Pinned, drawn faint: Seed: 0")
    names = page.locator(".js-plotly-plot").last.evaluate("plot => plot.data.map(t => t.name)")
    assert names.count("GL-ORL") == 2

    page.context.grant_permissions(["clipboard-read"])
    page.get_by_role("button", name="Share").click()
    page.get_by_role("button", name="Copy link").click()
    link = page.evaluate("navigator.clipboard.readText()")
    tab = page.context.new_page()
    tab.goto(link)
    expect(drawn(tab=tab)).to_have_attribute("data-scene", second)
    expect(drawn(tab=tab)).to_have_attribute("data-frame", "40")


def test_downloads_and_copied_python_give_the_pages_numbers(
    page, visit, drawn, tmp_path, monkeypatch
):
    scene_id = visit(f"{QUICK}&seed=3&frame=9").get_attribute("data-scene")
    page.get_by_role("button", name="Share").click()
    for kind in ("CSV", "HTML"):
        with page.expect_download() as download:
            page.get_by_role("link", name=kind).click()
        download.value.save_as(tmp_path / f"page.{kind.lower()}")

    monkeypatch.chdir(tmp_path)
    script = tmp_path / "copied.py"
    script.write_text(page.get_by_label("Python").input_value())
    scene = runpy.run_path(script)["scene"]
    assert scene.id == scene_id == cc.scene("start", episodes=300, seed=3).id
    expected = pd.read_csv(io.StringIO(scene.data.to_csv(index=False)))
    pd.testing.assert_frame_equal(pd.read_csv("page.csv"), expected)

    page.context.set_offline(True)
    page.goto((tmp_path / "page.html").as_uri())
    expect(drawn()).to_have_attribute("data-scene", scene_id)
    expect_playing(drawn())


def test_a_clicker_runs_the_presets(page, visit, drawn):
    player = visit("?preset=paper&present=on")
    expect(page.get_by_text(LEARNS.label)).to_be_hidden()
    expect(player).to_contain_text(PAPER.question)
    expect(player).not_to_contain_text(PAPER.caption)
    expect(player).to_have_attribute("data-playing", "false")
    page.keyboard.press("PageDown")
    expect(player).to_contain_text(PAPER.caption)
    expect_playing(player)
    page.keyboard.press("PageDown")
    expect(player).to_contain_text(LEARNS.caption)
    page.keyboard.press("Escape")
    expect(page.get_by_text(LEARNS.label)).to_be_visible()


def test_a_costly_request_is_refused_and_a_long_one_shows_progress(page, app_url, drawn):
    page.goto(f"{app_url}/?link=logit&episodes=1e6")
    expect(page.get_by_text("Lower the episodes")).to_be_visible()
    page.goto(f"{app_url}/regret?episodes=300000")
    expect(page.get_by_role("progressbar")).to_be_visible()
    quick = load("regret").presets[0]
    page.get_by_text(quick.label).click()
    expect(drawn()).to_contain_text(quick.caption)
    expect(page.get_by_role("progressbar")).to_be_hidden()
