"""A clicker alone walks a lecture, and never shows an answer before its question."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect

from cmdp_lab.course import shelf
from cmdp_lab.course.lecture import read_lecture
from cmdp_lab.pages import load

ROOT = Path(__file__).parents[2]

# Runs in every document: each change of the banner, with whether the picture could be seen then.
WATCH = """new MutationObserver(() => {
  const find = (part) => document.querySelector(part);
  const step = find(".cmdp-lecture:not([hidden]) span")?.textContent;
  if (!step) return;
  const veiled = getComputedStyle(find(".cmdp-stage")).filter !== "none";
  window.saw([step, find(".cmdp-banner").dataset.kind === "question", veiled]);
}).observe(document, { subtree: true, childList: true, attributeFilter: ["class", "data-kind"] })"""


def watching(page):
    seen = []
    page.expose_function("saw", lambda state: seen.append(tuple(state)))
    page.add_init_script(WATCH)
    return seen


def begin(page, key, question):
    """By keyboard: while the list unfolds, a link can slide away between press and release."""
    link = page.locator(f'a[href*="lecture={key}%3A1&"]')
    expect(link).to_be_visible()
    assert question in link.text_content().replace("\N{WORD JOINER}", "")
    link.press("Enter")


def click_through(page, drawn, questions, seen):
    """Page Down, until the last step is on show. Every step with a question must open on it."""
    banner = page.locator(".cmdp-banner")
    for number, question in enumerate(questions, 1):
        label = f"Step {number} of {len(questions)}"
        expect(page.locator(".cmdp-lecture")).to_have_text(label, timeout=180_000)
        player = drawn()
        expect(page.locator("body")).to_have_class("cmdp-presenting")
        if question:
            expect(banner).to_have_text(question)
            page.keyboard.press("PageDown")
            expect(banner).not_to_have_attribute("data-kind", "question")
            assert next(state for state in seen if state[0] == label)[1:] == (True, True)
        expect(page.locator(".cmdp-veiled")).to_have_count(0)
        if page.locator(".cmdp-story").count() and not page.locator(".cmdp-buttons *").count():
            last = int(page.locator(".cmdp-transport input").get_attribute("max"))
            for frame in range(last if player.get_attribute("data-frame") == "0" else 0):
                page.keyboard.press("PageDown")
                expect(player).to_have_attribute("data-frame", str(frame + 1))
        page.keyboard.press("PageDown")
    expect(page.locator(".cmdp-lecture")).to_have_text(label)


def test_the_clicker_crosses_pages_both_ways_and_a_reload_keeps_the_place(page, visit, drawn):
    steps, banner = shelf.lecture_of("1-optimism").steps, page.locator(".cmdp-banner")
    visit("regret?lecture=1-optimism:3&present=on")
    expect(banner).to_have_text(steps[2].question)
    page.keyboard.press("PageDown")
    expect(banner).to_have_text(load("regret").preset("race").caption)
    for _ in range(2):  # a nervous thumb does not skip a step
        page.keyboard.press("n")
    expect(banner).to_have_text(steps[3].question)
    page.wait_for_url("**/ellipsoids?*lecture=1-optimism:4&present=on")
    page.reload()
    drawn()
    expect(banner).to_have_text(steps[3].question)
    page.keyboard.press("PageUp")
    expect(banner).to_have_text(steps[2].question)
    expect(page.locator(".cmdp-stage")).to_have_css("filter", "blur(14px)")


@pytest.mark.slow
def test_back_returns_to_the_last_step_on_another_page(page, visit):
    place = page.locator(".cmdp-lecture")
    visit("mgr?lecture=2-adversaries:5&present=on")
    for leave in lambda: page.keyboard.press("n"), page.go_forward:
        leave()
        expect(place).to_have_text("Step 6 of 11", timeout=180_000)
        page.go_back()
        expect(place).to_have_text("Step 5 of 11")


@pytest.mark.slow
def test_a_held_key_stops_at_a_question(page, visit):
    visit("mgr?lecture=2-adversaries:3&present=on")
    for _ in range(2):  # the second is a repeat
        page.keyboard.down("PageDown")
    expect(page.locator(".cmdp-lecture")).to_have_text("Step 4 of 11")
    page.keyboard.down("PageDown")
    page.wait_for_timeout(1000)
    expect(page.locator(".cmdp-banner")).to_have_attribute("data-kind", "question")


@pytest.mark.slow
def test_the_clicker_leads_on_from_a_refusal(page, app_url):
    page.goto(f"{app_url}/regret?episodes=1000000&dim=8&lecture=1-optimism:3&present=on")
    expect(page.locator(".st-key-cmdp-refusal")).to_contain_text("would take about")
    page.get_by_test_id("player").wait_for(state="attached")
    page.keyboard.press("PageDown")
    page.wait_for_url("**/ellipsoids?*lecture=1-optimism:4&present=on")


@pytest.mark.slow
def test_share_gives_the_picture_as_a_step(page, visit, tmp_path):
    player = visit("mgr?dim=3&frame=7")
    player.get_by_role("button", name="Share").click()
    path = tmp_path / "pasted.toml"
    path.write_text(page.get_by_label("lecture step").input_value(), encoding="utf-8")
    [step] = read_lecture(path).steps
    assert (step.page, step.values, step.frame) == ("mgr", load("mgr").values(dim=3), 7)


@pytest.mark.slow
@pytest.mark.parametrize("key", shelf.OURS)
def test_our_lectures_by_page_down_alone(key, page, app_url, drawn):
    lecture, seen = shelf.lecture_of(key), watching(page)
    page.goto(f"{app_url}/lectures")
    if place := shelf.on_offer().index(key):  # the first is open already
        page.locator("summary").nth(place).press("Enter")
    begin(page, key, lecture.steps[0].question)
    click_through(page, drawn, [step.question for step in lecture.steps], seen)


@pytest.mark.slow
def test_a_course_from_an_installed_wheel_is_presented_and_then_exported(
    tmp_path, serve, page, drawn
):
    def python(*arguments, **options):
        subprocess.run([sys.executable, *map(str, arguments)], check=True, **options)

    installed, course, site = (tmp_path / name for name in ("installed", "course", "site"))
    python("-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    python("-m", "pip", "install", "--no-deps", "--target", installed, *tmp_path.glob("*.whl"))
    command, paths = installed / "bin" / "cmdp-lab", {"PYTHONPATH": str(installed)}
    outside = {"cwd": tmp_path, "env": os.environ | paths}
    python("-c", f"import cmdp_lab; assert {str(installed)!r} in cmdp_lab.__file__", **outside)
    python(command, "new-course", course, **outside)
    entries = tomllib.loads((course / "maintenance.toml").read_text("utf-8"))["step"]
    questions = [entry.get("question") for entry in entries]
    questions[-1] = load("lower-bound").preset("hump").question
    assert len(questions) == 5

    seen = watching(page)
    page.goto(
        serve([command, "--course", course, "--no-browser", "--port={port}"], **paths) + "/lectures"
    )
    begin(page, "maintenance", questions[0])
    click_through(page, drawn, questions, seen)

    python(command, "export", site, "--course", course, **outside)
    page.goto((site / "index.html").as_uri())
    page.context.set_offline(True)
    seen.clear()
    page.get_by_role("link", name="When to repair a machine").click()
    click_through(page, drawn, questions, seen)

    # The whole site takes minutes to make, so its size and its far corner are tested here too.
    assert sum(path.stat().st_size for path in site.rglob("*") if path.is_file()) < 60e6
    assert len(list(site.glob("recordings/*.js"))) == 2 * 8 * 9 + 1  # and the paper's set
    page.goto((site / "pages" / "start.html").as_uri() + "?link=logit&dim=8&horizon=10")
    corner = load("start").draw(link="logit", dim=8, horizon=10)
    expect(drawn()).to_have_attribute("data-scene", corner.id)
