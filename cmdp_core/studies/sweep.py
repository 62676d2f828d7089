"""Vary settings over a grid and over seeds."""

import inspect
import itertools
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cmdp_core.adversarial.environment import LinearMDP
from cmdp_core.adversarial.instances import invest, ring
from cmdp_core.adversarial.linexp3 import LinExp3
from cmdp_core.contextual.hard import hard_instance
from cmdp_core.contextual.instances import random_cmdp, river
from cmdp_core.contextual.learners import GLORL
from cmdp_core.runs import validation
from cmdp_core.runs.run import Run
from cmdp_core.runs.simulate import simulate
from cmdp_core.studies.parallel import parallel_map

if TYPE_CHECKING:
    import pandas as pd

INSTANCES: dict[str, Callable[..., Any]] = {
    "river": river,
    "random": random_cmdp,
    "hard": hard_instance,
    "invest": invest,
    "ring": ring,
}
MAX_CELLS = 1_000_000


def final_regret(
    *, seed: int, env: Any = "river", learner: Any = None, episodes: int = 10_000, **settings: Any
) -> Run:
    """The default experiment: one run of ``learner``, by default the paper's algorithm.

    ``env`` is a name in ``INSTANCES``, or an environment. Each further setting goes to the default
    learner if it takes it, and else to the named instance. A random instance is drawn anew for
    each seed, so that an interval over seeds covers that draw too.
    """
    taken = {*inspect.signature(GLORL).parameters, *inspect.signature(LinExp3).parameters}
    options = {name: settings.pop(name) for name in taken & settings.keys() if learner is None}
    if isinstance(env, str):
        build = INSTANCES[validation.choice("env", env, INSTANCES)]
        drawn = {"seed": seed} if "seed" in inspect.signature(build).parameters else {}
        env = build(**settings, **drawn)
    elif settings:
        raise ValueError(f"env is already built, so it cannot take {', '.join(settings)}.")
    if learner is None:
        learner = LinExp3(**options) if isinstance(env, LinearMDP) else GLORL(**options)
    return simulate(env, learner, episodes=episodes, seed=seed, frames=0)


def sweep(
    experiment: Callable[..., Any] = final_regret,
    /,
    *,
    seeds: int | Iterable[int] = 5,
    workers: int = -1,
    **settings: Any,
) -> "pd.DataFrame":
    """Call ``experiment(seed=…, **settings)`` in every cell of a grid, and return a row for each.

    A setting given as a list, tuple, range or 1-D array is varied, and any other is fixed. The
    experiment returns a run (its final ``regret`` is kept), a number (``value``) or a dict of
    numbers. A cell that raises has the message in ``error``. ``workers=-1`` uses every core.
    """
    import pandas as pd

    if not callable(experiment):
        raise ValueError(f"experiment must be a function, not {experiment!r}. Is it your env=?")
    if "seed" in settings:
        raise ValueError("seed is set by the sweep: give seeds=, a count or a list.")
    workers = workers if workers == -1 else validation.integer("workers (or -1)", workers)
    grid = {name: values for name, values in settings.items() if _is_varied(values)}
    grid["seed"] = validation.seeds(seeds)
    size = np.prod([float(len(values)) for values in grid.values()])
    validation.integer("The number of cells in the grid", int(size), 1, MAX_CELLS)
    grid = {name: _plain(values) for name, values in grid.items()}
    cells = [dict(zip(grid, cell, strict=True)) for cell in itertools.product(*grid.values())]
    job = partial(_run_cell, experiment, settings)
    results = parallel_map(job, cells, label="Sweep", workers=workers, portable=True)
    table = pd.DataFrame([cell | result for cell, result in zip(cells, results, strict=True)])
    table["error"] = table.pop("error")
    return table


def _is_varied(values: Any) -> bool:
    return isinstance(values, list | tuple | range) or getattr(values, "ndim", 0) == 1


def _plain(values: Any) -> Any:
    """Python's numbers, which do not overflow as NumPy's do."""
    return values.tolist() if hasattr(values, "tolist") else values


def _run_cell(
    experiment: Callable[..., Any], settings: dict[str, Any], cell: dict[str, Any]
) -> dict[str, Any]:
    try:
        result = experiment(**settings | cell)
        if isinstance(result, Run):
            result = {"regret": result.regret[-1]}
        named = result if isinstance(result, Mapping) else {"value": result}
        if taken := named.keys() & {*cell, "error"}:
            raise ValueError(f"A result must not be named {', '.join(taken)}: that is a column.")
        return {name: float(value) for name, value in named.items()} | {"error": ""}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}
