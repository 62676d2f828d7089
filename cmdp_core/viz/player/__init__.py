"""The browser player's files, and the message that tells it what to show."""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cmdp_core.viz.scene import Scene
from cmdp_core.viz.topic import Topic, Values

PARTS = ("figures", "plotting", "legend", "panels", "export", "controls", "player")


def source(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


@cache
def library() -> str:
    """One script that defines ``window.cmdpLab``: plotly.js from its package, and the player."""
    spec = find_spec("plotly")  # finds the package without the wait of importing it
    assert spec and spec.origin
    plotly = Path(spec.origin).with_name("package_data") / "plotly.min.js"
    return "\n".join(
        [
            plotly.read_text(encoding="utf-8"),
            ";(() => {\n'use strict';\nconst Plotly = window.Plotly;",
            f"const STYLE = {json.dumps(source('player.css'))};",
            *(source(f"{part}.js") for part in PARTS),
            "})();",
        ]
    )


def message(scene: Scene, topic: Topic | None = None, values: Values | None = None) -> Any:
    """What ``player.show`` takes: the scene, and what its topic says about these settings."""
    shown: dict[str, Any] = {"id": scene.id, "scene": scene.json, "name": "cmdp-lab"}
    if topic is None or values is None:
        return shown
    shown |= {
        "name": topic.key,
        "python": topic.python(values),
        "settings": {s.label: s.describe(values[s.key]) for s in topic.settings},
    }
    if preset := topic.preset_of(values):
        shown |= {"caption": preset.caption, "question": preset.question, "fails": preset.failure}
    return shown
