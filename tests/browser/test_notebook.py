"""A student's first lesson: the real command, real JupyterLab, and no network."""

import re

import nbformat
import pytest
from playwright.sync_api import expect

import cmdp_core as cc
from cmdp_core.viz.still import still as still_of
from cmdp_lab.folders import LESSONS
from cmdp_lab.pages import load

COURSE = "my course"
FIRST = "01-episodic-mdps.ipynb"
STATUS = "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus"
SHOWS_THE_BAR_OF_A_TALL_PICTURE = """(cell) => {
  cell.scrollIntoView(); // each time, as the pictures above it may still be growing
  const bottom = (part) => cell.querySelector(part).getBoundingClientRect().bottom;
  return bottom(".cmdp-player") > innerHeight && bottom(".cmdp-bar") < innerHeight;
}"""


@pytest.fixture
def run_in_lab(page, serve, tmp_path):
    """``run_in_lab(name)`` opens that notebook of the student's folder, runs it and saves it."""
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    private = {name: str(tmp_path / name) for name in folders}
    (tmp_path / "JUPYTER_CONFIG_DIR").mkdir()
    config = tmp_path / "JUPYTER_CONFIG_DIR" / "jupyter_lab_config.py"
    config.write_text("c.LabApp.expose_app_in_browser = True")
    command = ["-m", "cmdp_lab.cli", "lessons", tmp_path / COURSE, "--no-browser", "--port={port}"]
    url = serve(command, JUPYTER_TOKEN="test", **private)

    def run(name):
        page.goto(f"{url}/lab/tree/{name}?token=test")  # the address that the command prints
        page.wait_for_function(f"{STATUS} === 'idle'", timeout=120_000)
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        page.evaluate("jupyterapp.shell.currentWidget.context.save()")

    return run


@pytest.fixture
def course(run_in_lab, tmp_path):
    """The student's folder, whose first lesson is open, has run, and is saved."""
    run_in_lab(FIRST)
    return tmp_path / COURSE


def test_a_slider_changes_the_picture_the_keys_work_and_the_lesson_is_small(page, course, drawn):
    cells = nbformat.read(course / FIRST, 4).cells
    pictures = [
        output.data["image/svg+xml"]
        for cell in cells
        for output in cell.get("outputs", [])
        if "image/svg+xml" in output.get("data", {})
    ]
    assert len(pictures) == 3
    assert "The best value" in pictures[0]
    assert "Greedy, run by run" in pictures[1]
    assert (course / FIRST).stat().st_size < 100_000
    assert not any(cell.get("outputs") for cell in nbformat.read(LESSONS / FIRST, 4).cells)

    index = next(i for i, cell in enumerate(cells) if "cc.explore(" in cell.source)
    page.evaluate(f"jupyterapp.shell.currentWidget.content.scrollToItem({index}, 'start')")
    explorer = page.locator(".jp-CodeCell", has_text="cc.explore(")
    player = drawn(tab=explorer)
    expect(player).to_have_attribute("data-scene", cc.scene("contexts", preset="too-wide").id)
    page.wait_for_function(SHOWS_THE_BAR_OF_A_TALL_PICTURE, arg=explorer.element_handle())
    explorer.locator(".widget-slider", has_text="Horizon").locator(".noUi-handle").press(
        "ArrowRight"
    )
    longer = cc.scene("contexts", preset="too-wide", horizon=6)
    expect(player).to_have_attribute("data-scene", longer.id)
    expect(explorer.locator(".jp-RenderedSVG")).to_be_hidden()

    saved = "jupyterapp.shell.currentWidget.context.model.dirty"
    player.get_by_label("Step forward").click()
    page.wait_for_function(saved)
    page.keyboard.press("Control+s")  # JupyterLab's keys work from within a player
    page.wait_for_function(f"!{saved}")
    explorer.get_by_role("button", name=load("contexts").preset("river").label).press("Enter")
    expect(player).to_contain_text(load("contexts").preset("river").question)
    page.keyboard.press("Space")
    expect(player).to_have_attribute("data-playing", "true")
    page.keyboard.press("n")
    expect(player).to_have_attribute("data-scene", cc.scene("contexts", preset="too-wide").id)
    page.keyboard.press("Shift+Enter")
    page.wait_for_function(f"jupyterapp.shell.currentWidget.content.activeCellIndex > {index}")


