"""Watch what a student's function does while it runs: its calls, its memory and its arithmetic.

None of these reads source text or a clock, so any spelling and any machine give the same verdict.
"""

import sys
import tracemalloc
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any, NamedTuple

import numpy as np


class Call(NamedTuple):
    module: str
    name: str
    largest: int  # the number of entries of its largest array argument


def calls(function: Callable[..., Any], *arguments: Any) -> set[Call]:
    """The Python functions that it calls, at any depth and under any alias."""
    seen = set()

    def note(frame: FrameType, event: str, _: Any) -> None:
        if event == "call":
            sizes = [v.size for v in frame.f_locals.values() if isinstance(v, np.ndarray)]
            module = frame.f_globals.get("__name__", "")
            seen.add(Call(module, frame.f_code.co_name, max(sizes, default=0)))

    previous = sys.getprofile()
    sys.setprofile(note)
    try:
        function(*arguments)
    finally:
        sys.setprofile(previous)
    return seen


def peak_bytes(function: Callable[..., Any], *arguments: Any) -> int:
    """The most memory that it holds at once, beyond its arguments."""
    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        tracemalloc.reset_peak()
        before, _ = tracemalloc.get_traced_memory()
        function(*arguments)
        return tracemalloc.get_traced_memory()[1] - before
    finally:
        if not was_tracing:
            tracemalloc.stop()


def operations(function: Callable[..., Any], *arguments: Any) -> int:
    """A lower bound on its arithmetic, found by filling its arrays with numbers that count."""
    count = 0

    def counting(name: str) -> Callable[..., Any]:
        def operate(*numbers: Any) -> Any:
            nonlocal count
            result = getattr(float, name)(*numbers)
            if result is NotImplemented:
                return result
            count += 1
            return counted(result)

        return operate

    names = ["add", "radd", "sub", "rsub", "mul", "rmul", "truediv", "rtruediv", "neg"]
    counted = type("Counted", (float,), {f"__{name}__": counting(f"__{name}__") for name in names})
    fill = np.frompyfunc(counted, 1, 1)
    with suppress(Exception):  # a right answer may need real floats, and the bound still holds
        function(*(fill(each) if isinstance(each, np.ndarray) else each for each in arguments))
    return count
