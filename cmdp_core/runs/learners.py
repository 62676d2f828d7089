"""What every learner declares, and the two learners that run on either kind of environment."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any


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


def label_of(learner: Any) -> str:
    """The name for legends and tables; a user's class goes by its own name."""
    return str(getattr(learner, "label", None) or getattr(learner, "__name__", "Your learner"))


def standing_of(learner: Any) -> Standing:
    """The standing that a built-in learner declares."""
    return getattr(learner, "standing", Standing.YOURS)
