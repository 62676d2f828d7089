"""A check is a function that returns ``Evidence``. Its docstring states the claim."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from cmdp_core.contextual.links import checked_link
from cmdp_core.runs import validation
from cmdp_core.studies.checks.evidence import Evidence, Verdict

Experiment = TypeVar("Experiment", bound=Callable[..., Evidence])

GLORL_PAPER, OURS, LINEXP3_PAPER = "Modi & Tewari", "This project", "Neu & Olkhovskaya"
CAVEAT = (
    "A simulation is evidence, not proof, and a faulty step does not refute a theorem. We read "
    "the 2019 workshop paper and the 2020 preprint, in text conversions, and no later version."
)
_LEAST = {"seed": 0, "runs": 2, "samples": 2, "episodes": 8}


@dataclass(frozen=True)
class Check:
    key: str
    source: str
    title: str
    statement: str
    experiment: Callable[..., Evidence]
    expected: Verdict  # at the default settings. It decides the exit code, and never a verdict
    seconds: float  # about how long those take on one core
    defaults: dict[str, Any]

    @property
    def long(self) -> bool:
        return self.seconds > 10

    def run(self, /, seed: int = 0, **given: Any) -> "Result":
        """Every check takes a seed, though an exact one has no use for it."""
        for name in given.keys() - self.defaults.keys():
            allowed = ", ".join(self.defaults)
            raise ValueError(f"The check {self.key!r} takes {allowed}, not {name!r}.")
        given = {name: _checked(name, value) for name, value in (given | {"seed": seed}).items()}
        settings = {name: given.get(name, default) for name, default in self.defaults.items()}
        return Result(self, settings, self.experiment(**settings))


def _checked(name: str, value: Any) -> Any:
    """Settings that several checks share. The core checks the rest."""
    if name in _LEAST:
        return validation.integer(name, value, _LEAST[name])
    return checked_link(value) if name == "link" else value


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


CHECKS: dict[str, Check] = {}


def claim(
    key: str,
    source: str,
    title: str,
    expected: Verdict = Verdict.HOLDS,
    *,
    seconds: float = 0.02,
    statement: str = "",
    **changes: Any,
) -> Callable[[Experiment], Experiment]:
    """Enter an experiment in ``CHECKS``; or again, with another statement and other defaults."""

    def register(experiment: Experiment) -> Experiment:
        words = " ".join((statement or experiment.__doc__ or "").split())
        parameters = inspect.signature(experiment).parameters
        defaults = {name: parameter.default for name, parameter in parameters.items()} | changes
        CHECKS[key] = Check(key, source, title, words, experiment, expected, seconds, defaults)
        return experiment

    return register
