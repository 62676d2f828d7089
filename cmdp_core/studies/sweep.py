"""Vary settings over a grid and over seeds, and fit how the result scales with each."""

import inspect
import itertools
from collections.abc import Callable, Hashable, Iterable, Mapping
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
from cmdp_core.studies.exponents import fit_exponent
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
    learner if it takes it, and else to the named instance.
    """
    taken = {*inspect.signature(GLORL).parameters, *inspect.signature(LinExp3).parameters}
    options = {name: settings.pop(name) for name in taken & settings.keys() if learner is None}
    if isinstance(env, str):
        env = INSTANCES[validation.choice("env", env, INSTANCES)](**settings)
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


def columns_of(table: "pd.DataFrame", y: str | None = None) -> tuple[list[str], list[str], str]:
    """A sweep's varied settings, those of them that a log axis can show, and its result."""
    names = list(table.columns)
    if "seed" not in names or "error" not in names:
        raise ValueError(f"table must come from sweep(), but has the columns {names}.")
    names.remove("error")
    varied, results = names[: names.index("seed")], names[names.index("seed") + 1 :]
    if not results:
        raise ValueError(f"Every cell failed, the first with {table.error.iloc[0]}")
    if y is not None and y not in results:
        raise ValueError(f"y must be one of {results}, not {y!r}.")
    positive = [n for n in varied if all(isinstance(v, int | float) and v > 0 for v in table[n])]
    return varied, [name for name in positive if table[name].nunique() > 1], y or results[0]


def curves(table: "pd.DataFrame", x: str, y: str) -> dict[str, "pd.DataFrame"]:
    """For each choice of the other settings, ``y`` as a table of seeds by values of ``x``.

    A value at which every seed failed is left out, and then any seed with a failed cell.
    """
    others = {name: _names(table[name]) for name in columns_of(table)[0] if name != x}
    labels = [
        ", ".join(f"{name} = {values[row]}" for name, values in others.items())
        for row in range(len(table))
    ]
    return {
        str(label): rows.pivot_table(y, "seed", x).dropna()
        for label, rows in table.groupby(np.array(labels), sort=False)
    }


def _names(values: Iterable[Any]) -> list[str]:
    """A name for each value. Different ones that print alike, such as two lambdas, are numbered."""
    names: list[str] = []
    met: dict[str, dict[Any, int]] = {}
    for value in values:
        name = str(getattr(value, "__name__", value))
        key = value if isinstance(value, Hashable) else id(value)
        alike = met.setdefault(name, {})
        count = alike.setdefault(
            name if isinstance(value, float | list | tuple) else key, len(alike) + 1
        )
        names.append(name if count == 1 else f"{name} ({count})")
    return names


def sweep_exponents(
    table: "pd.DataFrame", y: str | None = None, *, confidence: float = 0.95
) -> "pd.DataFrame":
    """The p of ``y`` ∝ setting^p, for each numeric setting at each choice of the others.

    The interval covers the luck of the seeds, and not a bend in the curve. Where no power law
    can be fitted, ``error`` says why.
    """
    import pandas as pd

    _, numeric, y = columns_of(table, y)
    confidence = validation.number("confidence", confidence, 0, 1, ends="()")
    rows = []
    for x in numeric:
        for label, samples in curves(table, x, y).items():
            try:
                validation.integer("The number of seeds with no failed cell", len(samples))
                fit = [*fit_exponent(samples.columns, samples, confidence=confidence), ""]
            except ValueError as error:
                fit = [*[np.nan] * 4, str(error)]
            rows.append([x, label, len(samples), *fit])
    columns = ["setting", "at", "seeds", "exponent", "low", "high", "scale", "error"]
    return pd.DataFrame(rows, columns=columns)
