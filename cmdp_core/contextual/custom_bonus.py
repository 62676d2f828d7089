"""Put a user's function in the place of GL-ORL's bonus."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from cmdp_core.compiling.callbacks import (
    address_of,
    call_address,
    call_python,
    handle_of,
    is_compiled,
)
from cmdp_core.compiling.jit import compiled
from cmdp_core.contextual.ellipsoids import Bonus, Design, Sets
from cmdp_core.contextual.links import LinkKernel, predict_all
from cmdp_core.contextual.problem import Problem
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.numerics.linalg import add_rows


@compiled
class CustomBonus(NamedTuple):
    """It calls the loop of ``_for_each_pair`` once for each step of the plan."""

    link: LinkKernel
    estimate: Floats  # (S, pairs)
    rows: Floats  # (pairs, S): the same, as the user's function reads it
    width: Floats  # (pairs,)
    visits: Ints  # (pairs,)
    address: int  # of the compiled loop, or else 0
    handle: int  # of the loop in Python

    def prepare(self, sets: Sets, design: Design, x: Floats, scale: float) -> None:
        predict_all(self.link, sets.center, x, self.estimate)
        sets.metric(design).widths(x, sets.gamma, scale, self.width)
        for pair in range(len(self.rows)):
            self.visits[pair] = design.visits[pair]
            for s in range(len(self.estimate)):
                self.rows[pair, s] = self.estimate[s, pair]

    def upper(self, values: Floats, out: Floats) -> None:
        arguments = self.rows, values, self.width, self.visits, out
        if self.address:
            call_address(self.address, arguments)
        else:
            call_python(self.handle, arguments)
        add_rows(out, values, self.estimate)


def checked_bonus(bonus: Any) -> Any:
    if not callable(bonus):
        raise ValueError(f"bonus must be a function, not {bonus!r}.")
    validation.function("bonus", bonus, "estimate", "values", "width", "visits")
    return bonus


def custom_bonus(function: Any, problem: Problem) -> tuple[Bonus, Any]:
    """The bonus, and the Python object that it calls back, if it does."""
    n_states, n_pairs = problem.n_states, problem.n_pairs
    callback = None if is_compiled(function) else _PythonLoop(function)
    bonus = CustomBonus(
        link=problem.link_kernel,
        estimate=np.zeros((n_states, n_pairs)),
        rows=np.zeros((n_pairs, n_states)),
        width=np.zeros(n_pairs),
        visits=np.zeros(n_pairs, np.int64),
        address=0 if callback else _address(function),
        handle=handle_of(callback) if callback else 0,
    )
    return bonus, callback


def _for_each_pair(bonus: Any) -> Callable[..., None]:
    def loop(estimates: Floats, values: Floats, widths: Floats, visits: Ints, out: Floats) -> None:
        for pair in range(len(out)):
            out[pair] = bonus(estimates[pair], values, widths[pair], visits[pair])
            if math.isnan(out[pair]):
                raise ValueError(
                    "bonus must return a number, not nan or None. Mind that visits starts at 0, "
                    "that values are all 0 at the last step, and that an estimate of the tight "
                    "linear set or a conversion can have negative entries."
                )

    return loop


@cache
def _address(function: Any) -> int:
    row = np.zeros(1)
    like = np.zeros((1, 1)), row, row, np.zeros(1, np.int64), row
    return address_of("bonus", function, _for_each_pair, like)


class _PythonLoop:
    """The function gets read-only copies, so it can keep them and spoil nothing."""

    def __init__(self, function: Any) -> None:
        self.function, self.loop = function, _for_each_pair(self.one_number)

    def one_number(self, *arguments: Any) -> Any:
        result = self.function(*arguments)
        if isinstance(result, np.ndarray) and result.ndim:
            raise ValueError(f"bonus must return one number, not an array of shape {result.shape}.")
        return result

    def call_back(self, *arrays: Any) -> None:
        *inputs, out = arrays
        copies = [np.array(array) for array in inputs]
        for copy in copies:
            copy.flags.writeable = False
        with np.errstate(divide="ignore", invalid="ignore"):
            self.loop(*copies, out)
