"""What every learner declares, and the two learners that run on either kind of environment."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import Any

from cmdp_core.inputs import validation


class Standing(StrEnum):
    """How far a learner, set or curve can be trusted."""

    PAPER = "as in the paper"
    PROVED = "proved here"
    HEURISTIC = "heuristic"
    YOURS = "your own"


@dataclass(frozen=True)
class Uniform:
    """Plays every action with the same probability, and learns nothing."""

    label = "Uniform"
    standing = Standing.HEURISTIC


@dataclass(frozen=True)
class Greedy:
    """Acts on its estimates as if they were true, and never explores on purpose."""

    label = "Greedy"
    standing = Standing.HEURISTIC


def label_of(learner: Any, default: str = "Your learner") -> str:
    """The name for legends and tables; a user's class goes by its own name."""
    if isinstance(learner, partial):
        options = ", ".join(f"{name}={value}" for name, value in learner.keywords.items())
        return label_of(learner.func, default) + (f" ({options})" if 0 < len(options) <= 40 else "")
    label = getattr(learner, "label", None)  # on a class, a property is no text yet
    name = label if label and isinstance(label, str) else getattr(learner, "__name__", default)
    return default if name == "<lambda>" else name


def distinct(labels: Sequence[str]) -> list[str]:
    """Labels that are alike get a number, in their order."""
    return [
        f"{label} #{labels[: i + 1].count(label)}" if labels.count(label) > 1 else label
        for i, label in enumerate(labels)
    ]


def standing_of(learner: Any) -> Standing:
    """The standing that a built-in learner declares."""
    return getattr(learner, "standing", Standing.YOURS)


def build_python_learner(
    learner: Any, problem: Any, rng: Any, methods: dict[str, tuple[str, ...]], built_in: str
) -> Any:
    """``learner(problem, rng)``, checked to have ``methods`` that take these arguments."""
    if not callable(learner):
        raise ValueError(
            f"learner must be one for {built_in}, or your own class (the class itself, not an "
            f"instance of it), not {learner!r}."
        )
    if hasattr(learner, "standing") and not hasattr(learner, "update"):
        raise ValueError(f"learner must be called first: {learner.__name__}(), with brackets.")
    name = label_of(learner)
    validation.function(name, learner, "problem", "rng")
    built = learner(problem, rng)
    for method, parameters in methods.items():
        if not callable(getattr(built, method, None)):
            raise ValueError(f"{name} needs a method {method}({', '.join(parameters)}).")
        validation.function(f"{name}.{method}", getattr(built, method), *parameters)
    return built
