"""The game, as a visitor plays it."""

import pytest
from playwright.sync_api import expect

import cmdp_core as cc
from cmdp_lab.pages import load

SLOW_LINE = """
    const listen = WebSocket.prototype.addEventListener;
    WebSocket.prototype.addEventListener = function (kind, hear) {
        listen.call(this, kind, event => setTimeout(hear, 50, event));
    };
"""


def expect_scene(player, preset="play", **settings):
    expect(player).to_have_attribute("data-scene", cc.scene("steps", preset=preset, **settings).id)


@pytest.mark.slow
def test_a_whole_game_typed_ahead_of_the_server_is_pythons_game(page, visit, expect_to_fit):
    moves, seed = (load("steps").values("played")[key] for key in ("moves", "seed"))
    page.add_init_script(SLOW_LINE)
    player = visit(f"steps?preset=play&seed={seed}")
    page.keyboard.type(moves + "012")  # the last three come after the end
    expect_scene(player, moves=moves, seed=seed)
    expect(player).to_contain_text("The game is over")
    expect_to_fit("Height")
    page.keyboard.type("a1")
    expect_scene(player, moves="1", seed=seed + 1)
    for _ in range(5):
        page.keyboard.down("2")  # held down, it is one move
    page.keyboard.press("0")
    expect_scene(player, moves="120", seed=seed + 1)


@pytest.mark.slow
def test_clicks_play_a_reload_keeps_the_game_and_back_undoes_a_new_dimension(page, visit, drawn):
    player = visit("steps?preset=play-river")
    entries = page.evaluate("history.length")
    page.keyboard.type("rr")  # nothing to repeat yet, which must not leave the buttons waiting
    player.get_by_role("button", name="Stroke 1").click()
    expect_scene(player, "play-river", moves="rr1")
    page.reload()
    expect_scene(drawn(), "play-river", moves="rr1")
    page.get_by_text("Confidence intervals", exact=True).click()
    expect_scene(player, "play-river", moves="rr1", intervals=True)
    page.keyboard.press("2")
    expect_scene(player, "play-river", moves="rr12", intervals=True)
    page.get_by_role("slider", name="Dimension d").press("ArrowRight")
    expect_scene(player, "play-river", dim=3, intervals=True)
    page.go_back()
    expect_scene(player, "play-river", moves="rr12", intervals=True)
    assert page.evaluate("history.length") == entries + 1  # moves add none


def test_a_click_meant_for_an_action_does_not_throw_away_the_result(page, visit):
    player = visit("steps?preset=play&rounds=1&horizon=2")
    player.locator(".cmdp-buttons").evaluate(
        "row => new MutationObserver(() => row.firstChild.click()).observe(row, {childList: true})"
    )
    page.keyboard.type("00")
    expect(player.get_by_role("button", name="Play again")).to_be_enabled()
    expect(player).to_contain_text("The game is over")
    assert "seed=0" in page.url


def test_a_phone_shows_the_outcome_and_the_buttons_together(page, visit):
    page.set_viewport_size({"width": 390, "height": 720})
    player = visit("steps?preset=play-river")
    player.locator(".cmdp-panel").first.evaluate("panel => panel.scrollIntoView({block: 'center'})")
    stroke = player.get_by_role("button", name="Stroke 1")
    expect(stroke).to_be_in_viewport(ratio=1)
    stroke.click()
    outcome = player.get_by_text("You played")
    expect(outcome).to_be_in_viewport(ratio=1)
    said, buttons = outcome.bounding_box(), player.locator(".cmdp-buttons").bounding_box()
    assert said["y"] + said["height"] <= buttons["y"]
    player.locator(".cmdp-panel").nth(1).evaluate("panel => panel.scrollIntoView()")
    question, menu = player.get_by_text("Which action?"), page.get_by_test_id("stHeader")
    assert question.bounding_box()["y"] >= menu.bounding_box()["height"]
