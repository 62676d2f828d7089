"""The app's speed in a real Chromium, against a bare Streamlit page in the same one."""

import itertools
import os
import random
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urljoin

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.results import Result
from cmdp_core.viz.settings import DIM, HORIZON, LINK
from cmdp_lab.pages import MENU
from cmdp_lab.ports import LOOPBACK, free_port
from cmdp_lab.precompile import compile_everything
from cmdp_lab.site.pages import export

Point = tuple[str, int, int]  # link, dimension and horizon

APP = ["-m", "cmdp_lab.cli", "--no-browser", "--port"]
BARE = [
    *("-m", "streamlit", "run", str(Path(__file__).with_name("bare_page.py"))),
    *(f"--server.address={LOOPBACK}", "--server.headless=true", "--runner.postScriptGC=false"),
    *("--browser.gatherUsageStats=false", "--server.fileWatcherType=none", "--server.port"),
]
PICTURE = """(document.querySelector('[data-testid=player]')?.dataset.scene
             ?? document.querySelector('.gtitle')?.textContent)"""
WATCH = f"""() => {{
  const old = {PICTURE}, draft = () => document.querySelector('[data-draft]');
  let began, first;
  for (const kind of ['pointerup', 'keydown'])
    addEventListener(kind, event => began = event.timeStamp, {{capture: true, once: true}});
  window.waited = new Promise(done => {{
    const look = () => {{
      const seconds = (performance.now() - began) / 1000, isWhole = ({PICTURE} ?? old) !== old;
      if (isWhole || draft()) first ??= seconds;
      if (isWhole) done([first, seconds]);
      else requestAnimationFrame(look);
    }};
    look();
    setTimeout(done, 60_000, [NaN, NaN]);
  }});
}}"""


class Wait(NamedTuple):
    """Seconds from an input to the first changed picture, and to all of them."""

    first: float
    whole: float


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


def wait_after(page: Page, act: Callable[[], object], pause: float = 0.3) -> Wait:
    page.wait_for_timeout(1000 * pause)
    page.evaluate(WATCH)
    act()
    return Wait(*page.evaluate("waited"))


def median(waits: Iterable[Wait]) -> Wait:
    return Wait(*map(statistics.median, zip(*waits, strict=True)))


def new_seeds(page: Page) -> Wait:
    click = page.get_by_role("button", name="New seed").click
    return median([wait_after(page, click) for _ in range(12)][1:])


def slider_steps(page: Page) -> Wait:
    step = partial(page.get_by_role("slider").first.press, "ArrowRight")
    return median([wait_after(page, step) for _ in range(5)][1:])  # it soon reaches its end


def game_moves(page: Page) -> Wait:
    move = partial(page.keyboard.press, "1")
    return median([wait_after(page, move) for _ in range(12)][1:])


def against_bare(
    browser: Browser,
    url: str,
    bare: str,
    ours: Callable[[Page], Wait],
    theirs: Callable[[Page], Wait],
) -> tuple[Wait, float]:
    with showing(browser, url) as page:
        wait = ours(page)
    with showing(browser, bare) as page:
        return wait, theirs(page).whole


def pages() -> Iterator[Result]:
    """A control change on each page at its defaults: New seed, or a slider where there is none."""
    compile_everything()
    with chromium() as browser, serving(BARE) as bare, serving(APP) as app:
        for key in (key for key in MENU if key not in ("start", "checks")):
            change = slider_steps if key == "contexts" else new_seeds
            wait, reference = against_bare(browser, f"{app}/{key}", bare, change, change)
            target = 4 if key in ("linexp3", "lower-bound") else 2
            yield Result(f"Control change on `{key}`", wait.whole, reference, at_most=target)
        game = f"{app}/steps?preset=play"
        wait, reference = against_bare(browser, game, bare, game_moves, new_seeds)
        yield Result("A move in the game", wait.whole, reference, at_most=2)
        wait, reference = against_bare(browser, f"{app}/mgr", bare, open_checks, new_seeds)
        yield Result(
            "Opening `checks`, to a list that can be used", wait.first, reference, at_most=3
        )
        yield Result("The same, to the last verdict", wait.whole, reference)


def open_checks(page: Page) -> Wait:
    """From the menu. A new seed, set on the page before, travels along: so nothing is cached."""

    def once(seed: int) -> Wait:
        page.goto(urljoin(page.url, f"mgr?seed={seed}"))
        page.wait_for_function(PICTURE)
        return wait_after(page, page.get_by_role("link", name=MENU["checks"]).first.click)

    return median(map(once, range(101, 106)))


def start() -> Iterator[Result]:
    """Moves of link, dimension and horizon, each from a picture with a seed of its own."""
    compile_everything()
    rng, seeds = random.Random(0), itertools.count(1, 2)
    grid = [
        (link, dim, horizon)
        for link in LINK.options
        for dim in range(1, 9)
        for horizon in range(2, 11)
    ]
    places = {
        "the defaults": [("linear", 2, 5)] * 6,
        "12 random points of the grid": rng.sample(grid, 12),
        "the far corner": [("logit", 8, 10)] * 6,
    }
    with chromium() as browser, serving(BARE) as bare, serving(APP) as app:

        def moves(points: list[Point], pause: float, page: Page) -> Wait:
            controls = itertools.cycle(["link", "dim", "horizon"])
            return median(move_from(page, p, next(seeds), next(controls), pause) for p in points)

        for (place, points), pause in itertools.product(places.items(), (3, 0)):
            wait, reference = against_bare(
                browser, app, bare, partial(moves, points, pause), new_seeds
            )
            work = f"From {place}, " + (f"after {pause} s" if pause else "at once")
            whole_target = 3 if place == "the defaults" else None
            yield Result(f"{work}: the first picture", wait.first, reference, at_most=2)
            yield Result(f"{work}: all four", wait.whole, reference, at_most=whole_target)


def move_from(page: Page, point: Point, seed: int, control: str, pause: float) -> Wait:
    """The other link, or one step of a slider. As on the bare page, it is not the first change."""
    link, dim, horizon = point
    page.goto(urljoin(page.url, f"?link={link}&dim={dim}&horizon={horizon}&seed={seed}"))
    page.wait_for_function(PICTURE, timeout=60_000)
    wait_after(page, page.get_by_role("button", name="New seed").click, 0)
    if control == "link":
        other = page.get_by_role("radio", name="Linear" if link == "logit" else "Logit", exact=True)
        return wait_after(page, other.click, pause)
    slider, value = (DIM, dim) if control == "dim" else (HORIZON, horizon)
    key = "ArrowLeft" if value == slider.high else "ArrowRight"
    return wait_after(
        page, partial(page.get_by_role("slider", name=slider.label).press, key), pause
    )


def site() -> Iterator[Result]:
    """A step of the dimension on the exported start page, opened from disk."""
    with tempfile.TemporaryDirectory() as folder:
        export(Path(folder), ["start"], lessons=[], checks=False, lectures=[])
        url = Path(folder, "pages", "start.html").as_uri()
        with chromium() as browser, serving(BARE) as bare:
            wait, reference = against_bare(browser, url, bare, slider_steps, slider_steps)
    yield Result("A step of the dimension on the exported site", wait.whole, reference, at_most=2)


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
