"""Tell whoever is waiting how far long work has come, and let them abandon it.

Work calls ``task`` and ``announce``. A host wraps the work in ``listening``, and abandons it
by raising from its listener. With no host, work that passes two seconds draws a progress bar.
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TextIO

from tqdm import tqdm


def _terminal() -> TextIO:
    """A notebook paints stderr red, as if something had failed."""
    return sys.stdout if "ipykernel" in sys.modules else sys.stderr


def _print(message: str) -> None:
    if not os.environ.get("TQDM_DISABLE"):  # which silences the bars too
        print(message, file=_terminal())


class Listener(NamedTuple):
    """Receives the fraction done of the current task, and sentences for the person waiting."""

    on_fraction: Callable[[float], object] | None = None
    on_message: Callable[[str], object] = _print


_listener = ContextVar("listener", default=Listener())  # noqa: B039 (a NamedTuple is immutable)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send to ``listener`` all that this thread reports inside the block."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def current_listener() -> Listener:
    """This thread's listener, to hand on to the threads that it starts."""
    return _listener.get()


def announce(message: str) -> None:
    """Say why there is a wait."""
    _listener.get().on_message(message)


@contextmanager
def task(label: str) -> Iterator[Callable[[float], object]]:
    """Yield a function that takes the fraction of this task done so far."""
    on_fraction = _listener.get().on_fraction
    if on_fraction is not None:
        yield on_fraction
        return
    layout = "{desc}: {percentage:3.0f}%|{bar}| {remaining} left"
    with tqdm(
        desc=label, total=1000, delay=2, leave=False, bar_format=layout, file=_terminal()
    ) as bar:
        yield lambda fraction: bar.update(int(1000 * fraction) - bar.n)
