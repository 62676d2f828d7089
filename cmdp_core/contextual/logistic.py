"""Online logistic regression by Newton steps: the tight logit set's forecaster, and a posterior."""

import math
from typing import NamedTuple

import numpy as np

from cmdp_core.compiling.jit import compiled
from cmdp_core.contextual.curvature import (
    Inverse,
    ScoreCovariance,
    add_curvature,
    add_gradient,
    invert,
    new_inverse,
    new_score_covariance,
    set_to_identity,
)
from cmdp_core.contextual.ellipsoids import Design
from cmdp_core.contextual.links import scores_of_all
from cmdp_core.contextual.problem import GLM
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats
from cmdp_core.numerics.linalg import combine_rows, dot, extremes, factorize, multiply, softmax

LAST_REPLAY = 1024
"""A pair's samples are kept, and replayed when their number is a power of 2, up to this many."""

GREEDY_SHARE = 0.15
"""Greedy play counts this share of each Hessian. With all of it, early estimates freeze."""


def scaled_regularizer(glm: GLM, regularizer: float) -> float:
    """λ: ``regularizer`` over the variance D²/md that the bound D² suggests for one weight."""
    return max(regularizer * glm.n_rows * glm.dim / max(glm.distance_squared, 1e-12), 1e-4)


@compiled
class Newton(NamedTuple):
    """Newton steps on the log loss plus λ‖w‖²/2, one sample at a time."""

    weights: Floats  # (m, d, pairs)
    inverse: Inverse  # of the Hessian H
    share: float  # of each sample's Hessian that H takes in
    p: Floats  # (S,) of scratch space
    step: Floats  # (md,) of scratch space

    def update(self, pair: int, x: Floats, next_state: float) -> None:
        """H += Jᵀ(diag p − ppᵀ)J;  w −= H⁻¹Jᵀ(p − y)."""
        self.predict(pair, x)
        self.inverse.add(pair, x, self.p, self.share)
        self.p[int(next_state)] -= 1.0
        combine_rows(self.step, self.p[:-1], self.inverse.reach)
        self.move(pair)

    def predict(self, pair: int, x: Floats) -> None:
        multiply(self.weights[:, :, pair], x, self.p)
        self.p[-1] = 0.0
        softmax(self.p)

    def move(self, pair: int) -> None:
        """w −= step, shortened so that no weight moves by more than 1."""
        (low, high), (m, dim, _) = extremes(self.step), self.weights.shape
        scale = 1 / max(1.0, high, -low)
        for i in range(m):
            for j in range(dim):
                self.weights[i, j, pair] -= scale * self.step[i * dim + j]


def new_newton(glm: GLM, n_pairs: int, regularizer: float, share: float = 1.0) -> Newton:
    m, dim = glm.n_rows, glm.dim
    n_floats = n_pairs * (4.0 * (m * dim) ** 2 + LAST_REPLAY * (dim + 1))
    advice = "Lower dim or n_states, or use the paper's set."
    validation.fits_in_memory("Newton's method for the logit link", n_floats, advice)
    inverse = new_inverse(m, dim, n_pairs, regularizer)
    return Newton(np.zeros((m, dim, n_pairs)), inverse, share, np.zeros(m + 1), np.zeros(m * dim))


@compiled
class Forecaster(NamedTuple):
    """``Newton``, which now and then takes a step on all its samples at once."""

    newton: Newton
    contexts: Floats  # (pairs, LAST_REPLAY, d)
    next_states: Floats  # (pairs, LAST_REPLAY)
    regularizer: float
    norm_bound: float
    gradient: Floats  # (md,) of scratch space

    def scores(self, pair: int, x: Floats, z: Floats) -> None:
        """Its forecast: the S scores, clipped to the ±B‖x‖ within which the true ones lie."""
        limit = self.norm_bound * math.sqrt(dot(x, x))
        multiply(self.newton.weights[:, :, pair], x, z)
        for i in range(len(z) - 1):
            z[i] = min(max(z[i], -limit), limit)
        z[-1] = 0.0

    def update(self, pair: int, x: Floats, next_state: float, visits: int) -> bool:
        """Learn from sample number ``visits``. Returns whether that brought a replay.

        A replay inverts a matrix of md rows, so it waits for half as many samples.
        """
        self.newton.update(pair, x, next_state)
        if visits > LAST_REPLAY:
            return False
        self.next_states[pair, visits - 1] = next_state
        for j in range(len(x)):
            self.contexts[pair, visits - 1, j] = x[j]
        due = visits & (visits - 1) == 0 and 2 * visits >= len(self.gradient)
        if due:
            self.replay(pair, visits)
        return due

    def replay(self, pair: int, visits: int) -> None:
        """One Newton step on all the samples, with the Hessian at the present weights."""
        newton = self.newton
        hessian, (m, dim, _) = newton.inverse.matrix[pair], newton.weights.shape
        set_to_identity(hessian, self.regularizer)
        for i in range(m):
            for j in range(dim):
                self.gradient[i * dim + j] = self.regularizer * newton.weights[i, j, pair]
        for t in range(visits):
            x = self.contexts[pair, t]
            newton.predict(pair, x)
            add_curvature(hessian, x, newton.p, 1.0, newton.step)
            newton.p[int(self.next_states[pair, t])] -= 1.0
            add_gradient(self.gradient, x, newton.p)
        invert(hessian)
        combine_rows(newton.step, self.gradient, hessian)
        newton.move(pair)


def new_forecaster(glm: GLM, n_pairs: int, regularizer: float) -> Forecaster:
    return Forecaster(
        newton=new_newton(glm, n_pairs, regularizer),
        contexts=np.zeros((n_pairs, LAST_REPLAY, glm.dim)),
        next_states=np.zeros((n_pairs, LAST_REPLAY)),
        regularizer=regularizer,
        norm_bound=glm.norm_bound,
        gradient=np.zeros(glm.n_rows * glm.dim),
    )


@compiled
class LaplacePosterior(NamedTuple):
    """The Gaussian with ``Newton``'s weights as its mean, and the covariance H⁻¹."""

    newton: Newton
    covariance: ScoreCovariance
    factor: Floats  # (m, m) of scratch space

    def update(self, design: Design, pair: int, x: Floats, next_state: float) -> None:
        self.newton.update(pair, x, next_state)
        self.covariance.follow(pair, self.newton.inverse.matrix[pair])

    def mean(self, x: Floats, scores: Floats) -> None:
        scores_of_all(self.newton.weights, x, scores)

    def perturb(self, design: Design, x: Floats, normals: Floats, scores: Floats) -> None:
        factor = self.factor
        self.covariance.set_context(x)
        for pair in range(scores.shape[1]):
            self.covariance.measure(pair)
            for i in range(len(factor)):
                for j in range(i + 1):
                    factor[i, j] = self.covariance.entry(i, j)
            factorize(factor)
            for j in range(len(factor)):
                draw = normals[j, pair] / math.sqrt(factor[j, j])
                scores[j, pair] += draw
                for i in range(j + 1, len(factor)):
                    scores[i, pair] += factor[i, j] * draw


def laplace_posterior(glm: GLM, n_pairs: int, draws: bool) -> LaplacePosterior:
    regularizer, share = (scaled_regularizer(glm, 1.0), 1.0) if draws else (1.0, GREEDY_SHARE)
    newton, m = new_newton(glm, n_pairs, regularizer, share), glm.n_rows
    covariance = new_score_covariance(m, glm.dim, n_pairs, regularizer)
    return LaplacePosterior(newton, covariance, np.zeros((m, m)))
