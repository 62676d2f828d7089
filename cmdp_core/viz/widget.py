"""The browser's player as a Jupyter widget. It carries messages, and knows nothing of scenes."""

import gzip
import os
import uuid
from collections.abc import Callable
from functools import cache
from typing import Any

import anywidget
import ipywidgets
import traitlets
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
    """The browser asks for ``message``, so that a saved notebook does not hold it.

    The still picture is an output of its own: as the widget's fallback it would be lost to a
    reopened notebook, which prefers a dead widget. A player that has drawn hides it.
    """

    _esm = player.source("notebook_host.js")
    _still_class = traitlets.Unicode().tag(sync=True)

    def __init__(self, message: dict[str, Any]) -> None:
        super().__init__(_still_class=f"cmdp-still-{uuid.uuid4().hex}")
        self._message, self._on_screen = message, False
        self._stills: list[DisplayHandle] = []
        self._svg = ""
        self._cover: dict[str, Any] = {}
        self.on_msg(self._answer)

    def play(self, message: dict[str, Any], last_frame: Callable[[], dict[str, Any]]) -> None:
        """Play another message, from the same place. The still picture follows."""
        self._message = message
        self.preview(message)
        if self._stills:
            self._svg = still(last_frame(), self._still_class)
            self._update_stills()

    def preview(self, message: dict[str, Any]) -> None:
        """Show a message on the screen alone, as for a draft. The notebook keeps nothing of it."""
        if self._on_screen:
            self.send(message)

    def display(self, last_frame: dict[str, Any], words: str, inside: Any = None) -> None:
        """Display this player, or the widget that it is ``inside``, and then a still picture."""
        if os.environ.get(EMBED_SETTING):
            display({"text/html": offline.embed(self._message)}, raw=True)
            return
        display(_view_of(inside or self) | {"text/plain": words}, raw=True)
        self._svg = still(last_frame, self._still_class)
        self._stills.append(DisplayHandle())
        self._stills[-1].display(self._still(), raw=True)
        display({"text/html": _WITH_NO_KERNEL, "text/plain": ""}, raw=True)

    def _answer(self, _widget: Any, request: dict[str, Any], _buffers: Any) -> None:
        if request.get("want") == "library":
            self.send({"library": True}, [_gzipped_library()])
        elif request.get("want") == "scene":
            self._on_screen = True
            self.send(self._message)
        elif request.get("want") == "no still" and not self._cover:
            # The player cannot reach it. A host that runs widgets shows an empty one instead.
            self._cover = _view_of(ipywidgets.Box())
            self._update_stills()

    def _still(self) -> dict[str, Any]:
        return {"image/svg+xml": self._svg, "text/plain": ""} | self._cover

    def _update_stills(self) -> None:
        for handle in self._stills:
            handle.update(self._still(), raw=True)


def _view_of(widget: Any) -> dict[str, Any]:
    view = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
    return {"application/vnd.jupyter.widget-view+json": view}


@cache
def _gzipped_library() -> bytes:
    """A third of the size. On Colab it crosses the internet once for each cell with a picture."""
    return gzip.compress(player.library().encode(), compresslevel=2)
