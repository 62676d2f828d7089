"""Run a learner on an environment, in batches, and keep frames along the way."""

from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Ints
from cmdp_core.numerics.progress import task
from cmdp_core.runs.interrupts import chunks
from cmdp_core.runs.learners import label_of
from cmdp_core.runs.run import Run

AnyRun = TypeVar("AnyRun", bound=Run, covariant=True)


class Streams(NamedTuple):
    """Separate generators, so that what a learner does cannot change which contexts come."""

    contexts: np.random.Generator
    noise: np.random.Generator
    learner: np.random.Generator
    starts: np.random.Generator


def spawn_streams(seed: int) -> Streams:
    return Streams(*np.random.default_rng(seed).spawn(4))


class Runner(Protocol[AnyRun]):
    """A run in progress. Its result must not depend on how the episodes are cut into batches."""

    max_batch: int

    def advance(self, first: int, stop: int) -> None:
        """Play episodes ``first`` to ``stop - 1``."""

    def snapshot(self, played: int) -> None:
        """Keep a frame of the learner as it stands after ``played`` episodes."""

    def finish(self) -> AnyRun: ...


class Environment(Protocol[AnyRun]):
    def runner(self, learner: Any, *, episodes: int, seed: int, frames: int) -> Runner[AnyRun]:
        """Build fresh state for one run, or refuse a learner or a size that cannot run."""


def frame_schedule(episodes: int, frames: int) -> Ints:
    """After how many episodes to keep a frame: 0, 1, 2, … and then in equal ratios to the end."""
    count = min(frames, episodes + 1)
    if count <= 1:
        return np.full(count, episodes)
    marks = [0]
    for left in range(count - 1, 0, -1):
        last = marks[-1]
        marks.append(max(last + 1, round(last * (episodes / max(last, 1)) ** (1 / left))))
    marks[-1] = episodes
    return np.array(marks)


def simulate(
    env: Environment[AnyRun], learner: Any, *, episodes: int, seed: int = 0, frames: int = 100
) -> AnyRun:
    """Run ``learner`` on ``env``. The same arguments always give the same run.

    ``learner`` is a built-in one, such as ``GLORL()``, or a class of your own.
    ``frames`` is how many pictures of the learner to keep, for ``watch``; 0 keeps none.
    """
    if not hasattr(env, "runner"):
        raise ValueError(f"env must be an environment, such as river('linear'), not {env!r}.")
    episodes = validation.integer("episodes", episodes)
    seed = validation.integer("seed", seed, 0)
    schedule = frame_schedule(episodes, validation.integer("frames", frames, 0, 10_000)).tolist()
    runner = env.runner(learner, episodes=episodes, seed=seed, frames=len(schedule))
    marks = set(schedule)
    with task(label_of(learner)) as report:
        if 0 in marks:
            runner.snapshot(0)
        for part in chunks(episodes, longest=runner.max_batch, stops=schedule):
            runner.advance(part.start, part.stop)
            if part.stop in marks:
                runner.snapshot(part.stop)
            report(part.stop / episodes)
    return runner.finish()
