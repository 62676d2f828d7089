"""A check is a function from a ``Setup`` to ``Evidence``. Its docstring states the claim."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from cmdp_core.runs.learners import label_of
from cmdp_core.studies.checks.evidence import Comparison, Evidence, Verdict
from cmdp_core.studies.checks.setup import Setup

GLORL_PAPER, OURS, LINEXP3_PAPER = "Modi & Tewari", "This project", "Neu & Olkhovskaya"
YOURS = "Your own"
CAVEAT = (
    "A simulation is evidence, not proof, and a faulty step does not refute a theorem. We read "
    "the 2019 workshop paper and the 2020 preprint, in text conversions, and no later version."
)


@dataclass(frozen=True)
class Check:
    key: str
    source: str
    title: str
    statement: str
    experiment: Callable[[Setup], Evidence]
    defaults: dict[str, Any]
    expected: Verdict = Verdict.HOLDS  # at the defaults. It decides the exit code, never a verdict
    seconds: float = 0.02  # about how long those take on one core

    @property
    def long(self) -> bool:
        return self.seconds > 10

    def setup(self, /, **given: Any) -> Setup:
        """Every check accepts a seed, though an exact one has no use for it."""
        for name in given.keys() - {*self.defaults, "seed"}:
            allowed = ", ".join(self.defaults)
            raise ValueError(f"The check {self.key!r} takes {allowed}, not {name!r}.")
        return Setup(**self.defaults | given)

    def run(self, setup: Setup) -> "Result":
        settings = {name: getattr(setup, name) for name in self.defaults}
        return Result(self, settings, self.experiment(setup))


@dataclass(frozen=True, repr=False)
class Result:
    check: Check
    settings: dict[str, Any]
    evidence: Evidence

    @property
    def verdict(self) -> Verdict:
        return self.evidence.verdict

    @property
    def slack(self) -> float:
        return self.evidence.decisive.slack

    @property
    def finding(self) -> str:
        """The numbers behind the verdict."""
        evidence = self.evidence
        return f"needs {' and '.join(evidence.unmet)}" if evidence.unmet else str(evidence.decisive)

    def __repr__(self) -> str:
        return f"<{self.check.title}: {self.verdict}; {self.finding}>"


def run_function(function: Callable[..., Any], settings: dict[str, Any]) -> Result:
    """A user's check. Its docstring's first line is the title, and the rest states the claim."""
    key = label_of(function, "your-check")
    try:
        arguments = inspect.signature(function).bind(**settings)
    except TypeError as error:
        raise ValueError(f"The check {key!r} cannot take these settings: {error}.") from None
    arguments.apply_defaults()
    found = function(**settings)
    evidence = Evidence([found]) if isinstance(found, Comparison) else found
    if not isinstance(evidence, Evidence):
        raise ValueError(f"{key} must return a Comparison or Evidence, not {found!r}.")
    title, _, rest = (inspect.getdoc(getattr(function, "func", function)) or key).partition("\n")
    used = dict(arguments.arguments)
    check = Check(key, YOURS, title.rstrip("."), " ".join(rest.split()), function, used)
    return Result(check, used, evidence)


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
