"""The player in a notebook."""

import os
from pathlib import Path
from typing import Any

import anywidget
from IPython.display import display

from cmdp_core.viz import offline, player
from cmdp_core.viz.scene import Scene
from cmdp_core.viz.still import still

EMBED_SETTING = "CMDP_LAB_EMBED"
"""Set in a kernel's environment, it makes every player an ``offline.embed``, for a static site."""


class Player(anywidget.AnyWidget):
    """Plays ``scene``. A saved notebook keeps only a small picture of its last frame."""

    _esm = player.source("notebook_host.js")

    def __init__(self, scene: Scene) -> None:
        super().__init__()
        self.scene, self._message = scene, player.message(scene)
        self._on_screen = False
        self.on_msg(self._answer)

    def show(self, scene: Scene, message: Any = None) -> None:
        """Play another scene, from the same place."""
        self.scene, self._message = scene, message or player.message(scene)
        if self._on_screen:
            self.send(self._message)

    def save(self, path: str | Path) -> Path:
        """Write one HTML file that plays with no Python and no network."""
        return self.scene.save(path)

    def display_inside(self, widget: Any) -> None:
        """Display ``widget``, which holds this player, and then the still picture."""
        if os.environ.get(EMBED_SETTING):
            display({"text/html": offline.embed(self._message)}, raw=True)
            return
        view = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
        words = repr(self.scene)
        display({"application/vnd.jupyter.widget-view+json": view, "text/plain": words}, raw=True)
        display({"image/svg+xml": still(self.scene), "text/plain": ""}, raw=True)

    def _ipython_display_(self) -> None:
        self.display_inside(self)

    def _answer(self, _widget: Any, request: dict[str, Any], _buffers: Any) -> None:
        if request.get("want") == "library":
            self.send({"library": True}, [player.library().encode()])
        elif request.get("want") == "scene":
            self._on_screen = True
            self.send(self._message)
