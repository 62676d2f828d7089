"""The library's speed, warm and on one thread. Both sides of a ratio take turns, best of five."""

import subprocess
import sys
import time
import venv
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numba
import numpy as np

import cmdp_core as cc
from benchmarks.results import Result
from cmdp_core import listings
from cmdp_core.compiling.compile_cache import cache_root

PEER = ["rlberry==0.7.3", "rlberry-scool==0.7.3"]  # with no dependencies: one downloads game ROMs
PEER_NEEDS = "numba scipy gymnasium==0.29.1 pandas dill tqdm pyyaml docopt matplotlib adastop"


def _both(target: float) -> dict[str, float]:
    return {"tight": target, "paper": target}


RUNS = [  # (S, A, d, H), episodes, and for each link the target on each set; d = 1 is tabular
    ((4, 3, 1, 5), 100_000, {"linear": {"tight": 100}}),
    ((6, 2, 1, 10), 100_000, {"linear": {"tight": 120}}),
    ((20, 5, 1, 20), 10_000, {"linear": {"tight": 0}}),
    ((4, 3, 2, 5), 100_000, {"linear": _both(60), "logit": {"tight": 0, "paper": 25}}),
    ((10, 4, 5, 10), 10_000, {"linear": _both(10), "logit": _both(2)}),
    ((20, 5, 10, 20), 300, {"linear": _both(0.1), "logit": _both(0.1)}),
]


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.thread_time) -> float:
    began = clock()
    work()
    return clock() - began


def best(*timers: Callable[[], float], rounds: int = 5) -> list[float]:
    return np.min([[timer() for timer in timers] for _ in range(rounds)], axis=0).tolist()


def peer_python() -> Path:
    folder = cache_root() / "speed-peer"
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not (folder / "ready").exists():
        venv.create(folder, clear=True, with_pip=True)
        for packages in PEER_NEEDS.split(), ["--no-deps", *PEER]:
            subprocess.run([python, "-m", "pip", "install", "-q", *packages], check=True)
        (folder / "ready").touch()
    return python


def glorl() -> Iterator[Result]:
    """Episodes a second of GL-ORL on a random instance, exact regret included, over the peer's."""
    command = [peer_python(), Path(__file__).with_name("peer.py")]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peer:

        def ask(*sizes: int) -> float:
            assert peer.stdin and peer.stdout
            print(*sizes, 1000, file=peer.stdin, flush=True)
            return float(peer.stdout.readline())

        for (S, A, d, H), episodes, targets in RUNS:
            for link, by_set in targets.items():
                env = cc.random_cmdp(link, n_states=S, n_actions=A, dim=d, horizon=H)
                for kind, target in by_set.items():
                    learner = cc.GLORL(confidence_set=kind)
                    run = partial(cc.simulate, env, learner, episodes=episodes, frames=0)
                    ours, theirs = best(partial(seconds, run), partial(ask, S, A, H))
                    name = f"GL-ORL ({S},{A},{d},{H}), {link}, {kind}, {episodes:,} episodes"
                    yield Result(name, ours / episodes, theirs, at_least=target)

        env = cc.random_cmdp(n_states=4, n_actions=3, dim=1, horizon=5)
        run = partial(cc.simulate, env, listings.GLORL, episodes=1000, frames=0)
        ours, theirs = best(partial(seconds, run), partial(ask, 4, 3, 5))
        yield Result("The listing of GL-ORL (4,3,1,5)", ours / 1000, theirs, at_most=1)


def by_deviation(estimate: np.ndarray, values: np.ndarray, width: float, visits: int) -> float:
    return width * values.std() * len(values) ** 0.5


def by_norm(estimate: np.ndarray, values: np.ndarray, width: float, visits: int) -> float:
    return width * np.linalg.norm(values - values.mean())


def bonus() -> Iterator[Result]:
    """The tight linear set's bonus as a user's function, against the built-in one."""
    cases = [
        ("njit, making no array", numba.njit(by_deviation), 3),
        ("njit, making an array", numba.njit(by_norm), 3),
        ("plain Python", by_norm, None),
    ]
    for S, A, d, H in (4, 3, 1, 5), (4, 3, 2, 5), (10, 4, 5, 10):
        env = cc.random_cmdp(n_states=S, n_actions=A, dim=d, horizon=H)
        for how, function, target in cases:
            n = 10_000 if target else 300
            runs = (cc.GLORL(bonus=function), n), (cc.GLORL(), 10_000)
            calls = (partial(cc.simulate, env, one, episodes=k, frames=0) for one, k in runs)
            yours, ours = best(*(partial(seconds, call) for call in calls))
            yield Result(
                f"A bonus, ({S},{A},{d},{H}), {how}", yours / n, ours / 10_000, at_most=target
            )


def ons() -> Iterator[Result]:
    """``ONS.update`` on 5,000 samples of three states, against its listing."""
    for link in "linear", "logit":
        for dim in 2, 10:
            env = cc.random_cmdp(link, n_states=3, dim=dim)
            xs, rng = env.draw_contexts(5000), np.random.default_rng(0)
            ys = rng.multinomial(1, [env.transitions(x)[0, 0] for x in xs]).argmax(1)
            samples = list(zip(xs, ys.tolist(), strict=True))
            ours, plain = (
                partial(cc.ONS.for_problem, env.problem),
                partial(listings.ONS, env.problem),
            )
            works = (
                lambda make=ours, xs=xs, ys=ys: make().update(xs, ys),
                partial(one_by_one, ours, samples),
                partial(one_by_one, plain, samples),
            )
            arrays, single, base = np.array(best(*(partial(seconds, w) for w in works))) / len(xs)
            name, targets = f"ons.update, {link}, d = {dim}", (50, 3) if dim == 2 else (0, 0)
            yield Result(f"{name}, arrays", arrays, base, at_least=targets[0])
            yield Result(f"{name}, one call a sample", single, base, at_least=targets[1])


def one_by_one(
    make: Callable[[], cc.ONS | listings.ONS], samples: list[tuple[np.ndarray, int]]
) -> None:
    update = make().update
    for x, next_state in samples:
        update(x, next_state)


def timer(env: object, learner: object, episodes: int) -> Callable[[], float]:
    return partial(seconds, partial(cc.simulate, env, learner, episodes=episodes))


class InLargeBatches(listings.LinExp3):
    batch_size = 1024  # the default 64 would leave NumPy with too little to vectorise


def linexp3() -> Iterator[Result]:
    """The default run against its listing, and many states against few."""
    timers = (timer(cc.invest(), learner, 30_000) for learner in (cc.LinExp3(), InLargeBatches))
    times = best(*timers, rounds=3)
    yield Result("LinExp3, the default run of 30,000 episodes", *times, at_least=30)
    timers = (timer(cc.invest(n_states=n), cc.LinExp3(), 3000) for n in (100_000, 5000))
    yield Result("LinExp3, 100,000 states against 5,000", *best(*timers), at_most=1.5)


def scaling() -> Iterator[Result]:
    """Ten times the episodes, at fixed parameters."""
    fixed = cc.LinExp3(learning_rate=0.003, exploration_rate=0.05, n_paths=200)
    cases = ("GL-ORL", cc.river(), cc.GLORL(), 100_000), ("LinExp3", cc.invest(), fixed, 20_000)
    for name, env, learner, episodes in cases:
        times = best(timer(env, learner, 10 * episodes), timer(env, learner, episodes))
        yield Result(f"{name}, {10 * episodes:,} episodes against {episodes:,}", *times, at_most=11)


def threads() -> Iterator[Result]:
    """A sweep on two threads against one, by the clock on the wall."""
    grid = partial(cc.sweep, dim=[2, 4], episodes=[30_000, 100_000], seeds=6)
    timers = (partial(seconds, partial(grid, workers=n), time.perf_counter) for n in (2, 1))
    yield Result("`cc.sweep` of 24 runs, two threads against one", *best(*timers), at_least=1.6)
