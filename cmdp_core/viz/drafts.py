"""Show part of a scene while the rest is computed.

A scene's function calls ``show_draft`` as it goes. With no host to receive it, that does nothing.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from cmdp_core.viz.scene import Scene

Receiver = Callable[[Scene], object]

_receiver: ContextVar[Receiver | None] = ContextVar("receiver", default=None)


def show_draft(scene: Scene) -> None:
    """Offer ``scene`` for the time being. A panel that is not ready is marked ``awaited``."""
    if receive := _receiver.get():
        receive(scene)


@contextmanager
def drafts_to(receive: Receiver) -> Iterator[None]:
    """Send the drafts made inside the block to ``receive``, from whichever thread makes them."""
    token = _receiver.set(receive)
    try:
        yield
    finally:
        _receiver.reset(token)
