"""The browser's player as a Jupyter widget. It carries messages, and knows nothing of scenes."""

import os
from typing import Any

import anywidget
from IPython.display import display

from cmdp_core.viz import offline, player
from cmdp_core.viz.still import still

EMBED_SETTING = "CMDP_LAB_EMBED"
"""Set in a kernel's environment, it makes every player an ``offline.embed``, for a static site."""


class PlayerWidget(anywidget.AnyWidget):
    """The browser asks for ``message``, so that a saved notebook does not hold it."""

    _esm = player.source("notebook_host.js")

    def __init__(self, message: dict[str, Any]) -> None:
        super().__init__()
        self._message, self._on_screen = message, False
        self.on_msg(self._answer)

    def play(self, message: dict[str, Any]) -> None:
        """Play another message, from the same place."""
        self._message = message
        if self._on_screen:
            self.send(message)

    def display(self, last_frame: dict[str, Any], words: str, inside: Any = None) -> None:
        """Display this player, or the widget that it is ``inside``, and then a still picture."""
        if os.environ.get(EMBED_SETTING):
            display({"text/html": offline.embed(self._message)}, raw=True)
            return
        view = {"version_major": 2, "version_minor": 0, "model_id": (inside or self).model_id}
        display({"application/vnd.jupyter.widget-view+json": view, "text/plain": words}, raw=True)
        display({"image/svg+xml": still(last_frame), "text/plain": ""}, raw=True)

    def _answer(self, _widget: Any, request: dict[str, Any], _buffers: Any) -> None:
        if request.get("want") == "library":
            self.send({"library": True}, [player.library().encode()])
        elif request.get("want") == "scene":
            self._on_screen = True
            self.send(self._message)
