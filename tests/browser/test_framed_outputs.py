"""The notebook's player in sandboxed frames, as on Colab. The frames and the comm are mocks.

The widget, its script and the library are real. Messages pass only when a test delivers them.
"""

import base64
import gzip
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from sampler import SAMPLER

import cmdp_core as cc
from cmdp_core.viz import widget

pytestmark = pytest.mark.slow

WIDGET, SVG = "application/vnd.jupyter.widget-view+json", "image/svg+xml"

DARK_COLAB = """<style>
  :root { --colab-primary-text-color: #d5d5d5; --jp-ui-font-color0: black; background: #383838; }
</style>
<script>
  window.define = Object.assign(() => {}, { amd: {} });
  window.google = { colab: { output: { setIframeHeight: (_, __, to) => (window.limit = to) } } };
</script>
<div id="widget"></div>"""

RENDER = """async (state) => {
  const { default: widget } = await import(URL.createObjectURL(
    new Blob([state._esm], { type: "text/javascript" })));
  window.sent = [];
  const model = {
    get: (key) => state[key],
    send: (message) => sent.push(message),
    on: (_, listener) => (window.receive = listener),
    off: () => {},
  };
  window.destroy = widget.render({ model, el: document.getElementById("widget") });
}"""

DELIVER = """([message, buffers]) =>
  receive(message, buffers.map((text) => Uint8Array.from(atob(text), (c) => c.charCodeAt(0))))"""


class Cell:
    """A displayed player. ``still`` is the bundle that the notebook would save for its still."""

    def __init__(self, page, monkeypatch):
        self.page, self.answers = page, []
        self.player = cc.Player(cc.scene(SAMPLER, view="table"))
        monkeypatch.setattr(self.player, "send", lambda *answer: self.answers.append(answer))
        handle = SimpleNamespace(display=self._keep, update=self._keep)
        monkeypatch.setattr(widget, "DisplayHandle", lambda: handle)
        monkeypatch.setattr(widget, "display", lambda bundle, raw: None)
        self.player._ipython_display_()

    def _keep(self, bundle, raw):
        self.still = bundle

    def add_frame(self, html):
        attributes = "{ sandbox: 'allow-scripts', srcdoc, width: 1100, height: 600 }"
        frame = f"Object.assign(document.createElement('iframe'), {attributes})"
        self.page.evaluate(f"(srcdoc) => document.body.appendChild({frame})", html)

    def render(self, beside=""):
        self.add_frame(DARK_COLAB + beside)
        self.page.frame_locator("iframe").last.locator("#widget").wait_for(state="attached")
        self.frame = self.page.frames[-1]
        self.frame.evaluate(RENDER, self.player.get_state())
        return self.frame

    def hear(self):
        self.frame.wait_for_function("sent.length")
        self.player._handle_custom_msg(self.frame.evaluate("sent.shift()"), [])

    def deliver(self, message, buffers=()):
        self.frame.evaluate(DELIVER, [message, [base64.b64encode(b).decode() for b in buffers]])

    def answer(self, times):
        for _ in range(times):
            self.hear()
            self.deliver(*self.answers.pop())


@pytest.fixture
def cell(page, monkeypatch):
    return Cell(page, monkeypatch)


def test_the_still_shows_until_the_player_has_drawn_and_again_when_it_has_gone(cell, drawn):
    frame = cell.render(beside=cell.still[SVG])
    still = frame.locator("body > svg[class^=cmdp-still]")
    expect(frame.get_by_role("status")).to_contain_text("waiting for Python")
    expect(still).to_be_visible()

    cell.answer(2)
    player = drawn(tab=frame)
    expect(still).to_be_hidden()
    expect(frame.get_by_text("waiting for Python")).to_have_count(0)
    expect(player).to_have_attribute("data-theme", "dark")
    assert frame.evaluate("limit.maxHeight") > 1000
    assert frame.evaluate("sent") == []

    cell.player.show(cc.scene(SAMPLER))
    cell.deliver(*cell.answers.pop())
    expect(player).to_have_attribute("data-scene", cell.player.scene.id)
    expect(player.locator(".main-svg .trace").first).to_be_attached()
    assert WIDGET not in cell.still
    frame.evaluate("destroy()")
    expect(still).to_be_visible()


def test_a_still_in_another_frame_gives_way_to_an_empty_widget_but_is_still_saved(cell):
    picture = cell.still[SVG]
    cell.add_frame(picture)
    cell.render()
    cell.answer(2)
    cell.hear()
    assert cell.still[SVG] == picture
    assert cell.still[WIDGET]["model_id"] != cell.player.model_id


@pytest.mark.parametrize(
    "library",
    [b"cut short", gzip.compress(b"// defines nothing", mtime=0)],
    ids=["damaged", "empty"],
)
def test_a_player_that_cannot_load_says_so_and_leaves_the_still(cell, library):
    frame = cell.render(beside=cell.still[SVG])
    cell.answer(1)
    cell.deliver({"library": True}, [library])
    expect(frame.get_by_role("alert")).to_contain_text("The player could not be loaded")
    expect(frame.locator("body > svg")).to_be_visible()