@pytest.mark.slow
def test_a_reopened_lesson_shows_the_students_settings_and_no_error(page, course, drawn):
    cells = nbformat.read(course / FIRST, 4).cells
    index = next(i for i, cell in enumerate(cells) if "cc.explore(" in cell.source)
    scroll = f"jupyterapp.shell.currentWidget.content.scrollToItem({index}, 'start')"
    page.evaluate(scroll)
    explorer = page.locator(".jp-CodeCell", has_text="cc.explore(")
    player = drawn(tab=explorer)
    explorer.locator(".widget-slider", has_text="Horizon").locator(".noUi-handle").press("End")
    expect(player).to_contain_text("Horizon H: 10")
    still = explorer.locator(".jp-RenderedSVG img")
    expect(still).to_have_attribute("src", re.compile("Horizon%20H%3A%2010"))
    page.evaluate("jupyterapp.shell.currentWidget.context.save()")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")

    page.reload()
    page.wait_for_function(f"{STATUS} === 'idle'", timeout=120_000)
    page.evaluate(scroll)
    expect(still).to_be_visible()
    expect(still).to_have_attribute("src", re.compile("Horizon%20H%3A%2010"))
    expect(explorer).to_contain_text("model not found")
    expect(explorer.get_by_text("model not found")).to_be_hidden()


@pytest.mark.slow
def test_no_word_of_a_still_is_cut_off(page):
    """The ladder has long names to its left, and numbers to its right."""
    page.set_content(still_of(cc.scene("proofs", episodes=100).frame()))
    cut = """(texts) => texts.filter((text) => {
      const { left, right, top, bottom } = text.getBoundingClientRect();
      const isAt = (x) => document.elementsFromPoint(x, (top + bottom) / 2).includes(text);
      return text.textContent && !(isAt(left + 2) && isAt(right - 2));
    }).map((text) => text.textContent)"""
    expect(page.get_by_text("known beforehand")).to_be_visible()
    assert page.locator("text").evaluate_all(cut) == []


@pytest.mark.slow
def test_steps_can_be_walked_and_played_in_a_notebook(page, run_in_lab, drawn, tmp_path):
    def expect_scene(**settings):
        expect(player).to_have_attribute("data-scene", cc.scene("steps", **settings).id)

    cell = nbformat.v4.new_code_cell('import cmdp_core as cc\ncc.explore("steps")')
    kernel = nbformat.read(LESSONS / FIRST, 4).metadata
    notebook = nbformat.v4.new_notebook(cells=[cell], metadata=kernel)
    nbformat.write(notebook, tmp_path / COURSE / "steps.ipynb")
    run_in_lab("steps.ipynb")
    player = drawn()
    for view in "glorl", "linexp3":
        page.get_by_label("Who plays").select_option(index=int(view == "linexp3"))
        expect_scene(view=view)
        player.press("End")
        last = cc.scene("steps", view=view).frames[-1]
        expect(player.locator(".cmdp-clock")).to_have_text(last)
        expect(player.locator("code[aria-current=true]").first).to_be_visible()

    page.get_by_role("button", name="You play").click()
    expect_scene(view="play")
    player.get_by_role("button", name="Action 1").click()
    page.keyboard.type("3r02")  # to JupyterLab, 3 and R change the kind of cell
    expect_scene(view="play", moves="102")
    page.keyboard.press("s")
    expect_scene(view="play", moves="102s")
    page.keyboard.type("1a")
    expect_scene(view="play", seed=1)
    expect(page.locator(".jp-Cell")).to_have_count(1)
