"""The wheel beside real Jupyter, behind jupyter-server-proxy as on a hub."""

import os
import stat
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import nbformat
import psutil
import pytest
from playwright.sync_api import expect

from cmdp_lab.course import shelf
from cmdp_lab.pages import load

ROOT = Path(__file__).parents[2]
BASE = "/user/ada@example.edu/"
pytestmark = pytest.mark.slow


def a_student(home):
    """The environment of someone whose one notebook is the end of a lesson, copied as on Binder."""
    scripts = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    variables = os.environ | scripts | {"JUPYTERHUB_SERVICE_PREFIX": BASE}
    subprocess.run(["bash", ROOT / "binder" / "start", "true"], cwd=home, env=variables, check=True)
    notebook = nbformat.read(home / "my-lessons" / "03-online-newton-step.ipynb", 4)
    notebook.cells = notebook.cells[-1:]
    (home / "work").mkdir()
    nbformat.write(notebook, home / "work" / "link.ipynb")
    folders = {f"JUPYTER_{name}_DIR": str(home / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    return folders | {"JUPYTER_TOKEN": "test"}


@pytest.fixture(scope="module")
def hub(serve, tmp_path_factory):
    """Ada's server. A wheel is unpacked for it, so the entry point is the one that we ship."""
    home = tmp_path_factory.mktemp("ada")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    site = home / "site"
    with zipfile.ZipFile(next(home.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    installed = {"PYTHONPATH": str(site)}
    flags = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port={port}"]
    flags += [f"--ServerApp.base_url={BASE}", f"--ServerApp.root_dir={home / 'work'}"]
    flags += ["--LabApp.news_url=None"]
    flags += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    return serve(["-P", "-m", "jupyterlab", *flags], **a_student(home), **installed) + BASE


def app_beside(url):
    port = url.split(":")[2].split("/")[0]
    jupyter = next(one for one in psutil.Process().children() if f"--port={port}" in one.cmdline())
    (app,) = [one for one in jupyter.children() if "cmdp_lab.hub" in one.cmdline()]
    return app


def addresses_of(process):
    return {entry.laddr.ip for entry in psutil.net_connections() if entry.pid == process.pid}


def opened_by(page, locator):
    with page.context.expect_page(timeout=120_000) as opened:
        locator.click()
    return opened.value


def test_the_tile_and_a_lessons_link_open_an_app_that_works(hub, page, drawn):
    page.goto(f"{hub}lab?token=test")
    tab = opened_by(page, page.locator(".jp-LauncherCard", has_text="CMDP Lab"))
    start = drawn(tab=tab).get_attribute("data-scene")
    tab.get_by_role("link", name="MGR", exact=True).click()
    first = drawn(start, tab).get_attribute("data-scene")
    tab.get_by_role("button", name="New seed").click()
    second = drawn(first, tab).get_attribute("data-scene")

    tab.context.grant_permissions(["clipboard-read"])
    tab.get_by_role("button", name="Share").click()
    tab.get_by_role("button", name="Copy link").click()
    link = tab.evaluate("navigator.clipboard.readText()")
    assert link.startswith(f"{hub}cmdp-lab/mgr?")
    for name, beginning in ("CSV", "panel,series"), ("HTML", "<!doctype html>"):
        with tab.expect_download() as download:
            tab.get_by_role("link", name=name).click()
        assert download.value.path().read_text("utf-8-sig").lower().startswith(beginning)
    tab.get_by_role("button", name="The mathematics").click()
    lesson = load("mgr").lesson
    with tab.expect_download() as download:
        tab.get_by_role("link", name=lesson).first.click()
    assert download.value.path().read_bytes() == (ROOT / "lessons" / lesson).read_bytes()

    tab.goto(link)
    expect(drawn(tab=tab)).to_have_attribute("data-scene", second)
    tab.close()

    page.locator(".jp-DirListing-item", has_text="link.ipynb").dblclick()
    tab = opened_by(page, page.locator(".jp-RenderedMarkdown a[href*='cmdp-lab/']"))
    expect(drawn(tab=tab)).to_contain_text(load("ellipsoids").preset("projection").caption)
    assert tab.url.startswith(f"{hub}cmdp-lab/ellipsoids?")
    tab.close()
    tab = page.context.new_page()  # a picture that arrives in parts
    with tab.expect_response("**/cmdp-lab/cmdp-lab/jobs/**", timeout=120_000) as newer:
        tab.goto(f"{hub}cmdp-lab/?link=logit&episodes=3000")
        drawn(tab=tab)
    assert newer.value.status == 200


def test_a_lecture_goes_on_after_the_app_is_killed(hub, browser, drawn):
    steps = shelf.lecture_of("2-adversaries").steps
    with browser.new_context() as context:  # not ``page``: the proxy's errors here are meant
        tab = context.new_page()
        tab.goto(
            f"{hub}cmdp-lab/mgr?lecture=2-adversaries:5&present=on&token=test", timeout=120_000
        )
        drawn(tab=tab)
        banner, connection = tab.locator(".cmdp-banner"), tab.get_by_test_id("stApp")
        expect(banner).to_have_text(steps[4].question)
        assert "token" not in tab.url + tab.inner_text("body")
        app_beside(hub).kill()  # as a hub does to one that takes too much memory
        state = "data-test-connection-state", "CONNECTED"
        expect(connection).not_to_have_attribute(*state)
        expect(connection).to_have_attribute(*state, timeout=120_000)
        tab.keyboard.press("n")
        expect(banner).to_have_text(steps[5].question, timeout=120_000)
        assert tab.url.startswith(f"{hub}cmdp-lab/steps?")


def test_only_its_owner_reaches_the_app(hub):
    direct = build_opener(ProxyHandler({}))
    with direct.open(f"{hub}cmdp-lab/_stcore/health?token=test") as answer:
        assert answer.read() == b"ok"
    with direct.open(f"{hub}cmdp-lab/_stcore/health") as answer:
        assert answer.url.startswith(f"{hub}login?")
    app = app_beside(hub)
    assert not addresses_of(app)
    socket = Path(app.cmdline()[-1].removeprefix("--socket="))
    assert [stat.S_IMODE(path.stat().st_mode) for path in (socket.parent, socket)] == [0o700, 0o600]
