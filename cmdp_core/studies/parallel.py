"""Run independent jobs side by side, with one progress report for all of them."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], *, label: str = "Runs"
) -> list[Result]:
    """``[function(item) for item in items]``."""
    return [function(item) for item in items]
