"""Colab's versions in real Notebook 6, with ipywidgets 7. Newer notebooks skip this file."""

from importlib.metadata import version

import nbformat
import pytest
from playwright.sync_api import expect
from sampler import EPISODES, LINES, SAMPLER

import cmdp_core as cc
from cmdp_lab.folders import LESSONS
from cmdp_lab.pages import load

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(int(version("notebook").split(".")[0]) >= 7, reason="needs Notebook 6"),
]

FIRST = "01-episodic-mdps.ipynb"
READY = "window.Jupyter?.WidgetManager && Jupyter.notebook.kernel?.info_reply?.status === 'ok'"
STILLS = "svg[class^=cmdp-still]"


@pytest.fixture
def page(browser):
    """Only an uncaught error fails a test: Notebook 6 logs every font that MathJax looks for."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        context.on("weberror", lambda event: faults.append(str(event.error)))
        yield context.new_page()
    assert not faults


@pytest.fixture(scope="module")
def server(serve, tmp_path_factory):
    """Notebook 6's address, and the folder that it serves."""
    folder = tmp_path_factory.mktemp("notebook")
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    private = {name: str(folder / name) for name in folders}
    options = ["--ip=127.0.0.1", "--port={port}", "--no-browser", "--allow-root"]
    return serve(["-m", "notebook", *options, folder], JUPYTER_TOKEN="test", **private), folder


@pytest.fixture
def run_in_notebook(page, server, request):
    """``run_in_notebook(notebook)`` opens it, starts "Run all", and gives its file."""
    url, folder = server
    path = folder / f"{request.node.name}.ipynb"

    def lists_the_widgets(message):
        """A widget made before the manager asks for this list is built twice, and is dead."""
        return "fetching individual model state" in message.text

    def run(notebook):
        nbformat.write(notebook, path)
        with page.expect_console_message(lists_the_widgets, timeout=120_000):
            page.goto(f"{url}/notebooks/{path.name}?token=test")
        page.wait_for_function(READY, timeout=120_000)
        page.evaluate("Jupyter.notebook.execute_all_cells()")
        return path

    return run


def test_a_lesson_plays_shows_each_picture_once_and_reopens_with_stills(
    page, run_in_notebook, drawn
):
    path = run_in_notebook(nbformat.read(LESSONS / FIRST, 4))
    explorer = page.locator(".code_cell", has_text="cc.explore(")
    player = drawn(tab=explorer)
    expect(player).to_have_attribute("data-scene", cc.scene("contexts", preset="too-wide").id)
    expect(page.locator("[data-testid=player][data-scene]")).to_have_count(3)
    expect(page.locator(STILLS)).to_have_count(3)
    expect(page.locator(f"{STILLS}:visible")).to_have_count(0)
    expect(page.locator(".output_error, .output_stderr, .output_scroll")).to_have_count(0)
    expect(player.locator(".main-svg .trace").first).to_be_attached()

    explorer.locator(".widget-slider", has_text="Horizon").locator(".ui-slider-handle").press("End")
    longer = cc.scene("contexts", preset="too-wide", horizon=10)
    expect(player).to_have_attribute("data-scene", longer.id)
    expect(explorer.locator(STILLS)).to_contain_text("Horizon H: 10")
    expect(explorer.locator(STILLS)).to_be_hidden()

    river = load("contexts").preset("river")
    explorer.get_by_role("button", name=river.label).click()
    expect(player).to_contain_text(river.question)
    expect(player).to_have_attribute("data-frame", "0")
    page.keyboard.press("Space")
    expect(player).not_to_have_attribute("data-frame", "0")

    page.evaluate("Jupyter.notebook.save_notebook().then(() => {})")
    assert path.stat().st_size < 100_000
    page.evaluate("new Promise((done) => Jupyter.notebook.session.delete(done))")
    page.reload()
    page.wait_for_function(READY, timeout=120_000)
    expect(page.locator(f"{STILLS}:visible")).to_have_count(3)
    expect(page.get_by_test_id("player")).to_have_count(0)


def test_each_kind_of_control_changes_the_picture(page, run_in_notebook, drawn):
    def expect_scene(**change):
        settings.update(change)
        expect(player).to_have_attribute("data-scene", cc.scene(SAMPLER, **settings).id)

    notebook, settings = nbformat.read(LESSONS / FIRST, 4), {}
    code = "import cmdp_core as cc\nfrom sampler import SAMPLER\ncc.explore(SAMPLER)"
    notebook.cells = [nbformat.v4.new_code_cell(code)]
    run_in_notebook(notebook)
    player = drawn()
    expect_scene()
    page.get_by_label("Band").uncheck()
    expect_scene(band=False)
    page.locator("select[multiple]").select_option(index=[0, 1])
    expect_scene(lines=tuple(LINES)[:2])

    slope = page.locator(".widget-slider", has_text="Slope").locator(".ui-slider-handle")
    expect(slope).to_be_hidden()
    page.get_by_role("button", name="More settings").click()
    slope.press("End")
    expect_scene(slope=2)
    page.locator(".widget-slider", has_text="Episodes").locator(".ui-slider-handle").press("Home")
    expect_scene(episodes=EPISODES.stops(EPISODES.default)[0])
    page.get_by_role("button", name="New seed").click()
    expect_scene(seed=1)
    expect(page.get_by_label("Seed", exact=True)).to_have_value("1")
    page.locator(".widget-dropdown select").select_option(label="Table")
    expect_scene(view="table")
