"""Judge an answer to an exercise. A fault in the answer is reported, and never raised."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

CASES = 5


class Feedback(NamedTuple):
    """``status`` is "Not yet", "Not quite" or "Right"."""

    status: str
    message: str

    def __repr__(self) -> str:
        mark = {"Not yet": "○", "Not quite": "✗", "Right": "✓"}[self.status]
        return f"{mark} {self.status}. {self.message}"


NOT_YET = Feedback("Not yet", "Replace the ... with your answer, and run this cell again.")

Judge = Callable[[Any], Feedback]


def wrong(hint: str) -> Feedback:
    return Feedback("Not quite", hint)


def right(message: str) -> Feedback:
    return Feedback("Right", message)


def is_blank(answer: Any) -> bool:
    return answer is None or answer is ...


@dataclass(frozen=True)
class Function:
    """Judges a function by comparing it with ``truth`` on arguments drawn by ``case``.

    ``mistakes`` maps a hint to the wrong function that earns it. Any other fault earns ``hint``.
    """

    case: Callable[[Generator], tuple[Any, ...]]
    truth: Callable[..., Any]
    hint: str
    mistakes: Mapping[str, Callable[..., Any]] = field(default_factory=dict)

    def __call__(self, answer: Any) -> Feedback:
        if not callable(answer):
            return wrong("Pass the function itself, with no brackets after its name.")
        rng = np.random.default_rng(0)
        cases = [self.case(rng) for _ in range(CASES)]
        given, wanted = _results(answer, cases), _results(self.truth, cases)
        if all(map(is_blank, given)):
            return NOT_YET
        if _agree(given, wanted):
            return right(f"It agrees with ours on {CASES} test cases.")
        for hint, mistake in self.mistakes.items():
            if _agree(given, _results(mistake, cases)):
                return wrong(hint)
        for yours, ours in zip(given, wanted, strict=True):
            if np.shape(yours) != np.shape(ours):
                shapes = f"The result should have shape {np.shape(ours)}, not {np.shape(yours)}."
                return wrong(f"{shapes} {self.hint}")
        return wrong(self.hint)


def _results(function: Callable[..., Any], cases: list[tuple[Any, ...]]) -> list[Any]:
    with np.errstate(all="ignore"):
        return [function(*copy.deepcopy(case)) for case in cases]


def _agree(these: list[Any], those: list[Any]) -> bool:
    return all(
        not is_blank(one)
        and np.shape(one) == np.shape(other)
        and np.allclose(one, other, rtol=1e-5, atol=1e-7, equal_nan=True)
        for one, other in zip(these, those, strict=True)
    )
