"""A student's first lesson: the real command, real JupyterLab, and no network."""

import nbformat
from playwright.sync_api import expect

import cmdp_core as cc
from cmdp_lab.folders import LESSONS

FIRST = "01-episodic-mdps.ipynb"


def test_a_slider_changes_the_picture_and_the_saved_lesson_is_small(page, serve, drawn, tmp_path):
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    private = {name: str(tmp_path / name) for name in folders}
    (tmp_path / "JUPYTER_CONFIG_DIR").mkdir()
    config = tmp_path / "JUPYTER_CONFIG_DIR" / "jupyter_lab_config.py"
    config.write_text("c.LabApp.expose_app_in_browser = True")
    original, course = (LESSONS / FIRST).read_bytes(), tmp_path / "my course"
    command = ["-m", "cmdp_lab.cli", "lessons", course, "--no-browser", "--port={port}"]
    url = serve(command, JUPYTER_TOKEN="test", **private)

    page.goto(f"{url}/lab/tree/{FIRST}?token=test")  # the address that the command prints
    status = "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus"
    page.wait_for_function(f"{status} === 'idle'", timeout=120_000)
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    page.evaluate("jupyterapp.shell.currentWidget.context.save()")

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
    assert (LESSONS / FIRST).read_bytes() == original

    index = next(i for i, cell in enumerate(cells) if "cc.explore(" in cell.source)
    page.evaluate(f"jupyterapp.shell.currentWidget.content.scrollToItem({index}, 'start')")
    explorer = page.locator(".jp-CodeCell", has_text="cc.explore(")
    player = drawn(tab=explorer)
    expect(player).to_have_attribute("data-scene", cc.scene("contexts", preset="too-wide").id)
    explorer.locator(".widget-slider", has_text="Horizon").locator(".noUi-handle").press(
        "ArrowRight"
    )
    longer = cc.scene("contexts", preset="too-wide", horizon=6)
    expect(player).to_have_attribute("data-scene", longer.id)
    expect(explorer.locator(".jp-RenderedSVG")).to_be_hidden()
