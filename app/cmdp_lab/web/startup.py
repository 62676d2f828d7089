"""Use the time that the browser takes to open."""

import threading
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from typing import Any

from cmdp_lab.pages import load
from cmdp_lab.web.jobs import JOBS


@asynccontextmanager
async def head_start(_app: Any) -> AsyncIterator[None]:
    """Begin the start page's scene with the server. The first visitor joins that job.

    On a first launch a second process helps to compile it, and goes on to the other pages.
    """
    with ExitStack() as until_shutdown:
        threading.Thread(target=_prepare, args=[until_shutdown], daemon=True).start()
        yield


def _prepare(until_shutdown: ExitStack) -> None:
    from cmdp_lab.precompile import in_background

    until_shutdown.enter_context(in_background())
    topic = load("start")
    with JOBS.watching(topic, topic.values()) as job:
        job.done.wait()
