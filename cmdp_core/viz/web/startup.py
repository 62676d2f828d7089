"""Use the time that the browser takes to open."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from cmdp_core.viz.topics import load
from cmdp_core.viz.web.jobs import JOBS


@asynccontextmanager
async def head_start(_app: Any) -> AsyncIterator[None]:
    """Begin the start page's scene with the server. The first visitor joins that job."""
    threading.Thread(target=_compute_start_page, daemon=True).start()
    yield


def _compute_start_page() -> None:
    topic = load("start")
    with JOBS.watching(topic, topic.values()) as job:
        job.done.wait()
