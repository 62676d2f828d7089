"""Where each episode's context comes from: a named stream, or a user's rows or function."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from numpy.random import Generator

from cmdp_core.inputs import validation
from cmdp_core.inputs.tables import Axes
from cmdp_core.numerics.arrays import Floats, Ints

STREAMS = {
    "dirichlet": "Dirichlet(0.3): mostly near a corner",
    "corners": "each corner in turn",
    "drifting": "gliding to the next corner every 2,000 episodes",
    "collinear": "all within 2% of the centre",
    "rare": "random corners, the last one in 1% of episodes",
    "adversary": "the corner about which least is known",
}

REPEATED_DRAWS = 37
"""So many contexts of each batch are drawn twice. A prime is seldom the length of a cycle."""


@dataclass(frozen=True)
class Stream:
    """``draw(rng, episodes)`` gives the contexts of the episodes with those indices."""

    draw: Callable[[Generator, Ints], Floats]
    period: int = 1  # after this many episodes the contexts repeat, if they ever do
    adversarial: bool = False  # the episode loop picks the contexts as it goes


def named_stream(name: str, dim: int) -> Stream:
    """One of ``STREAMS``. All of them stay on the simplex."""
    name = validation.choice("contexts", name, STREAMS)
    if dim == 1 or name == "corners":
        return rows_in_turn(np.eye(dim))
    if name == "adversary":
        return Stream(partial(_rows, np.eye(dim)), dim, adversarial=True)
    draw = {"dirichlet": _dirichlet, "drifting": _drifting, "collinear": _collinear, "rare": _rare}
    return Stream(partial(draw[name], dim))


def rows_in_turn(rows: Floats) -> Stream:
    return Stream(partial(_rows, rows), len(rows))


def checked_contexts(name: str, contexts: Floats, on_simplex: bool, bound: float) -> Floats:
    """Contexts, along the last axis, that the model allows."""
    if on_simplex:
        try:
            return validation.distributions(name, contexts)
        except ValueError as error:
            raise ValueError(f"The linear link needs contexts on the simplex: {error}") from None
    norms = np.linalg.norm(contexts, axis=-1)
    rule = f"must keep within the norm bound, context_bound={bound:g}"
    validation.require(name, norms, norms <= bound + validation.TOLERANCE, rule, "has norm")
    return contexts


def _rows(rows: Floats, rng: Generator, episodes: Ints) -> Floats:
    return np.asarray(rows).take(episodes % len(rows), axis=0)


def _dirichlet(dim: int, rng: Generator, episodes: Ints) -> Floats:
    return rng.dirichlet(np.full(dim, 0.3), len(episodes))


def _drifting(dim: int, rng: Generator, episodes: Ints) -> Floats:
    corner, along = np.divmod(episodes, 2000)
    here, there = np.eye(dim)[corner % dim], np.eye(dim)[(corner + 1) % dim]
    return here + along[:, None] / 2000 * (there - here)


def _collinear(dim: int, rng: Generator, episodes: Ints) -> Floats:
    return 0.98 / dim + 0.02 * rng.dirichlet(np.ones(dim), len(episodes))


def _rare(dim: int, rng: Generator, episodes: Ints) -> Floats:
    chances = np.append(np.full(dim - 1, 0.99 / (dim - 1)), 0.01)
    return np.eye(dim)[rng.choice(dim, len(episodes), p=chances)]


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
