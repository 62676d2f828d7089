"""Run independent jobs side by side, with one progress report for all of them."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import joblib

from cmdp_core.numerics.progress import current_listener, listening, task

Item = TypeVar("Item")
Result = TypeVar("Result")


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], *, label: str = "Runs"
) -> list[Result]:
    """``[function(item) for item in items]``, on threads: compiled code releases the GIL."""
    items = list(items)
    fractions = [0.0] * len(items)
    listener = current_listener()
    with task(label) as report:

        def job(index: int) -> Result:
            def on_fraction(fraction: float) -> None:
                fractions[index] = fraction
                report(sum(fractions) / len(items))

            with listening(listener._replace(on_fraction=on_fraction)):
                result = function(items[index])
            on_fraction(1.0)
            return result

        jobs = (joblib.delayed(job)(index) for index in range(len(items)))
        return list(joblib.Parallel(n_jobs=-1, require="sharedmem")(jobs))
