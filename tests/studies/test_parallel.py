import threading
import time

import joblib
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


@pytest.mark.parametrize("widths", [(3, 4, 24), (1, 40), (40, 3)])
def test_nested_pools_share_the_cores(monkeypatch, widths):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 12)
    meeting, lock, busy = threading.Barrier(12, timeout=60), threading.Lock(), [0]

    def work(depth):
        if depth < len(widths):
            return parallel_map(work, [depth + 1] * widths[depth])
        with lock:
            busy.append(busy[-1] + 1)
            among_the_first = len(busy) <= 13
        if among_the_first:
            meeting.wait()
        time.sleep(0.005)
        with lock:
            busy.append(busy[-1] - 1)

    work(0)
    assert max(busy) == 12
