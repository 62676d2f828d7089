"""Compile every learner in a background process, so that no later click waits for it."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import product
from pathlib import Path

import psutil

import cmdp_core as cc
from cmdp_core.contextual.set_options import ONLINE_LEARNERS
from cmdp_core.numerics.compile_cache import cache_folder
from cmdp_core.viz.folders import PACKAGE


def _finished_mark() -> Path:
    contextual, adversarial = (
        cache_folder(PACKAGE / name) for name in ("contextual", "adversarial")
    )
    return contextual / f"complete-with-{adversarial.name}"


@contextmanager
def in_background() -> Iterator[None]:
    """Compile at the lowest priority while the block runs, unless all is on disk already."""
    if _finished_mark().exists():
        yield
        return
    command = [sys.executable, "-m", __name__]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    with suppress(psutil.Error):
        process.nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
    try:
        yield
    finally:
        with suppress(psutil.Error):
            process.kill()


def compile_everything() -> None:
    """The likeliest first: what the start page's switches need, and then the other pages."""
    rivers = cc.river("linear"), cc.river("logit")
    first = cc.GLORL(), cc.PosteriorSampling(), cc.Uniform(), cc.GLORL(confidence_set="paper")
    for learner, env in product(first, rivers):
        cc.simulate(env, learner, episodes=1)
        env.optimal_values(env.probe)
    gradient = partial(cc.Conversion.for_problem, online_learner="gradient")
    sets = cc.ONS.for_problem, cc.TightONS.for_problem, cc.Conversion.for_problem, gradient
    for make, env in product(sets, rivers):
        estimator = make(env.problem)
        estimator.update(env.probe, 0)
        estimator.contains(env.weights[0, 0])
    rivals = cc.LinExp3(), cc.Uniform(), cc.Greedy(), cc.EpsilonGreedy(), cc.FollowTheLeader()
    for rival, n_states in product([*rivals, cc.LinExp3(inverse="exact")], (20, 2000)):
        cc.simulate(cc.invest(n_states=n_states), rival, episodes=2)
    conversions = (cc.GLORL(confidence_set="conversion", online_learner=n) for n in ONLINE_LEARNERS)
    for other, env in product([cc.BlindUCBVI(), cc.Informed(gap=0.1), *conversions], rivers):
        cc.simulate(env, other, episodes=1)


if __name__ == "__main__":
    compile_everything()
    _finished_mark().touch()
