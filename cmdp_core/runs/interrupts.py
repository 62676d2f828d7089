"""Compiled code does not hear Ctrl-C. Cut long work short enough, and stop at a safe moment."""

import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

CHUNK_SECONDS = 0.05
"""Progress is reported, and Ctrl-C is heard, about this often."""


def chunks(
    length: int, *, longest: int = sys.maxsize, stops: Sequence[int] = ()
) -> Iterator[slice]:
    """Cut 0 to ``length`` into parts, each sized by how long the caller took over the last.

    A part also ends at each of the rising ``stops``.
    """
    first, size = 0, 16
    for stop in [*stops, length]:
        while first < stop:
            began, part = time.perf_counter(), slice(first, min(stop, first + min(size, longest)))
            yield part
            rate = (part.stop - first) / (time.perf_counter() - began + 1e-9)
            first, size = part.stop, max(1, int(CHUNK_SECONDS * rate))


@contextmanager
def interrupts_held(needed: bool) -> Iterator[None]:
    """Keep a first Ctrl-C until the block ends; a second one goes through at once.

    While compiled code calls back into Python, numba would turn it into a SystemError.
    """
    if not needed or threading.current_thread() is not threading.main_thread():
        yield
        return
    held = []

    def hold(number: int, frame: Any) -> None:
        held.append(number)
        signal.signal(signal.SIGINT, usual)

    usual = signal.signal(signal.SIGINT, hold)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if held:
            signal.raise_signal(signal.SIGINT)
