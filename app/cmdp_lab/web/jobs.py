"""Compute scenes for many visitors: each once, none past the limit, and none that nobody awaits."""

import secrets
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager

from cmdp_core.numerics.progress import Listener, listening
from cmdp_core.viz.scene import Scene
from cmdp_core.viz.topic import Cost, Settings, Topic, Values

LIMIT_SECONDS = 30.0
"""A request estimated to take longer is refused."""

HEAVY_SECONDS = 3.0
"""Requests estimated to take longer run one at a time, and lighter ones never queue for them."""

LIGHT_AT_ONCE = 4
CACHE_BYTES = 30_000_000
"""Of the scenes' JSON. With their arrays they take about three times as much."""


class Abandoned(BaseException):
    """Ends work that nobody awaits. Like Ctrl-C, it passes through ``except Exception``."""


def refuse_long(cost: Cost) -> None:
    if cost.seconds > LIMIT_SECONDS:
        raise ValueError(
            f"These settings would take about {cost.seconds:,.0f} seconds, and the limit here "
            f"is {LIMIT_SECONDS:.0f}. Lower {cost.lower}. A notebook has no limit."
        )


class Job:
    """One scene being computed on its own thread."""

    def __init__(self) -> None:
        self.name, self._began = secrets.token_hex(8), time.monotonic()
        self.done, self._news = threading.Event(), threading.Condition()
        self.fraction, self.status = 0.0, "Waiting for other visitors' runs."
        self.watchers, self.abandoned = 0, False
        self.followers: set[str] = set()  # visitors who were sent a draft, and await the rest
        self.draft: Scene | None = None
        self.scene: Scene | None = None
        self.error: Exception | None = None

    @property
    def report(self) -> str:
        return f"{self.status} ({time.monotonic() - self._began:.0f} s)"

    @property
    def is_wanted(self) -> bool:
        return bool(self.watchers or (self.followers and not self.done.is_set()))

    def newer_than(self, shown: str, seconds: float) -> Scene | None:
        """The scene or its last draft, after waiting a while for one whose id is not ``shown``."""
        with self._news:
            self._news.wait_for(
                lambda: self.done.is_set() or (self.draft and self.draft.id != shown), seconds
            )
            return self.scene if self.done.is_set() else self.draft

    def result(self) -> Scene:
        self.done.wait()
        if self.scene is None:
            raise self.error or Abandoned()
        return self.scene

    def run(self, topic: Topic, values: Values, lane: threading.Semaphore) -> None:
        try:
            while not lane.acquire(timeout=0.1):
                self._stop_if_abandoned()
            try:
                self._report(0.0)
                with listening(Listener(self._report, self._announce)):
                    scene = topic.draw_with_drafts(values, self._offer)
                _ = scene.id  # encodes it, here and once
                self.scene = scene
            finally:
                lane.release()
        except Abandoned:
            pass
        except Exception as error:
            self.error = error
        finally:
            with self._news:
                self.draft = None  # to free its memory
                self.done.set()
                self._news.notify_all()

    def _offer(self, draft: Scene) -> None:
        with self._news:
            self.draft = draft
            self._news.notify_all()

    def _report(self, fraction: float) -> None:
        self._stop_if_abandoned()
        self.fraction, self.status = min(max(fraction, 0.0), 1.0), "Computing…"

    def _announce(self, message: str) -> None:
        self.status = message

    def _stop_if_abandoned(self) -> None:
        if self.abandoned:
            raise Abandoned


class Jobs:
    """The jobs under way, and the most recently used of those that finished."""

    def __init__(self, cache_bytes: int = CACHE_BYTES) -> None:
        self._jobs: OrderedDict[tuple[str, str], Job] = OrderedDict()
        self._cache_bytes, self._lock = cache_bytes, threading.Lock()
        self._light, self._heavy = threading.Semaphore(LIGHT_AT_ONCE), threading.Semaphore(1)
        self.next_request = threading.Event()  # each request sets it, and leaves a new one

    @property
    def are_busy(self) -> bool:
        with self._lock:
            return not all(job.done.is_set() for job in self._jobs.values())

    @contextmanager
    def watching(self, topic: Topic, values: Values, visitor: str = "") -> Iterator[Job]:
        """The job for these settings. It is abandoned when its last watcher leaves early.

        A ``visitor`` among its ``followers`` keeps it going, until they come to watch another.
        """
        cost = topic.cost(Settings(**values))
        refuse_long(cost)
        key = (topic.key, topic.query_string(values))
        with self._lock:
            self.next_request.set()
            self.next_request = threading.Event()
            if key not in self._jobs:
                self._jobs[key] = Job()
                work = (topic, values, self._heavy if cost.seconds > HEAVY_SECONDS else self._light)
                threading.Thread(target=self._jobs[key].run, args=work, daemon=True).start()
            job = self._jobs[key]
            job.watchers += 1
            self._jobs.move_to_end(key)
            for other in self._jobs.values():
                other.followers.discard(visitor)
            self._drop_unwanted()
        try:
            yield job
        finally:
            with self._lock:
                job.watchers -= 1
                self._drop_unwanted()

    def named(self, name: str) -> Job | None:
        with self._lock:
            return next((job for job in self._jobs.values() if job.name == name), None)

    def _drop_unwanted(self) -> None:
        """Those with no scene, and those whose scenes overflow the cache."""
        kept = 0
        for key, job in reversed(list(self._jobs.items())):
            kept += len(job.scene.json) if job.scene else 0
            if not job.is_wanted and (job.scene is None or kept > self._cache_bytes):
                job.abandoned = True
                del self._jobs[key]


JOBS = Jobs()
