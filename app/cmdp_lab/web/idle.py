"""While a visitor looks at a picture, get ready for their next move."""

import threading
from contextlib import suppress

from cmdp_core.numerics.progress import Listener, listening
from cmdp_core.studies.parallel import on_one_core
from cmdp_core.viz.topic import Settings, Topic, Values
from cmdp_lab.web.jobs import Abandoned, Job, Jobs

PAUSE_SECONDS = 0.4
"""For the browser to draw in, and for a visitor who is still moving a control."""


def look_ahead(jobs: Jobs, job: Job, topic: Topic, values: Values) -> threading.Thread:
    """Once ``job`` is done, run the topic's ``ahead`` on one core, until anyone asks for more."""
    asked = jobs.next_request

    def give_way(_fraction: float) -> None:
        if asked.is_set() or jobs.are_busy:
            raise Abandoned

    def never_compile(_notice: str) -> None:  # that could not be stopped halfway
        raise Abandoned

    def work() -> None:
        job.done.wait()
        if job.scene and not asked.wait(PAUSE_SECONDS):
            with suppress(Abandoned), listening(Listener(give_way, never_compile)), on_one_core():
                topic.ahead(Settings(**values))

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread
