"""What MGR and LinExp3 cost on this computer. Unlike all else here, timings do not repeat."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from cmdp_core.adversarial.env import LinearMDP
from cmdp_core.adversarial.linexp3 import LinExp3
from cmdp_core.adversarial.mgr import fast_mgr, mgr
from cmdp_core.numerics.arrays import Floats
from cmdp_core.runs.simulate import simulate
from cmdp_core.studies.parallel import parallel_map


class MGRCosts(NamedTuple):
    """One entry for each dimension."""

    naive: Floats  # seconds
    fast: Floats
    difference: Floats  # between their answers, relative to its norm


def mgr_costs(dims: Sequence[int], *, n_paths: int, seed: int = 0) -> MGRCosts:
    """Estimate · φ both ways, on the same random unit features."""
    rng, rows = np.random.default_rng(seed), []
    for dim in dims:
        features = rng.normal(size=(n_paths, dim))
        features /= np.linalg.norm(features, axis=1, keepdims=True)
        naive, fast = partial(mgr, features), partial(fast_mgr, features, features[0])
        difference = np.linalg.norm(naive() @ features[0] - fast()) / np.linalg.norm(fast())
        rows.append((min(map(_seconds, [naive] * 3)), min(map(_seconds, [fast] * 9)), difference))
    return MGRCosts(*np.array(rows).T)


class RunCosts(NamedTuple):
    """One entry for each environment."""

    seconds: Floats  # an episode, exact regret included
    regret: Floats  # (environments, episodes)


def run_costs(envs: Sequence[LinearMDP], learner: LinExp3, *, episodes: int, seed: int) -> RunCosts:
    """The timed runs take turns, so that a busy moment does not fall on one of them alone."""
    runs = [partial(simulate, env, learner, episodes=episodes, seed=seed, frames=0) for env in envs]
    regret = np.array(parallel_map(lambda run: run().regret, runs))  # this also compiles
    seconds = np.min([list(map(_seconds, runs)) for _ in range(2)], axis=0)
    return RunCosts(seconds / episodes, regret)


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
