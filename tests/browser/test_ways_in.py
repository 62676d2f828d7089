"""What leads a newcomer in: the glossary, the links between pages, and the lit listing."""

import re

import pytest
from playwright.sync_api import expect

from cmdp_core.viz import glossary
from cmdp_lab.folders import LESSONS
from cmdp_lab.pages import MENU, load
from cmdp_lab.site import export


def meaning(word):
    (entry,) = (e for e in glossary.entries() if word.lower() in map(str.lower, e.forms))
    return re.sub("</?[a-z]+>", "", entry.meaning)


def test_a_word_is_explained_by_hover_and_by_keyboard_and_g_lists_them_all(page, visit):
    player = visit("steps?preset=play-river")
    words, tip = player.locator(".cmdp-term[tabindex='0']"), player.get_by_role("tooltip")
    words.first.hover()
    expect(tip).to_contain_text(meaning(words.first.inner_text()))
    page.mouse.move(0, 0)
    expect(tip).to_be_hidden()

    player.focus()
    for word in words.all()[:2]:
        page.keyboard.press("Tab")
        expect(word).to_be_focused()
        expect(tip).to_contain_text(meaning(word.inner_text()))
    page.keyboard.press("Escape")
    expect(tip).to_be_hidden()

    listed = player.locator(".cmdp-glossary")
    page.keyboard.press("g")
    expect(listed).to_be_in_viewport(ratio=1)
    for word in words.all_inner_texts():
        expect(listed).to_contain_text(meaning(word))
    expect(listed).not_to_contain_text(meaning("MGR"))
    page.keyboard.press("g")
    expect(listed).to_be_hidden()

    page.keyboard.type("p1")  # presenter mode, and a new scene
    expect(player).to_contain_text("You played")
    assert all(word.is_visible() for word in words.all())
    meanings = [meaning(word) for word in words.all_inner_texts()]
    assert len(meanings) == len(set(meanings)) > 2


@pytest.mark.slow
def test_a_tap_explains_a_word_within_a_phones_screen(browser, app_url, drawn):
    phone = {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}
    with browser.new_context(**phone) as context:
        tab = context.new_page()
        tab.goto(f"{app_url}/steps?preset=play-river")
        player = drawn(tab=tab)
        word, tip = player.locator(".cmdp-term").first, player.get_by_role("tooltip")
        word.tap()
        expect(tip).to_contain_text(meaning(word.inner_text()))
        expect(tip).to_be_in_viewport(ratio=1)
        tab.get_by_role("heading", level=1).tap()
        expect(tip).to_be_hidden()


@pytest.mark.slow
def test_a_panel_leads_to_its_page_and_a_page_to_its_lesson_and_the_next(page, visit, drawn):
    player, keys = visit(), list(MENU)
    targets = [panel.leads_to for panel in load("start").draw().panels]
    links = player.locator(".cmdp-panel").get_by_role("link")
    expect(links).to_have_text([f"More on {MENU[key]} →" for key in targets])
    links.first.click()
    topic = load(targets[0])
    expect(page).to_have_url(re.compile(rf"/{topic.key}\?"))
    expect(player).to_have_attribute("data-scene", topic.draw().id)
    with page.expect_download() as download:
        player.get_by_role("link", name="Lesson").click()
    assert download.value.path().read_bytes() == (LESSONS / topic.lesson).read_bytes()
    player.get_by_role("link", name="Next").click()
    expect(player).to_have_attribute("data-scene", load(keys[keys.index(topic.key) + 1]).draw().id)
    page.go_back()
    expect(player).to_have_attribute("data-scene", topic.draw().id)


@pytest.mark.parametrize("view", ["glorl", pytest.param("linexp3", marks=pytest.mark.slow)])
def test_the_lit_line_follows_the_arrow_keys_and_panels_take_turns(page, visit, view):
    player = visit(f"steps?view={view}&horizon=2&frame=0")
    scene, turns = load("steps").draw(view=view, horizon=2), set()
    (listing,) = (panel for panel in scene.panels if hasattr(panel, "running"))
    lit = player.locator("code[aria-current=true]")
    for frame, line in enumerate(listing.running):
        expect(player).to_have_attribute("data-frame", str(frame))
        expect(lit).to_have_count(line.length)
        expect(lit.first).to_contain_text(line.fragment)
        expect(lit.first).to_be_in_viewport()
        shown = [p["title"] for p in scene.frame(frame)["panels"] if p.get("shown", True)]
        titles = tuple(re.sub("</?[a-z]+>", "", title) for title in shown)
        expect(player.locator(".cmdp-title:visible")).to_have_text(titles)
        turns.add(titles)
        page.keyboard.press("ArrowRight")
    assert len(turns) > 1
    page.keyboard.press("ArrowLeft")
    expect(lit.first).to_contain_text(listing.running[-2].fragment)


@pytest.mark.slow
def test_the_exported_site_has_the_same_ways_in(page, drawn, tmp_path, small_start):
    steps, target = load("steps"), load(load("start").draw().panels[0].leads_to)
    with small_start():
        topics = ["start", "steps", target.key]
        index = export(tmp_path, topics, [LESSONS / steps.lesson], checks=False, lectures=[])
    page.context.set_offline(True)
    page.goto(index.as_uri())
    page.get_by_role("link", name=load("start").presets[0].label).first.click()
    drawn().locator(".cmdp-panel").get_by_role("link").first.click()
    expect(drawn()).to_have_attribute("data-scene", target.draw(target.presets[0].key).id)
    page.go_back()
    drawn().get_by_role("link", name="Next").click()
    player = drawn()
    for preset in steps.presets:
        page.get_by_role("link", name=preset.label, exact=True).click()
        scene = steps.draw(preset.key)
        expect(player).to_have_attribute("data-scene", scene.id)
        page.keyboard.press("End")
        expect(player).to_have_attribute("data-frame", str(len(scene.frames) - 1))
        expect(player.locator(".cmdp-buttons button:disabled")).to_have_count(len(scene.buttons))
    expect(player).to_contain_text("This is a recording")
    word = player.locator(".cmdp-term").first
    word.hover()
    expect(player.get_by_role("tooltip")).to_contain_text(meaning(word.inner_text()))
    player.get_by_role("link", name="Lesson").click()
    expect(page).to_have_url(re.compile(re.escape(steps.lesson.replace("ipynb", "html"))))
    page.get_by_role("link", name="Contents").click()
    page.get_by_role("link", name="The glossary").click()
    expect(page.locator("tbody tr")).to_have_count(len(glossary.entries()))
