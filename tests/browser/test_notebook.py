"""An explorer in real JupyterLab, with no network."""

import nbformat
from playwright.sync_api import expect
from sampler import SAMPLER

CELL = "import cmdp_core as cc\nfrom sampler import SAMPLER\ncc.explore(SAMPLER)"


def test_a_slider_changes_the_picture_and_the_saved_notebook_is_small(page, serve, drawn, tmp_path):
    path = tmp_path / "lesson.ipynb"
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    cells = [nbformat.v4.new_code_cell(CELL), nbformat.v4.new_code_cell("cc.scene(SAMPLER, dim=1)")]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), path)
    options = [
        *("--ip=127.0.0.1", "--port={port}", "--no-browser", "--allow-root"),
        *("--IdentityProvider.token=test", "--expose-app-in-browser", "--LabApp.news_url=None"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    private = {name: str(tmp_path / name) for name in folders}
    url = serve(["-m", "jupyterlab", tmp_path, *options], **private)
    page.goto(f"{url}/doc/tree/lesson.ipynb?token=test")
    status = "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus"
    page.wait_for_function(f"{status} === 'idle'", timeout=120_000)
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")

    page.locator(".noUi-handle").first.scroll_into_view_if_needed()
    expect(drawn()).to_have_attribute("data-scene", SAMPLER.draw().id)
    page.locator(".noUi-handle").first.press("ArrowLeft")
    expect(drawn()).to_have_attribute("data-scene", SAMPLER.draw(dim=1).id)
    expect(page.locator(".jp-RenderedSVG").first).to_be_hidden()

    page.evaluate("jupyterapp.shell.currentWidget.context.save()")
    assert path.stat().st_size < 40_000
    for cell in nbformat.read(path, 4).cells:
        assert "After 10,000 samples" in cell.outputs[-1].data["image/svg+xml"]
