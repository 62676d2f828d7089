"""A presenter's keys, and a phone."""

import itertools

import pytest
from playwright.sync_api import expect

import cmdp_core as cc
from cmdp_lab.pages import MENU, load

pytestmark = pytest.mark.slow

PHONE = {"width": 390, "height": 720}


def test_keys_work_after_a_drop_down_and_after_speed(page, visit, drawn):
    player = visit("linexp3?episodes=300&frame=5&present=on")
    old = player.get_attribute("data-scene")
    page.get_by_role("combobox", name="Tuning").click()
    page.get_by_role("option").last.click()
    drawn(old)
    page.keyboard.press("PageDown")
    expect(player).to_have_attribute("data-frame", "6")
    page.get_by_label("Speed").click()
    page.keyboard.press("Enter")
    for key, frame in ("PageDown", "7"), ("ArrowRight", "8"):
        page.get_by_label("Speed").focus()
        page.keyboard.press(key)
        expect(player).to_have_attribute("data-frame", frame)
    expect(page.get_by_label("Speed")).to_have_value("1")


def test_space_answers_a_question_chosen_by_keyboard_and_the_focus_follows_menus(page, visit):
    player = visit("?episodes=300")
    paper = load("start").preset("paper")
    page.keyboard.press("Tab")
    page.locator(".st-key-cmdp-title button", has_text=paper.name).press("Enter")
    expect(player).to_contain_text(paper.question)
    page.keyboard.press("Space")
    expect(player).to_have_attribute("data-playing", "true")
    page.get_by_role("button", name="More").press("Enter")
    expect(page.get_by_role("dialog")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="More")).to_be_focused()
    page.get_by_role("button", name="Share").press("Enter")
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="PNG")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Share")).to_be_focused()


def test_n_goes_on_from_a_changed_preset_and_from_a_refusal(page, visit, app_url, drawn):
    player, presets = visit("?preset=logit"), load("start").presets
    page.get_by_role("slider", name="Horizon H").press("ArrowLeft")
    expect(player).to_contain_text("Horizon H: 4")
    page.keyboard.press("n")
    expect(player).to_have_attribute("data-scene", cc.scene("start", preset=presets[2].key).id)
    page.goto(f"{app_url}/?link=logit&episodes=1e6")
    expect(page.get_by_text("Lower the episodes")).to_be_visible()
    page.get_by_test_id("player").wait_for(state="attached")
    page.keyboard.press("n")
    expect(drawn()).to_contain_text(presets[0].caption)


def test_holding_the_scrubber_pauses_and_a_click_enlarges_a_panel(page, visit, expect_to_fit):
    player = visit("?episodes=300")
    page.get_by_label("Frame").dispatch_event("pointerdown")
    expect(player).to_have_attribute("data-playing", "false")
    page.get_by_role("button", name="Enlarge").nth(1).click()
    expect(page.locator(".cmdp-panel:visible")).to_have_count(1)
    page.wait_for_function(
        "document.querySelectorAll('.js-plotly-plot')[1]._fullLayout.width > 1100"
    )
    expect_to_fit("Height")
    page.keyboard.press("Escape")
    expect(page.locator(".cmdp-panel:visible")).to_have_count(4)


def test_another_view_ends_an_enlargement_and_is_not_compared_with_the_pin(page, visit):
    player = visit("ellipsoids?frame=30")
    page.keyboard.press("k")
    page.get_by_role("button", name="Enlarge").first.click()
    expect(page.locator(".cmdp-panel:visible")).to_have_count(1)
    page.get_by_text(load("ellipsoids").setting("view").describe("plug-ins"), exact=True).click()
    expect(page.locator(".cmdp-panel:visible")).to_have_count(3)
    expect(player).to_contain_text("not shown, as it has other panels")


def boxes(page, selector):
    script = "nodes => nodes.map(node => node.getBoundingClientRect().toJSON())"
    return page.locator(".js-plotly-plot").first.locator(selector).evaluate_all(script)


@pytest.mark.parametrize(
    "size", [{"width": 1280, "height": 720}, PHONE], ids=["projector", "phone"]
)
def test_the_state_graphs_circles_and_names_leave_room_between_them(page, visit, size):
    page.set_viewport_size(size)
    visit("contexts?preset=too-wide&n_states=6&present=on&frame=3")
    circles = boxes(page, ".trace:has(.point:nth-child(6)) .point")
    names = boxes(page, ".trace:has(.textpoint:nth-child(6)) text")
    assert len(circles) == len(names) == 6
    for left, right in itertools.pairwise(circles):
        assert right["left"] - left["right"] > 0.6 * left["width"]
    for left, right in itertools.pairwise(names):
        assert 20 < left["width"] <= right["left"] - left["left"]


def test_on_a_phone_every_page_opens_on_a_picture_and_the_menu_closes(
    page, visit, drawn, expect_to_fit
):
    page.set_viewport_size(PHONE)
    player = visit("?preset=paper")
    prompt = "node => getComputedStyle(node, '::after').content"
    assert "tap" in page.locator(".cmdp-banner").evaluate(prompt)
    assert page.get_by_label("Frame").bounding_box()["width"] > 180
    for key in [key for key in MENU if key not in ("start", "checks")]:
        old = player.get_attribute("data-scene")
        page.get_by_test_id("stExpandSidebarButton").click()
        page.get_by_role("link", name=MENU[key], exact=True).click()
        expect(page.get_by_role("link", name=MENU[key], exact=True)).not_to_be_in_viewport()
        drawn(old)
        top, bar = (
            page.locator(name).first.bounding_box() for name in (".cmdp-picture", ".cmdp-bar")
        )
        assert bar["y"] - top["y"] > 120, key
        expect_to_fit("Width")
