"""A claim is a function from a ``Setup`` to ``Evidence``. Its docstring states it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from cmdp_core.studies.checks.check import Check
from cmdp_core.studies.checks.evidence import Evidence, Verdict
from cmdp_core.studies.checks.setup import Setup

GLORL_PAPER, OURS, LINEXP3_PAPER = "Modi & Tewari", "This project", "Neu & Olkhovskaya"
CAVEAT = (
    "A simulation is evidence, not proof, and a faulty step does not refute a theorem. We read "
    "the 2019 workshop paper and the 2020 preprint, in text conversions, and no later version."
)
CHECKS: dict[str, Check] = {}


class Experiment(NamedTuple):
    function: Callable[[Setup], Evidence]
    defaults: dict[str, Any]


def takes(names: str, **own: Any) -> Callable[[Callable[[Setup], Evidence]], Experiment]:
    """The settings that a user may change: ``names`` at their usual defaults, and its ``own``."""
    taken = {*names.split(), *own}
    defaults = {name: value for name, value in vars(Setup(**own)).items() if name in taken}
    return lambda function: Experiment(function, defaults)


def claim(
    key: str, source: str, title: str, expected: Verdict = Verdict.HOLDS, *, seconds: float = 0.02
) -> Callable[[Experiment], Check]:
    """Enter an experiment in ``CHECKS``."""

    def register(experiment: Experiment) -> Check:
        statement = " ".join(str(experiment.function.__doc__).split())
        CHECKS[key] = Check(key, source, title, statement, *experiment, expected, seconds)
        return CHECKS[key]

    return register
