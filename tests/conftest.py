"""Fixtures for tests in Chromium and Firefox: one running app, and a way to visit it."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from unittest import mock
from urllib.parse import urlsplit

import pytest

ROOT = Path(__file__).parent.parent
PATIENCE_SECONDS = 180  # a first visit may have to compile
FLAGS = ["--disable-background-networking", "--disable-quic", "--enable-unsafe-swiftshader"]
FIREFOX_PREFERENCES = {
    # No background connections: Playwright turns most off, and with no DNS the rest cannot start.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "dom.push.connection.enabled": False,
    # Playwright would let a page on disk read other files, which no user's Firefox does.
    "security.fileuri.strict_origin_policy": True,
}


def pytest_configure(config):
    config.addinivalue_line("markers", "firefox_too: also run in Firefox, among the slow tests")


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("firefox_too"):
        firefox = pytest.param("firefox", marks=pytest.mark.slow)
        metafunc.parametrize("engine", ["chromium", firefox])


def installed(browser, *commands):
    """The path of a browser. Without it a test is skipped, but in CI it fails."""
    setting = f"CMDP_LAB_{browser.upper()}"
    path = os.environ.get(setting) or next(filter(None, map(shutil.which, commands)), None)
    if path is None:
        reason = f"No {browser}: put it on PATH, or name it in {setting}."
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return path


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_interrupts():
    """A shell tells the commands that it runs in the background to ignore Ctrl-C."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def playwright():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="session")
def browser(playwright):
    path = installed("Chromium", "chromium", "chromium-browser", "google-chrome")
    with closing(playwright.chromium.launch(executable_path=path, args=FLAGS)) as chromium:
        yield chromium


@pytest.fixture(scope="session")
def firefox(playwright, firefox_downloads):
    """The system's own, which this channel drives over WebDriver BiDi."""
    path = installed("Firefox", "firefox-esr", "firefox")
    options = {"channel": "moz-firefox", "firefox_user_prefs": FIREFOX_PREFERENCES}
    options["downloads_path"] = firefox_downloads
    with closing(playwright.firefox.launch(executable_path=path, **options)) as launched:
        yield launched


@pytest.fixture(scope="session")
def firefox_downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture
def engine():
    """Which browser ``page`` is in. The mark ``firefox_too`` gives a test both."""
    return "chromium"


@pytest.fixture
def faults():
    """What has gone wrong in ``page``. A test removes those that it caused on purpose."""
    return []


@pytest.fixture
def page(request, engine, faults):
    """A 1280×720 tab. A console error, or a request to another host, fails the test."""
    browser = request.getfixturevalue("firefox" if engine == "firefox" else "browser")

    def on_request(request):
        url = urlsplit(request.url)
        if url.scheme in ("http", "https") and url.hostname != "127.0.0.1":
            faults.append(f"request to {request.url}")

    def on_console(message):
        # On a link to a page, Streamlit first looks for its server under that page's path.
        # It also knocks while a server restarts, and a reopened notebook misses its widgets.
        expected = "/_stcore/", "widget model not found"
        said = message.text + message.location["url"]
        if message.type == "error" and not any(words in said for words in expected):
            faults.append(f"{message.text} ({message.location['url']})")

    context = browser.new_context(viewport={"width": 1280, "height": 720})
    context.on("request", on_request)
    context.on("console", on_console)
    context.on("weberror", lambda event: faults.append(str(event.error)))
    yield context.new_page()
    context.close()
    assert not faults


@pytest.fixture
def download(page, engine, firefox_downloads):
    """``download(control)`` clicks it, and gives the bytes that the browser saves."""

    def in_chromium(control):
        with page.expect_download() as started:
            control.click()
        return started.value.path().read_bytes()

    def in_firefox(control):
        """It does not tell Playwright of these downloads, so watch its folder."""
        before, deadline = set(firefox_downloads.iterdir()), time.monotonic() + 30
        control.click()
        while time.monotonic() < deadline:
            new = list(set(firefox_downloads.iterdir()) - before)
            if len(new) == 1 and new[0].suffix != ".part" and (content := new[0].read_bytes()):
                return content
            page.wait_for_timeout(100)
        pytest.fail("Firefox saved no file.")

    return in_firefox if engine == "firefox" else in_chromium


