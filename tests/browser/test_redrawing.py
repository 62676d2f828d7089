"""The player's short cuts through Plotly must leave the pixels that a first drawing leaves."""

import io
import os

import numpy as np
import pytest
from PIL import Image

from cmdp_core.viz import player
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

CASES = [(key, None) for key in MENU if key != "checks"]
if os.environ.get("CMDP_LAB_EVERY_PRESET"):
    CASES += [(key, preset.key) for key, _ in CASES for preset in load(key).presets]
else:
    CASES += [("contexts", "too-wide")]  # its labels come and go


@pytest.mark.parametrize(("key", "preset"), CASES)
def test_a_picture_looks_the_same_however_it_was_reached(key, preset, page):
    topic = load(key)
    seeds = [{"seed": seed} if "seed" in topic.values() else {} for seed in (0, 1)]
    first, second = (topic.draw(preset, **seed).message() for seed in seeds)
    page.set_content("<body></body>")
    page.add_script_tag(content=player.library())

    def after(*steps):
        page.evaluate(SHOW, steps)
        return np.array(Image.open(io.BytesIO(page.screenshot())), dtype=int)

    for steps in (
        [(first, 0.4), (first, 0.8), (second, 0.8)],
        [(second, 1), (second, 0.6), (second, 0.62)],
    ):
        differing = np.abs(after(*steps) - after(steps[-1])).max(axis=-1) > 64
        assert differing.sum() == 0
