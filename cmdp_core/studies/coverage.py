"""Feed confidence sets from a known truth: how they shrink, and how often they lose it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from cmdp_core.contextual.contexts import named_stream
from cmdp_core.contextual.estimators import TransitionEstimator
from cmdp_core.contextual.links import LinkFunction, checked_link
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats, Ints
from cmdp_core.numerics.progress import task
from cmdp_core.runs.simulate import spawn_streams
from cmdp_core.studies.averages import seeds_from
from cmdp_core.studies.parallel import parallel_array


class Samples(NamedTuple):
    """What one state and action sees."""

    contexts: Floats  # (n, d)
    next_states: Ints  # (n,)


class History(NamedTuple):
    """One set at F moments."""

    center: Floats  # (F, m, d)
    shape: Floats  # (F, d, d): of its shadow on the chosen row
    radius_squared: Floats  # (F,): γ
    distance: Floats  # (F,): from the centre to the truth, in radii. The set holds it up to 1
    regret_bound: Floats  # (F,): a conversion's B_t, and 0 for any other set


class Coverage(NamedTuple):
    """Independent runs of one kind of set."""

    counts: Ints  # (F,): samples so far
    distance: Floats  # (runs, F): the truth's largest distance, in radii, since the count before

    @property
    def worst(self) -> Floats:
        """(runs, F): the largest distance so far."""
        return np.maximum.accumulate(self.distance, axis=1)

    def misses(self, radius_scale: float = 1.0) -> Ints:
        """(F,): how many runs have ever lost the truth, if radii are ``radius_scale`` as long."""
        return (self.worst > radius_scale).sum(axis=0)


def next_state_laws(link: str | LinkFunction, weights: Floats, contexts: Floats) -> Floats:
    """(…, n, S): the law of the next state for ``weights`` (…, m, d) at ``contexts`` (n, d)."""
    return checked_link(link).probabilities(contexts @ np.swapaxes(weights, -1, -2))


def draw_samples(
    link: str | LinkFunction,
    weights: Any,
    *,
    samples: int,
    contexts: str = "dirichlet",
    seed: int = 0,
) -> Samples:
    """Contexts from a named stream, and next states from the true (m, d) ``weights``.

    A lone set knows least about the corner that it has met least, so here the adversary's
    contexts are the corners in turn.
    """
    weights = validation.array("weights", weights, ("m", "d"))
    samples = validation.integer("samples", samples)
    validation.fits_in_memory("These samples", 4 * samples * sum(weights.shape), "Draw fewer.")
    streams = spawn_streams(validation.integer("seed", seed, 0))
    x = named_stream(contexts, weights.shape[1]).draw(streams.contexts, np.arange(samples))
    return samples_at(link, weights, x, streams.noise)


def samples_at(
    link: str | LinkFunction, weights: Floats, contexts: Floats, rng: Generator
) -> Samples:
    """Draw a next state for each context."""
    below = next_state_laws(link, weights, contexts).T[:-1].cumsum(axis=0)
    return Samples(contexts, (below <= rng.random(len(contexts))).sum(axis=0))


def follow(
    estimator: TransitionEstimator, samples: Samples, weights: Floats, counts: Ints, *, row: int = 0
) -> History:
    """Feed a fresh ``estimator``, and look at it after each of the rising ``counts`` of samples."""
    moments = []
    with task("Samples") as report:
        for count in counts:
            if count > estimator.n_samples:
                estimator.update(*(part[estimator.n_samples : count] for part in samples))
            gamma = estimator.radius_squared
            distance = np.sqrt(estimator.distance_squared(weights) / max(gamma, 1e-300))
            bound = getattr(estimator, "regret_bound", 0.0)
            moments.append((estimator.center, estimator.shadow(row), gamma, distance, bound))
            report(count / max(counts[-1], 1))
    return History(*map(np.array, zip(*moments, strict=True)))


def coverage(
    new_estimator: Callable[[], TransitionEstimator],
    weights: Any,
    counts: Any,
    *,
    runs: int = 100,
    contexts: str = "dirichlet",
    seed: int = 0,
) -> Coverage:
    """Repeat the experiment up to the last of ``counts``, checking the set after every sample.

    A lone set does not choose its data, so the same runs measure every scale of its radius.
    """
    runs, seed = validation.integer("runs", runs), validation.integer("seed", seed, 0)
    counts = np.unique([validation.integer("counts", count) for count in np.ravel(counts).tolist()])

    def largest(run_seed: int) -> Floats:
        estimator = new_estimator()
        link = estimator.glm.link
        data = draw_samples(link, weights, samples=counts[-1], contexts=contexts, seed=run_seed)
        return np.maximum.reduceat(estimator.track(*data, weights), np.append(0, counts[:-1]))

    return Coverage(counts, np.sqrt(parallel_array(largest, seeds_from(seed, runs), workers=1)))
