import threading
from dataclasses import replace

import pytest
from sampler import SAMPLER

from cmdp_core.numerics.progress import announce, task
from cmdp_core.studies.parallel import parallel_map
from cmdp_core.viz.drafts import show_draft
from cmdp_lab.web import idle
from cmdp_lab.web.jobs import Jobs

LIGHT, HEAVY = SAMPLER.values(), SAMPLER.values(episodes=100_000)


class Gate:
    """A topic whose heavy scenes work, on two threads, until they are let through."""

    def __init__(self):
        self.entered, self.open, self.calls = threading.Event(), threading.Event(), 0
        self.topic = replace(SAMPLER, scene=self.scene)

    def work(self, _):
        with task("Working") as report:
            for _ in range(3000):
                report(0.5)
                self.entered.set()
                if self.open.wait(0.01):
                    return

    def scene(self, settings):
        self.calls += 1
        if settings.episodes == HEAVY["episodes"]:
            show_draft(SAMPLER.draw("steep"))
            parallel_map(self.work, range(2))
        return SAMPLER.scene(settings)


def compute(jobs, topic, values):
    with jobs.watching(topic, values) as job:
        return job.result()


def test_too_costly_a_request_is_refused_before_any_work():
    gate = Gate()
    with pytest.raises(ValueError, match=r"about 50 seconds.*is 30\. Lower the episodes"):
        compute(Jobs(), gate.topic, SAMPLER.values(episodes=10**6))
    assert gate.calls == 0


def test_identical_requests_share_one_job_which_outlives_a_watcher():
    jobs, gate = Jobs(), Gate()
    with jobs.watching(gate.topic, HEAVY) as first:
        with jobs.watching(gate.topic, dict(HEAVY)) as second:
            assert second is first
        gate.open.set()
        scene = first.result()
    assert compute(jobs, gate.topic, HEAVY) is scene
    assert gate.calls == 1


def test_work_that_nobody_awaits_is_abandoned_and_can_be_asked_for_again():
    jobs, gate = Jobs(), Gate()
    with jobs.watching(gate.topic, HEAVY) as job:
        assert gate.entered.wait(20)
        assert job.fraction > 0
    assert job.done.wait(20)
    assert job.scene is None
    gate.open.set()
    assert compute(jobs, gate.topic, HEAVY).id == SAMPLER.draw(**HEAVY).id


def test_heavy_requests_queue_and_light_ones_pass():
    jobs, gate = Jobs(), Gate()
    with jobs.watching(gate.topic, HEAVY) as running:
        assert gate.entered.wait(20)
        with jobs.watching(gate.topic, HEAVY | {"seed": 1}) as queued:
            assert compute(jobs, gate.topic, LIGHT).id == SAMPLER.draw().id
            assert "Waiting" in queued.status
            assert not running.done.is_set()


def test_the_cache_drops_the_least_recently_used():
    gate = Gate()
    jobs = Jobs(cache_bytes=2.5 * len(SAMPLER.draw().json))
    for seed, calls in [(0, 1), (1, 2), (0, 2), (2, 3), (0, 3), (1, 4)]:
        compute(jobs, gate.topic, LIGHT | {"seed": seed})
        assert gate.calls == calls


def test_a_message_and_an_error_reach_the_watcher():
    def scene(_):
        announce("Compiling.")
        raise ValueError("No such river.")

    with Jobs().watching(replace(SAMPLER, scene=scene), LIGHT) as job:
        with pytest.raises(ValueError, match="No such river"):
            job.result()
        assert job.status == "Compiling."


def test_a_visitor_who_was_sent_a_draft_keeps_its_job_going_until_they_move_on():
    jobs, gate = Jobs(), Gate()
    with jobs.watching(gate.topic, HEAVY, "Ada") as job:
        draft = job.newer_than("", 20)
        job.followers.add("Ada")
    assert job.newer_than(draft.id, 0.05) is draft
    compute(jobs, gate.topic, LIGHT)  # someone else
    assert jobs.named(job.name) is job
    assert not job.done.is_set()
    with jobs.watching(gate.topic, LIGHT, "Ada"):
        assert job.done.wait(20)
    assert jobs.named(job.name) is None
    assert job.newer_than(draft.id, 20) is None


def test_the_scene_follows_its_draft():
    jobs, gate = Jobs(), Gate()
    with jobs.watching(gate.topic, HEAVY) as job:
        draft = job.newer_than("", 20)
        gate.open.set()
        assert job.newer_than(draft.id, 20).id == SAMPLER.draw(**HEAVY).id != draft.id


@pytest.mark.parametrize("ended_by", ["a request", "the need to compile"])
def test_looking_ahead_gives_way(ended_by, monkeypatch):
    monkeypatch.setattr(idle, "PAUSE_SECONDS", 0)
    jobs, gate, reached = Jobs(), Gate(), []

    def ahead(_):
        reached.append("the start")
        announce("Compiling.") if ended_by == "the need to compile" else gate.work(None)
        reached.append("the end")

    topic = replace(SAMPLER, ahead=ahead)
    with jobs.watching(topic, LIGHT) as job:
        thread = idle.look_ahead(jobs, job, topic, LIGHT)
        job.result()
    if ended_by == "a request":
        assert gate.entered.wait(20)
        compute(jobs, topic, LIGHT)
    thread.join(20)
    assert not thread.is_alive()
    assert reached == ["the start"]
