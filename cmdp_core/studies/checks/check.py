"""A check is a claim with an experiment. Running it gives a ``Result``."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from cmdp_core.runs.learners import label_of
from cmdp_core.studies.checks.evidence import Comparison, Evidence, Verdict
from cmdp_core.studies.checks.setup import Setup
from cmdp_core.studies.parallel import parallel_map

YOURS = "Your own"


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
        """The numbers behind the verdict, and any reason for it."""
        return "; ".join(filter(None, [str(self.evidence.decisive), self.evidence.reason]))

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


def run_all(
    checks: Sequence[Check], *, seed: int = 0, on_result: Callable[[Result], object] | None = None
) -> list[Result]:
    """Run ``checks`` at their defaults, in parallel. ``on_result`` hears of each as it ends."""
    alike: dict[str, list[Check]] = {}  # checks on one setup take turns, and can share its runs
    quick = [each for each in checks if each.seconds <= 0.1]  # first, to have something to show
    slow = sorted((each for each in checks if each.seconds > 0.1), key=lambda each: -each.seconds)
    for each in quick + slow:
        alike.setdefault(repr(each.setup()), []).append(each)
    results: dict[str, Result] = {}

    def run(group: list[Check]) -> None:
        setup = group[0].setup(seed=seed)
        for each in group:
            results[each.key] = each.run(setup)
            if on_result:
                on_result(results[each.key])

    parallel_map(run, alike.values(), label="Checks")
    return [results[each.key] for each in checks]
