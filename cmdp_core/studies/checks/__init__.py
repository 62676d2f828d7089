"""The claims of both papers, each tested by an experiment whenever it is asked for."""

from collections import ChainMap
from collections.abc import Callable, Iterable
from typing import Any

from cmdp_core.inputs import validation
from cmdp_core.studies.checks.registry import CHECKS, Check, Result, run_function
from cmdp_core.studies.parallel import parallel_map

# Each module enters its checks in CHECKS, so this is their order.
# isort: off
from cmdp_core.studies.checks import newton, sets, glorl, lower_bound  # noqa: F401
from cmdp_core.studies.checks import linear_mdps, resampling, linexp3  # noqa: F401


def check(key: str | Callable[..., Any], /, **settings: Any) -> Result:
    """Run one check: by its key, or a function of your own that returns a ``Comparison``."""
    if callable(key):
        return run_function(key, settings)
    chosen = CHECKS[validation.choice("key", key, CHECKS)]
    return chosen.run(chosen.setup(**settings))


def check_all(keys: Iterable[str] = (), *, long: bool = False, seed: int = 0) -> list[Result]:
    """Run the named checks at their defaults; or all, the ``long`` ones only if asked."""
    keys = [keys] if isinstance(keys, str) else keys
    chosen = [CHECKS[validation.choice("key", key, CHECKS)] for key in keys]
    chosen = chosen or [each for each in CHECKS.values() if long or not each.long]
    alike: dict[str, list[Check]] = {}  # checks on one setup take turns, and can share its runs
    for each in sorted(chosen, key=lambda each: -each.seconds):
        alike.setdefault(repr(each.setup()), []).append(each)

    def run(group: list[Check]) -> dict[str, Result]:
        setup = group[0].setup(seed=seed)
        return {each.key: each.run(setup) for each in group}

    results = ChainMap(*parallel_map(run, alike.values(), label="Checks"))
    return [results[each.key] for each in chosen]
