"""Run independent jobs side by side, with one progress report for all of them."""

from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from threading import Event, Lock
from typing import Any, TypeVar

import joblib
from joblib.parallel import ThreadingBackend, get_active_backend

from cmdp_core.numerics.progress import current_listener, listening, task

Item = TypeVar("Item")
Result = TypeVar("Result")


class _PromptThreads(ThreadingBackend):
    """joblib's threads, but waiting for each result instead of looking for it every 10 ms."""

    supports_retrieve_callback = False

    def retrieve_result(self, out: Any, timeout: float | None = None) -> Any:
        return self.retrieve_result_callback(out.get())


def parallel_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    label: str = "Runs",
    workers: int = -1,
    portable: bool = False,
) -> list[Result]:
    """``[function(item) for item in items]``, on threads: compiled code releases the GIL.

    ``workers=-1`` uses every core. ``portable`` work can be pickled, and so goes to the processes
    or the cluster that ``joblib.parallel_config`` names, if it names any.
    """
    items = list(items)
    with task(label) as report:
        backend, _ = get_active_backend(prefer="threads")
        if not portable or getattr(backend, "supports_sharedmem", False):
            return _on_threads(function, items, workers, report)
        results, jobs = [], map(joblib.delayed(function), items)
        for result in joblib.Parallel(workers, return_as="generator")(jobs):
            results.append(result)
            report(len(results) / len(items))
        return results


def _on_threads(
    function: Callable[[Any], Any], items: list[Any], workers: int, report: Callable[[float], Any]
) -> list[Any]:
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

        with listening(listener._replace(on_fraction=on_fraction)):
            result = function(item)
        on_fraction(1.0)
        return result

    threads = joblib.Parallel(workers, backend=_PromptThreads(), pre_dispatch="all")
    try:
        return list(threads(map(joblib.delayed(job), items)))
    finally:
        abandoned.set()
