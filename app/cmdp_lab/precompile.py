"""Compile every learner in a background process, so that no later click waits for it."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import psutil

import cmdp_core as cc
from cmdp_core.compiling.compile_cache import cache_folder
from cmdp_core.contextual.conversion import ONLINE_LEARNERS


def _finished_mark() -> Path:
    """One for each kind of processor, as compiled code is. A hub's machines share their homes."""
    processor = os.environ.get("NUMBA_CPU_NAME") or llvm.get_host_cpu_name()
    return cache_folder() / f"complete-{processor}"


@contextmanager
def in_background() -> Iterator[None]:
    """Compile at the lowest priority while the block runs, unless all is on disk already."""
    if _finished_mark().exists():
        yield
        return
    command = [sys.executable, "-P", "-m", __name__]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    with suppress(psutil.Error):
        process.nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
    try:
        yield
    finally:
        with suppress(psutil.Error):
            process.kill()


def compile_everything() -> None:
    """First what the server will need last for the start page; then the likeliest clicks."""
    rivers = cc.river("linear"), cc.river("logit")
    first = cc.Uniform(), cc.PosteriorSampling(), cc.GLORL(), cc.GLORL(confidence_set="paper")
    for env, learner in product(rivers, first):
        cc.simulate(env, learner, episodes=1)
        env.optimal_values(env.probe)
    gradient = partial(cc.Conversion.for_problem, online_learner="gradient")
    sets: list[Any] = [kind.for_problem for kind in (cc.ONS, cc.TightONS, cc.Conversion)]
    for make, env in product([*sets, gradient], rivers):
        estimator = make(env.problem)
        estimator.update(env.probe, 0)
        estimator.contains(env.weights[0, 0])
    rivals = cc.LinExp3(), cc.Uniform(), cc.Greedy(), cc.EpsilonGreedy(), cc.FollowTheLeader()
    for rival, n_states in product([*rivals, cc.LinExp3(inverse="exact")], (20, 2000)):
        cc.simulate(cc.invest(n_states=n_states), rival, episodes=2)
    conversions = (cc.GLORL(confidence_set="conversion", online_learner=n) for n in ONLINE_LEARNERS)
    for other, env in product([cc.BlindUCBVI(), cc.Informed(gap=0.1), *conversions], rivers):
        cc.simulate(env, other, episodes=1)
    for env, learner in product(rivers, first[2:]):
        cc.proof_ladder(env, learner, episodes=1)
    cc.proof_ladder(cc.invest(), cc.LinExp3(tuning="provable"), episodes=2)
    _finished_mark().touch()


if __name__ == "__main__":
    compile_everything()
