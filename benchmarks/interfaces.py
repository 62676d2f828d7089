"""What a notebook explorer and a command add to the library call that they make."""

import itertools
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import cmdp_core as cc
from benchmarks.library import best, seconds
from benchmarks.results import Result
from cmdp_core.viz.topic import Settings, Topic
from cmdp_lab.pages import MENU, load


def wall(work: Callable[[], object]) -> Callable[[], float]:
    return partial(seconds, work, time.perf_counter)


def interfaces() -> Iterator[Result]:
    """Each page's costliest preset in the explorer, up to the browser; then the check command."""
    for topic in map(load, MENU):
        preset = max(topic.presets, key=lambda p, t=topic: t.cost(Settings(**t.values(p.key))))
        name = f"Explorer against `cc.scene`: `{topic.key}`, preset `{preset.key}`"
        yield Result(name, *explorer_and_library(topic, preset.key))
    command = [sys.executable, "-m", "cmdp_lab.cli", "check"]
    run = partial(subprocess.run, command, check=True, capture_output=True)
    times = best(wall(run), wall(cc.check_all), rounds=2)
    yield Result("`cmdp-lab check` against `cc.check_all`", *times)


def explorer_and_library(topic: Topic, preset: str) -> list[float]:
    explorer, seeds = cc.explore(topic, preset=preset), itertools.count(1)
    return best(
        wall(lambda: explorer.set(seed=next(seeds))),
        wall(lambda: cc.scene(topic, preset=preset, seed=next(seeds))),
        rounds=2,
    )