@pytest.fixture(scope="session")
def small_start():
    """Within ``with small_start() as topic``, the start page has 12 short runs, not 144 long."""
    from cmdp_lab.pages import start

    ends = {"dim": {"high": 3}, "horizon": {"low": 4, "high": 5}, "episodes": {"default": 100}}
    topic = replace(
        start.TOPIC,
        settings=[setting.but(**ends.get(setting.key, {})) for setting in start.TOPIC.settings],
        presets=[preset for preset in start.TOPIC.presets if "dim" not in preset.settings],
    )
    return lambda: mock.patch.object(start, "TOPIC", topic)


@pytest.fixture(scope="session")
def serve(tmp_path_factory):
    """``serve(arguments)`` runs Python until the tests end, on a free "{port}". Gives its URL.

    ``serve.restart(url)`` ends that process, and starts it again.
    """
    stacks, commands = {}, {}

    @contextmanager
    def running(url, command, env):
        paths = {"PYTHONPATH": os.pathsep.join(map(str, [ROOT, ROOT / "app", ROOT / "tests"]))}
        log = tmp_path_factory.mktemp("server") / "log.txt"
        with log.open("w") as output:
            options = {"stdout": output, "stderr": output, "env": os.environ | paths | env}
            process = subprocess.Popen(command, **options)
        try:
            yield wait_for_server(url, process, log)
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()

    def restart(url):
        stacks[url].close()
        return stacks[url].enter_context(running(url, *commands[url]))

    def start(arguments, **env):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        url = f"http://127.0.0.1:{port}"
        command = [sys.executable, *(str(part).replace("{port}", str(port)) for part in arguments)]
        stacks[url], commands[url] = everything.enter_context(ExitStack()), (command, env)
        return restart(url)

    start.restart = restart
    with ExitStack() as everything:
        yield start


def wait_for_server(url, process, log):
    direct = urllib.request.OpenerDirector()  # no proxy, and any answer will do, a 404 too
    direct.add_handler(urllib.request.HTTPHandler())
    deadline = time.monotonic() + PATIENCE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), direct.open(url, timeout=5):
            return url
        time.sleep(0.1)
    pytest.fail(f"The server did not start:\n{log.read_text()}")


@pytest.fixture(scope="session")
def serve_app(serve):
    """``serve_app(entry)`` is ``streamlit run entry``."""
    options = ["--server.port={port}", "--server.headless=true"]
    return lambda entry: serve(["-m", "streamlit", "run", entry, *options])


@pytest.fixture(scope="session")
def app_url(browser, serve_app):
    return serve_app(ROOT / "app" / "main.py")


@pytest.fixture
def drawn(page):
    """``drawn()`` waits for the player's picture; ``drawn(old)`` for a scene other than ``old``."""

    def wait(old="", tab=page):
        player = tab.locator(f'[data-testid=player][data-scene]:not([data-scene="{old}"])').first
        player.wait_for(timeout=1000 * PATIENCE_SECONDS)
        return tab.get_by_test_id("player").first

    return wait


@pytest.fixture
def expect_to_fit(page):
    """``expect_to_fit("Width")`` waits until there is nothing to scroll to, in that direction."""

    def wait(*directions):
        script = """directions => {
            const root = document.documentElement;
            const parts = [root, document.querySelector("[data-testid=stMain]") ?? root];
            const fits = (part, way) => part[`scroll${way}`] <= root[`client${way}`];
            return parts.every(part => directions.every(way => fits(part, way)));
        }"""
        page.wait_for_function(script, arg=directions)

    return wait


@pytest.fixture
def visit(page, app_url, drawn):
    """``visit("regret?dim=3")`` opens the app there, and gives the player once it has drawn."""

    def open_page(path=""):
        page.goto(f"{app_url}/{path}")
        return drawn()

    return open_page
