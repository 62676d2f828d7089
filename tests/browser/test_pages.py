"""Every page, and every kind of control in a small app of sampler topics."""

import pytest
from playwright.sync_api import expect
from sampler import SAMPLER

from cmdp_lab.pages import MENU, load

ENTRY = """
from dataclasses import replace
import streamlit as st
from sampler import SAMPLER
from cmdp_lab.web.page import show
from cmdp_lab.web.routes import routes

def menu():
    other = replace(SAMPLER, key="other", title="Another page")
    first = st.Page(lambda: show(SAMPLER), title="First", url_path="first", default=True)
    second = st.Page(lambda: show(other), title="Second", url_path="other")
    st.navigation([first, second], position="top").run()

app = st.App(menu, routes=routes())
"""


@pytest.mark.slow
def test_settings_survive_a_change_of_page(page, serve, drawn, tmp_path):
    entry = tmp_path / "entry.py"
    entry.write_text(ENTRY)
    options = ["--server.port={port}", "--server.address=127.0.0.1", "--server.headless=true"]
    url = serve(["-m", "streamlit", "run", entry, *options, "--browser.gatherUsageStats=false"])

    def expect_scene(**settings):
        expect(drawn()).to_have_attribute("data-scene", SAMPLER.draw(**settings).id)

    page.goto(f"{url}/other?seed=5&dim=1&episodes=123")
    shared = {"seed": 5, "dim": 1, "episodes": 123}
    expect_scene(**shared)
    page.get_by_text("Paper", exact=True).click()
    page.get_by_text("Band", exact=True).click()
    own = {"lines": ("tight", "paper"), "band": False}
    expect_scene(**shared, **own)
    page.get_by_role("link", name="First").click()
    expect_scene(**shared)
    assert page.url.startswith(f"{url}/?view=all&dim=1&")
    page.get_by_role("link", name="Second").click()
    expect_scene(**shared, **own)
    assert page.url.startswith(f"{url}/other?view=all&dim=1&")

    page.get_by_text("Table", exact=True).click()
    expect(page.get_by_role("slider", name="Dimension d")).to_be_hidden()
    page.get_by_role("button", name="Three dimensions").click()
    expect_scene(**shared | {"dim": 3}, **own)


@pytest.mark.parametrize("key", [key for key in MENU if key != "start"])
def test_each_page_draws_and_fits_a_projector(key, page, visit, expect_to_fit):
    assert visit(key).get_attribute("data-scene") == load(key).draw().id
    expect_to_fit("Height")
