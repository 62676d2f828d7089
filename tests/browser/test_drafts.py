"""Pictures that arrive one by one. The tests hold back the server's later answers."""

import re

import pytest
from playwright.sync_api import expect

import cmdp_core as cc

SLOW = {"link": "logit", "episodes": 3000}  # long enough for the page to be sent a draft


@pytest.fixture
def held(page):
    """``held.release()`` lets the requests for newer drafts through, now and from then on."""

    class Held(list):
        is_open = False

        def release(self):
            self.is_open = True
            while self:
                self.pop().continue_()

    routes = Held()
    page.route(
        "**/cmdp-lab/jobs/**", lambda r: r.continue_() if routes.is_open else routes.append(r)
    )
    return routes


def open_draft(page, app_url, path):
    page.goto(f"{app_url}/{path}")
    player = page.locator("[data-testid=player][data-draft]")
    player.wait_for(timeout=180_000)
    return page.get_by_test_id("player")


def test_a_draft_plays_and_its_pin_and_place_pass_to_the_whole_scene(page, app_url, held, drawn):
    player = open_draft(page, app_url, "?link=logit&episodes=3000&seed=411")
    regret = page.locator(".cmdp-panel").last
    expect(regret).to_have_attribute("aria-busy", "true")
    expect(regret.locator(".cmdp-status")).to_contain_text("Comp")
    expect(player).not_to_have_attribute("data-frame", "0")
    page.keyboard.press("End")
    page.keyboard.press("k")
    page.get_by_role("button", name="Share").click()
    expect(page.get_by_role("button", name="PNG")).to_be_disabled()
    held.release()
    expect(player).to_have_attribute("data-scene", cc.scene("start", **SLOW, seed=411).id)
    expect(player).to_have_attribute("data-frame", "99")
    expect(page.get_by_role("button", name="PNG")).to_be_enabled()
    expect(page.locator("[aria-busy=true].cmdp-panel")).to_have_count(0)
    old = player.get_attribute("data-scene")
    page.get_by_role("slider", name="Horizon H").press("ArrowLeft")
    drawn(old)
    expect(regret).to_contain_text("Pinned: GL-ORL has lost")


@pytest.mark.slow
def test_the_rest_of_an_old_draft_never_replaces_a_newer_picture(page, app_url, held):
    player = open_draft(page, app_url, "?link=logit&episodes=3000&seed=412")
    page.get_by_role("slider", name="Dimension d").press("ArrowRight")
    expect(page.locator(".cmdp-settings")).to_contain_text("Dimension d: 3")
    held.release()
    wanted = cc.scene("start", **SLOW, dim=3, seed=412).id
    expect(player).to_have_attribute("data-scene", wanted)
    page.wait_for_timeout(700)
    assert player.get_attribute("data-scene") == wanted


@pytest.mark.slow
def test_the_page_asks_again_if_the_job_has_gone(page, app_url):
    page.route("**/cmdp-lab/jobs/**", lambda route: route.fulfill(status=204))
    page.goto(f"{app_url}/?link=logit&episodes=3000&seed=413")
    wanted = cc.scene("start", **SLOW, seed=413).id
    expect(page.get_by_test_id("player")).to_have_attribute("data-scene", wanted, timeout=180_000)


@pytest.mark.slow
def test_the_list_of_checks_keeps_its_columns_as_it_fills_in(page, app_url, held, drawn):
    open_draft(page, app_url, "checks?seed=417")
    page.evaluate("document.fonts.ready")
    places = "heads => heads.map(head => Math.round(head.getBoundingClientRect().x))"
    before = page.locator("th").evaluate_all(places)
    held.release()
    drawn()
    assert len(before) == 4
    assert page.locator("th").evaluate_all(places) == before


@pytest.mark.slow
def test_the_list_of_checks_keeps_the_focus_as_it_fills_in(page, app_url, held):
    open_draft(page, app_url, "checks?seed=414")
    claim = page.get_by_role("button", name="Lemma 3.3")
    claim.focus()
    assert page.get_by_text("testing…").count() > 0
    waiting = page.get_by_text("testing…").count()
    held.release()
    expect(page.get_by_text("testing…")).not_to_have_count(waiting)
    expect(claim).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".cmdp-settings")).to_contain_text("Lemma 3.3")


@pytest.mark.slow
def test_a_list_that_was_refilled_has_every_text_in_its_own_cell(page, visit, drawn):
    """A glossary word inside a cell is an element too, and must not be taken for a cell."""
    old = visit("checks?seed=415").get_attribute("data-scene")
    assert page.locator(".cmdp-table .cmdp-term").count() > 0
    page.get_by_role("button", name="New seed").click()
    drawn(old)
    rows = cc.scene("checks", seed=416).panels[0].rows
    wanted = [re.sub("</?(sub|sup|b|i)>", "", text) for row in rows for text in row]
    assert page.locator(".cmdp-table td").all_text_contents() == wanted
