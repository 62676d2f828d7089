"""The player's short cuts through Plotly must leave the pixels that a first drawing leaves."""

import io
import os

import numpy as np
import pytest
from PIL import Image

import cmdp_core as cc
from cmdp_core.viz import player
from cmdp_core.viz.course import plot
from cmdp_lab.pages import MENU, load

SHOW = """async steps => {
    window.player?.destroy();
    window.player = cmdpLab.mount(document.body, {ownsPage: true});
    for (const [message, place] of steps) {
        player.show(message);
        player.pauseAt(Math.round(place * player.last));
        for (let i = 0; i < 4; i++) await new Promise(requestAnimationFrame);
    }
}"""

BECOME_UNKNOWN = """() => {
    Plotly.version = "99.0.0";
    Object.assign(window, {framesDrawn: 0, framesDrawnInPublic: 0});
    const react = Plotly.react;
    Plotly.react = (...given) => (framesDrawnInPublic++, react(...given));
    // The player leaves a note on an element for each frame that it draws there.
    Object.defineProperty(HTMLDivElement.prototype, "shown", {
        get() { return this.note; },
        set(note) { framesDrawn++; this.note = note; },
    });
}"""

CASES = [(key, None) for key in MENU if key != "checks"]
if os.environ.get("CMDP_LAB_EVERY_PRESET"):
    CASES += [(key, preset.key) for key, _ in CASES for preset in load(key).presets]
else:
    CASES += [("contexts", "too-wide")]  # its labels come and go


def two_seeds(key, preset):
    topic = load(key)
    seeds = [{"seed": seed} if "seed" in topic.values() else {} for seed in (0, 1)]
    return [topic.draw(preset, **seed).message() for seed in seeds]


@pytest.fixture
def after(page):
    """``after((message, place), ...)`` gives the pixels that a new player leaves after these."""
    page.set_content("<body></body>")
    page.add_script_tag(content=player.library())

    def pixels(*steps):
        page.evaluate(SHOW, steps)
        return np.array(Image.open(io.BytesIO(page.screenshot())), dtype=int)

    return pixels


def differing(ours, theirs):
    return (np.abs(ours - theirs).max(axis=-1) > 64).sum()


@pytest.mark.parametrize(("key", "preset"), CASES)
def test_a_picture_looks_the_same_however_it_was_reached(key, preset, after):
    first, second = two_seeds(key, preset)
    for steps in (
        [(first, 0.4), (first, 0.8), (second, 0.8)],
        [(second, 1), (second, 0.6), (second, 0.62)],
    ):
        assert differing(after(*steps), after(steps[-1])) == 0


@pytest.mark.slow
@pytest.mark.parametrize("key", ["start", "contexts", "ellipsoids", "optimism"])
def test_an_unknown_plotly_draws_the_same_through_its_public_calls(key, page, after):
    first, second = two_seeds(key, None)
    steps = (first, 0.4), (second, 0.6), (second, 0.62)
    usual = after(steps[-1])
    assert page.locator(".js-plotly-plot .trace").count() > 0
    page.evaluate(BECOME_UNKNOWN)
    assert differing(after(steps[-1]), usual) == 0
    assert differing(after(*steps), usual) == 0
    assert page.evaluate("framesDrawnInPublic") == page.evaluate("framesDrawn") > 0


@pytest.mark.slow
def test_a_short_log_axis_spells_its_numbers_out(page, after):
    labels = {(0.015, 0.3): "0.02 0.05 0.1 0.2", (400, 6000): "500 1k 2k 5k"}
    for ends, expected in labels.items():
        after((plot.lines("Short", {"a line": ends}, log="y").message(), 1))
        assert page.locator(".ytick").all_text_contents() == expected.split()


@pytest.mark.slow
@pytest.mark.parametrize("log", [True, False])
def test_every_rung_of_a_ladder_shows_its_value(log, page, after):
    """Plotly drops a label that rounding has put past the end of its axis."""
    for episodes in range(30, 36):
        table = cc.proof_ladder(cc.river(), cc.GLORL(), episodes=episodes)
        after((cc.ladder_plot(table, log=log).message(), 1))
        assert page.locator(".textpoint text:visible").count() == table.shape[1]
