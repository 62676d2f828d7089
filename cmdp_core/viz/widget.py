"""The browser's player as a Jupyter widget. It carries messages, and knows nothing of scenes."""

import os
from collections.abc import Callable
from typing import Any

import anywidget
from IPython.display import DisplayHandle, display

from cmdp_core.viz import offline, player
from cmdp_core.viz.still import still

EMBED_SETTING = "CMDP_LAB_EMBED"
"""Set in a kernel's environment, it makes every player an ``offline.embed``, for a static site."""

_WITH_NO_KERNEL = """<style class="cmdp-style">
.jp-OutputArea-child:has(.cmdp-style),
.jp-OutputArea-child:has(> .jupyter-widgets):not(:has(.jupyter-widgets *)):has(+ * + * .cmdp-style)
{ display: none; }
</style>"""
"""A reopened notebook has lost its widgets. This hides their error, and leaves the still."""


class PlayerWidget(anywidget.AnyWidget):
    """The browser asks for ``message``, so that a saved notebook does not hold it."""

    _esm = player.source("notebook_host.js")

    def __init__(self, message: dict[str, Any]) -> None:
        super().__init__()
        self._message, self._on_screen = message, False
        self._stills: list[DisplayHandle] = []
        self.on_msg(self._answer)

    def play(self, message: dict[str, Any], last_frame: Callable[[], dict[str, Any]]) -> None:
        """Play another message, from the same place. The still picture follows."""
        self._message = message
        if self._on_screen:
            self.send(message)
        for handle in self._stills:
            handle.update(_still(last_frame()), raw=True)

    def display(self, last_frame: dict[str, Any], words: str, inside: Any = None) -> None:
        """Display this player, or the widget that it is ``inside``, and then a still picture."""
        if os.environ.get(EMBED_SETTING):
            display({"text/html": offline.embed(self._message)}, raw=True)
            return
        view = {"version_major": 2, "version_minor": 0, "model_id": (inside or self).model_id}
        display({"application/vnd.jupyter.widget-view+json": view, "text/plain": words}, raw=True)
        self._stills.append(DisplayHandle())
        self._stills[-1].display(_still(last_frame), raw=True)
        display({"text/html": _WITH_NO_KERNEL, "text/plain": ""}, raw=True)

    def _answer(self, _widget: Any, request: dict[str, Any], _buffers: Any) -> None:
        if request.get("want") == "library":
            self.send({"library": True}, [player.library().encode()])
        elif request.get("want") == "scene":
            self._on_screen = True
            self.send(self._message)


def _still(last_frame: dict[str, Any]) -> dict[str, str]:
    return {"image/svg+xml": still(last_frame), "text/plain": ""}
