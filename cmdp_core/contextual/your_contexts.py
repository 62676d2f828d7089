"""Read contexts as a user gives them, and refuse those that the model does not allow."""

import copy
from collections.abc import Callable, Iterator
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from numpy.random import Generator

from cmdp_core.contextual.contexts import Stream, checked_contexts, named_stream, rows_in_turn
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.runs import validation
from cmdp_core.runs.tables import Axes

REPEATED_DRAWS = 37
"""So many contexts of each batch are drawn twice. A prime is seldom the length of a cycle."""


def refuse_iterator(contexts: Any) -> None:
    if isinstance(contexts, Iterator):
        raise ValueError(
            "contexts must be the same in every run, and an iterator is used up. Pass its "
            "rows as a list, or a function of (rng) that draws one context."
        )


class ContextReader:
    """One model's ``stream`` of contexts, and the ``bound`` on their norm.

    ``contexts`` is the name of a stream, rows to take in turn, or a function that draws one.
    """

    def __init__(
        self, contexts: Any, bound: Any, on_simplex: bool, reward_weights: Floats, axes: Axes
    ) -> None:
        self._on_simplex, self._reward_weights, self._axes = on_simplex, reward_weights, axes
        self._dim, self.bound = reward_weights.shape[-1], 1.0
        if bound is not None:
            self.bound = validation.number("context_bound", bound, 0, ends="()")
        if contexts is None or isinstance(contexts, str):
            validation.number("context_bound, with a named stream,", self.bound, 1)
            self.stream = named_stream("dirichlet" if contexts is None else contexts, self._dim)
        elif callable(contexts):
            self._drawn(contexts, np.random.default_rng(0), REPEATED_DRAWS)
            self.stream = Stream(partial(self._sample, contexts))
        else:
            if _is_flat(contexts):  # a number for each episode, or one context for all of them
                contexts = np.asarray(contexts)[:, None] if self._dim == 1 else [contexts]
            rows = axes.read("contexts", contexts, ("n", "d"))
            if bound is None and not on_simplex:
                self.bound = max(1.0, float(np.linalg.norm(rows, axis=1).max()))
            self.stream = rows_in_turn(self._allowed("contexts", rows))

    def one(self, x: Any) -> Floats:
        """A single context, such as the probe."""
        x = [x] if np.ndim(x) == 0 else x
        return self._allowed("context", Axes(self._axes).read("context", x, ("d",)))

    def _allowed(self, name: str, contexts: Floats) -> Floats:
        """Contexts within the model's bounds, whose mean rewards are probabilities."""
        contexts = checked_contexts(name, contexts, self._on_simplex, self.bound)
        if not self._on_simplex:
            means = np.tensordot(contexts, self._reward_weights, (-1, -1))
            validation.unit_interval(f"({name} · reward_weights)", means)
        return contexts

    def _sample(self, draw: Callable[[Generator], Any], rng: Generator, episodes: Ints) -> Floats:
        return self._allowed("contexts", self._drawn(draw, rng, len(episodes)))

    def _drawn(self, draw: Callable[[Generator], Any], rng: Generator, count: int) -> Floats:
        """(count, d), from a function whose answers depend on ``rng`` alone."""
        twin = copy.deepcopy(rng)
        try:
            rows = [self._one_row(draw(rng)) for _ in range(count)]
            again = [self._one_row(draw(twin)) for _ in range(min(count, REPEATED_DRAWS))]
        except (TypeError, IndexError) as error:
            raise ValueError(
                "contexts, as a function, must take (rng), a NumPy Generator, and return one "
                f"context, but raised {error!r}."
            ) from error
        contexts = validation.array("contexts", rows + again, ("n", self._dim))
        if not np.array_equal(contexts[: len(again)], contexts[count:]):
            raise ValueError(
                "contexts, as a function, gave different answers for the same rng, so one seed "
                "would give different runs. Draw random numbers from its argument alone, as in "
                "rng.random() or table.sample(random_state=rng), and keep no state."
            )
        return contexts[:count]

    def _one_row(self, drawn: Any) -> Any:
        """A sampler's answer: a number, a vector or a Series, or a table with one row."""
        if hasattr(drawn, "reindex"):
            drawn = self._axes.read("contexts", drawn, ("d",) if drawn.ndim == 1 else ("n", "d"))
        row = np.array(drawn, ndmin=1)
        return row[0] if row.shape == (1, self._dim) else row


def _is_flat(values: Any) -> bool:
    if isinstance(values, list | tuple):
        return all(isinstance(value, Real) for value in values)
    return getattr(values, "ndim", 0) == 1
