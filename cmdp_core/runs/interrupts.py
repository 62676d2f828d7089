"""Make Ctrl-C wait for a safe moment."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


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
