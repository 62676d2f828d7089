"""The app's speed in a real Chromium, against a bare Streamlit page in the same one."""

import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.results import Result
from cmdp_lab.launch import LOOPBACK, free_port
from cmdp_lab.pages import MENU
from cmdp_lab.precompile import compile_everything

APP = ["-m", "cmdp_lab.cli", "--no-browser", "--port"]
BARE = [
    *("-m", "streamlit", "run", str(Path(__file__).with_name("bare_page.py"))),
    *(f"--server.address={LOOPBACK}", "--server.headless=true", "--runner.postScriptGC=false"),
    *("--browser.gatherUsageStats=false", "--server.fileWatcherType=none", "--server.port"),
]
PICTURE = """(document.querySelector('[data-testid=player]')?.dataset.scene
             ?? document.querySelector('.gtitle')?.textContent)"""
WATCH = f"""() => {{
  const old = {PICTURE};
  let began;
  for (const kind of ['pointerup', 'keydown'])
    addEventListener(kind, event => began = event.timeStamp, {{capture: true, once: true}});
  window.waited = new Promise(done => {{
    const look = () => ({PICTURE} ?? old) === old ? requestAnimationFrame(look)
                                                  : done((performance.now() - began) / 1000);
    look();
    setTimeout(done, 60_000, NaN);
  }});
}}"""


@contextmanager
def chromium() -> Iterator[Browser]:
    path = os.environ.get("CMDP_LAB_CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@contextmanager
def serving(arguments: list[str], **variables: str) -> Iterator[str]:
    port = free_port(LOOPBACK, None, usual=8700)
    command, quiet = [sys.executable, *arguments, str(port)], subprocess.DEVNULL
    with subprocess.Popen(
        command, env=os.environ | variables, stdout=quiet, stderr=quiet
    ) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), socket.create_connection((LOOPBACK, port)):
                    break
                time.sleep(0.02)
            yield f"http://{LOOPBACK}:{port}"
        finally:
            server.terminate()


@contextmanager
def showing(browser: Browser, url: str) -> Iterator[Page]:
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        page = context.new_page()
        page.goto(url)
        page.wait_for_function(PICTURE, timeout=300_000, polling=20)
        yield page


def change_seconds(page: Page, by_button: bool) -> float:
    """From the input to the new picture: the median of changes to unseen settings."""
    waits = []
    for _ in range(12 if by_button else 5):  # a slider soon reaches its end
        page.wait_for_timeout(300)
        page.evaluate(WATCH)
        if by_button:
            page.get_by_role("button", name="New seed").click()
        else:
            page.get_by_role("slider").first.press("ArrowRight")
        waits.append(page.evaluate("waited"))
    return statistics.median(waits[1:])


def pages() -> Iterator[Result]:
    """A control change on each page at its defaults: New seed, or a slider where there is none."""
    compile_everything()
    with chromium() as browser, serving(BARE) as bare, serving(APP) as app:
        for key in MENU:
            with showing(browser, f"{app}/{key if key != 'start' else ''}") as page:
                by_button = page.get_by_role("button", name="New seed").count() > 0
                ours = change_seconds(page, by_button)
            with showing(browser, bare) as page:
                reference = change_seconds(page, by_button)
            target = 4 if key in ("linexp3", "lower-bound") else 2
            yield Result(f"Control change on `{key}`", ours, reference, at_most=target)


def launch() -> Iterator[Result]:
    """From the command to the first picture in a new browser profile; the median of three."""

    def once(arguments: list[str], **variables: str) -> float:
        began = time.perf_counter()
        with serving(arguments, **variables) as url, showing(browser, url):
            return time.perf_counter() - began

    def first_ever() -> float:
        with tempfile.TemporaryDirectory() as empty:
            return once(APP, CMDP_LAB_CACHE=empty)

    compile_everything()
    with chromium() as browser:
        rounds = [(once(BARE), once(APP), first_ever()) for _ in range(3)]
    bare, warm, cold = map(statistics.median, zip(*rounds, strict=True))
    yield Result("Launch to first picture, warm", warm, bare, at_most=1.5)
    yield Result("Launch to first picture, with nothing compiled", cold, bare, at_most=6)
