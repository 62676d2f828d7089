"""Where each episode's context comes from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.runs import validation

STREAMS = {
    "dirichlet": "Dirichlet(0.3): mostly near a corner",
    "corners": "each corner in turn",
    "drifting": "gliding to the next corner every 2,000 episodes",
    "collinear": "all within 2% of the centre",
    "rare": "random corners, the last one in 1% of episodes",
    "adversary": "the corner about which least is known",
}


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
