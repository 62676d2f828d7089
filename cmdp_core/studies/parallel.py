"""Run independent jobs side by side, with one progress report for all of them."""

from collections.abc import Callable, Collection, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from threading import Event, Lock
from typing import Any, TypeVar

import joblib
import numpy as np
from joblib.parallel import ThreadingBackend, get_active_backend

from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.progress import current_listener, listening, task

Item = TypeVar("Item")
Result = TypeVar("Result")

FLOATS_A_JOB = 500
"""The memory of one waiting job's Python objects."""

_cores: ContextVar[int] = ContextVar("cores")
"""Inside a job, its share of the cores: all that a pool of its own may use."""


class _PromptThreads(ThreadingBackend):
    """joblib's threads, but waiting for each result instead of looking for it every 10 ms."""

    supports_retrieve_callback = False

    def retrieve_result(self, out: Any, timeout: float | None = None) -> Any:
        return self.retrieve_result_callback(out.get())


def parallel_map(
    function: Callable[[Item], Result],
    items: Collection[Item],
    *,
    label: str = "Runs",
    workers: int = -1,
    portable: bool = False,
) -> list[Result]:
    """``[function(item) for item in items]``, on threads: compiled code releases the GIL.

    ``workers=-1`` uses every core; inside another map, this job's share of them. ``portable`` work
    can be pickled, and so goes to the processes or the cluster that ``joblib.parallel_config``
    names, if it names any.
    """
    validation.fits_in_memory(f"{len(items):,} runs", FLOATS_A_JOB * len(items), "Ask for fewer.")
    with task(label) as report:
        backend, _ = get_active_backend(prefer="threads")
        if not portable or getattr(backend, "supports_sharedmem", False):
            return _on_threads(function, items, workers, report)
        results, jobs = [], map(joblib.delayed(function), items)
        for result in joblib.Parallel(workers, return_as="generator")(jobs):
            results.append(result)
            report(len(results) / len(items))
        return results


def parallel_array(
    function: Callable[[Item], Any], items: Collection[Item], *, workers: int = -1
) -> Floats:
    """The results of ``parallel_map``, stacked. The first one shows whether they will all fit."""

    def measured(item: Item) -> Any:
        result = np.array(function(item))  # a copy, so that a view does not keep a whole run alive
        require_room(len(items), result.size)
        return result

    return np.array(parallel_map(measured, items, workers=workers))


@contextmanager
def on_one_core() -> Iterator[None]:
    """Inside the block, each map runs its jobs one after another."""
    token = _cores.set(1)
    try:
        yield
    finally:
        _cores.reset(token)


def require_room(runs: int, floats_each: int) -> None:
    """Refuse results that cannot be kept. Stacking them makes a second copy."""
    advice = "Lower the number of runs or their length, or keep less of each."
    validation.fits_in_memory(f"The results of {runs:,} runs", 2 * runs * floats_each, advice)


def _on_threads(
    function: Callable[[Any], Any],
    items: Collection[Any],
    workers: int,
    report: Callable[[float], Any],
) -> list[Any]:
    cores = _cores.get(0) or joblib.cpu_count()
    n_threads = max(1, min(len(items), cores if workers == -1 else workers))
    listener, lock, total = current_listener(), Lock(), 0.0
    abandoned = Event()  # after Ctrl-C or an error, jobs still running stop at their next report

    def job(item: Any) -> Any:
        done = 0.0

        def on_fraction(fraction: float) -> None:
            nonlocal done, total
            if abandoned.is_set():
                raise CancelledError
            with lock:
                total, done = total + fraction - done, fraction
            report(total / len(items))

        _cores.set(max(1, cores // n_threads))
        with listening(listener._replace(on_fraction=on_fraction)):
            result = function(item)
        on_fraction(1.0)
        return result

    threads = joblib.Parallel(n_threads, backend=_PromptThreads(), pre_dispatch="all")
    try:
        return list(threads(joblib.delayed(copy_context().run)(job, item) for item in items))
    finally:
        abandoned.set()
