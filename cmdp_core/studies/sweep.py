"""Vary settings over a grid and over seeds."""

import inspect
import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import is_dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cmdp_core.adversarial.env import LinearMDP
from cmdp_core.adversarial.instances import invest, ring
from cmdp_core.adversarial.linexp3 import LinExp3
from cmdp_core.contextual.env import ContextualMDP
from cmdp_core.contextual.glorl import GLORL
from cmdp_core.contextual.hard_family import hard_instance
from cmdp_core.contextual.instances import random_cmdp, river
from cmdp_core.inputs import validation
from cmdp_core.runs.learners import distinct, label_of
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

    ``env`` is a name in ``INSTANCES``, or an environment. Each further setting goes to the named
    instance if it takes it, and else to the learner. A random instance is drawn anew for each
    seed, so that an interval over seeds covers that draw too.
    """
    if isinstance(env, str):
        build = INSTANCES[validation.choice("env", env, INSTANCES)]
        given = settings | {"seed": seed}
        taken = _arguments_of(build) & given.keys()
        settings = {name: value for name, value in settings.items() if name not in taken}
        env = build(**{name: given[name] for name in taken})
    if learner is None:
        learner = LinExp3() if isinstance(env, LinearMDP) else GLORL()
    learner = _with_settings(learner, settings) if settings else learner
    return simulate(env, learner, episodes=episodes, seed=seed, frames=0)


def _arguments_of(build: Callable[..., Any]) -> set[str]:
    """A contextual instance hands its further ``options`` on to ``ContextualMDP``."""
    names = {*inspect.signature(build).parameters}
    return names | {*inspect.signature(ContextualMDP).parameters} if "options" in names else names


def _with_settings(learner: Any, settings: dict[str, Any]) -> Any:
    """A user's class gets them as keywords; a built-in learner is copied with them."""
    if isinstance(learner, type) and hasattr(learner, "standing") and is_dataclass(learner):
        return learner  # not yet called, which ``simulate`` will say
    try:
        if not callable(learner):
            return replace(learner, **settings)
        inspect.signature(learner).bind_partial("problem", "rng", **settings)
        return partial(learner, **settings)
    except TypeError as error:
        cause = str(error).split(") ")[-1]
        raise ValueError(
            f"Neither env nor {label_of(learner)} takes all of {', '.join(settings)}: {cause}. "
            "An env that is already built takes no settings."
        ) from None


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
    Learners and functions stand in the table by their labels.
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
    job = partial(_run_cell, experiment, settings)
    results = parallel_map(job, _cells(grid), label="Sweep", workers=workers, portable=True)
    rows = _cells({name: _named(values) for name, values in grid.items()})
    table = pd.DataFrame([row | result for row, result in zip(rows, results, strict=True)])
    table["error"] = table.pop("error")
    return table


def _cells(grid: dict[str, Any]) -> list[dict[str, Any]]:
    return [dict(zip(grid, cell, strict=True)) for cell in itertools.product(*grid.values())]


def _named(values: Any) -> Any:
    if not any(callable(value) or hasattr(value, "label") for value in values):
        return values
    return distinct(
        [label_of(value, "lambda" if callable(value) else str(value)) for value in values]
    )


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
