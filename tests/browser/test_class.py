"""A class on loopback: many visitors at once, and a long session of fiddling."""

import os
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import psutil
import pytest
from visitors import visitor

from cmdp_lab.folders import APP
from cmdp_lab.pages import MENU, load

CHANGES = int(os.environ.get("CMDP_LAB_CHANGES", 640))
PAGES = [key for key in MENU if key != "checks"]


@pytest.fixture(scope="module")
def url(serve_app):
    return serve_app(APP / "main.py")


def quick(topic, **settings):
    keys = {setting.key for setting in topic.settings}
    return topic.values(**{k: v for k, v in (settings | {"episodes": 100}).items() if k in keys})


@pytest.mark.slow
def test_thirty_visitors_at_once_each_get_their_own_result(url):
    topics = [load(PAGES[index % len(PAGES)]) for index in range(30)]
    wanted = [quick(topic, seed=i, horizon=3 + i // len(PAGES)) for i, topic in enumerate(topics)]
    expected = [topic.draw(**values).id for topic, values in zip(topics, wanted, strict=True)]
    together = Barrier(30)

    def visit(topic, values):
        with visitor(url) as student:
            together.wait(120)
            return student.open(topic.key, topic.query_string(values))["id"]

    with ThreadPoolExecutor(30) as pool:
        assert list(pool.map(visit, topics, wanted)) == expected
    assert len(set(expected)) == 30


@pytest.mark.slow
def test_memory_levels_off_over_many_control_changes(url):
    port = int(url.rpartition(":")[2])
    server = next(p for p in psutil.Process().children() if f"--server.port={port}" in p.cmdline())
    rng, memory, scenes = np.random.default_rng(0), [], set()
    with visitor(url) as student:
        for change in range(CHANGES):
            if change % 10 == 0:
                topic = load(PAGES[change // 10 % len(PAGES)])
                student.open(topic.key, topic.query_string(quick(topic, seed=change)))
            sliders = [c for c in student.controls.values() if hasattr(c, "step") and not c.options]
            if rng.random() < 0.3 and "New seed" in student.controls:
                shown = student.move("New seed", trigger_value=True)
            else:
                slider = sliders[rng.integers(len(sliders))]
                value = slider.min + slider.step * rng.integers(
                    (slider.max - slider.min) // slider.step + 1
                )
                shown = student.move(slider.label, double_array_value={"data": [value]})
            scenes.add(shown["id"])
            memory.append(server.memory_info().rss / 1e6)
    quarters = [max(part) for part in np.array_split(memory, 4)]
    print(f"{len(scenes)} scenes; the largest MB in each quarter: {np.round(quarters)}")
    assert len(scenes) > CHANGES / 2
    assert max(quarters) < 1000
    assert quarters[3] < 1.1 * quarters[2]
