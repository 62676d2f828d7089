import threading
import time

import pytest

from cmdp_core.numerics.progress import task
from cmdp_core.studies.parallel import parallel_map


def test_jobs_stop_when_their_caller_has_given_up():
    started, stopped, finished = (threading.Event() for _ in range(3))

    def job(fails):
        if fails:
            started.wait(10)
            raise ValueError("broken")
        started.set()
        try:
            with task("Slow") as report:
                for _ in range(1000):
                    report(0.5)
                    time.sleep(0.01)
            finished.set()
        finally:
            stopped.set()

    with pytest.raises(ValueError, match="broken"):
        parallel_map(job, [True, False], workers=2)
    assert stopped.wait(60)
    assert not finished.is_set()
