"""The exercises of lessons 3, 4 and 6: Newton steps and confidence sets."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.linalg import inv, norm, solve
from numpy.random import Generator

from cmdp_core.contextual.estimators import ONS, Conversion
from cmdp_core.contextual.instances import clinic
from cmdp_core.inputs import validation
from cmdp_core.numerics.arrays import Floats
from cmdp_core.studies.coverage import draw_samples
from cmdp_core.viz.course import watching
from cmdp_core.viz.course.judging import Feedback, Function, Judge, right, wrong

_SOLVERS = re.compile(r"\w*(inv|solve)\w*|lstsq|cho(lesky|_factor)|lu(_factor)?|qr|svd|eigh?")


def _matrix(rng: Generator, dim: int = 3) -> Floats:
    rows = rng.normal(size=(dim + 2, dim))
    return np.eye(dim) + rows.T @ rows


def _never_inverts(answer: Callable[..., Any]) -> str | None:
    rng, dim = np.random.default_rng(0), 40
    inverse, x = inv(_matrix(rng, dim)), rng.normal(size=dim)
    for call in watching.calls(answer, inverse.copy(), x.copy()):
        if ".linalg" in call.module and _SOLVERS.fullmatch(call.name) and call.largest >= dim**2:
            return "it inverts, factors or solves with a matrix, which costs d³. Use v = Z⁻¹x."
    if watching.operations(answer, inverse, x) > dim**3:
        return "it takes about d³ operations, as a product of two matrices does. Use v = Z⁻¹x."
    return None


def _project(u: Floats, z: Floats) -> Floats:
    return ONS("logit", n_states=2, dim=len(u), norm_bound=1).project([u], z)[0]


def _rescale(u: Floats) -> Floats:
    return u / max(1.0, float(norm(u)))


def _wrong_projection(answer: Any) -> Feedback:
    u, truth = validation.array("The pair (u, truth)", answer, (2, 2))
    if norm(truth) > 1 + 1e-9:
        return wrong("The truth must be feasible: keep its length at most 1.")
    if norm(u) <= 1:
        return wrong("A point inside the disc needs no projection. Put u outside it.")
    before, after = ((point - truth) ** 2 @ [10, 1] for point in (u, _rescale(u)))
    change = f"takes the squared distance from {before:.2f} to {after:.2f}"
    if after <= before + 1e-9:
        return wrong(f"Rescaling {change}. Let u and the truth agree in the costly coordinate.")
    return right(f"Rescaling {change}.")


def _unvisited(answer: Any) -> Feedback:
    played, asked = pair = validation.array("The pair (played, asked)", answer, (2, 1000, 2))
    if norm(pair, axis=-1).max() > 1 + 1e-9:
        return wrong("Keep every context's length at most 1.")
    steps = played[:, :, None] * played[:, None]
    matrices = np.eye(2) + steps.cumsum(axis=0) - steps
    total, bound = np.einsum("ti,tij,tj", asked, inv(matrices), asked), 4 * np.log(501)
    sums = f"The squared widths add up to {total:,.1f}, and the lemma allows {bound:.1f}."
    if total <= bound:
        return wrong(f"{sums} Ask about a direction that is never played.")
    return right(sums)


def _reward_radius(x: Floats, rewards: Floats, delta: float, *, stale: bool = False) -> float:
    dim = x.shape[1]
    theta, z, gamma = np.full(dim, 0.5), np.eye(dim), dim / 4 - np.log(delta) / 2
    for context, reward in zip(x, rewards, strict=True):
        error, grown = theta @ context - reward, z + np.outer(context, context)
        gamma += error**2 * context @ solve(z if stale else grown, context)
        theta, z = theta - error * solve(grown, context), grown
    return float(gamma)


def _false_support(answer: Any) -> Feedback:
    truth = np.full((3, 8), 1 / 3)
    truth[:, 0] = clinic().weights[0, 1, :, 0]
    estimator = Conversion("linear", n_states=3, dim=8, support=answer)
    lost = estimator.track(*draw_samples("linear", truth, samples=30_000), truth) > 1
    if not lost.any():
        return wrong("The set kept the truth. A promise is harmless if it lists too many columns.")
    return right(f"The set lost the truth at sample {lost.argmax() + 1:,}.")


EXERCISES: dict[str, Judge] = {
    "rank-one": Function(
        lambda rng: (inv(_matrix(rng)), rng.normal(size=3)),
        lambda m, x: inv(inv(m) + np.outer(x, x)),
        "With v = Z⁻¹x, subtract the outer product of v with itself, divided by 1 + xᵀv.",
        {
            "The divisor 1 + xᵀZ⁻¹x is missing.": lambda m, x: m - np.outer(m @ x, m @ x),
            "More data makes the inverse smaller: check the sign.": (
                lambda m, x: 2 * m - inv(inv(m) + np.outer(x, x))
            ),
            "v @ v is a number, whatever is transposed. For the matrix use np.outer(v, v).": (
                lambda m, x: m - x @ m @ m @ x / (1 + x @ m @ x)
            ),
        },
        rule=_never_inverts,
    ),
    "project": Function(
        lambda rng: (rng.normal(size=3) * rng.choice([0.2, 2]), _matrix(rng)),
        _project,
        "Return u if it is inside. Otherwise find the μ > 0 at which (Z + μI)⁻¹Zu has length 1.",
        {
            "Rescaling is the Euclidean projection. Z must have a say.": lambda u, z: _rescale(u),
            "Rescaling ignores Z, and a point inside should not move.": lambda u, z: u / norm(u),
        },
        tolerance=1e-3,  # a general solver, such as SLSQP, stops this far off
    ),
    "wrong-projection": _wrong_projection,
    "highest": Function(
        lambda rng: (rng.normal(size=3), _matrix(rng), rng.uniform(2, 9), rng.random(3)),
        lambda w, z, gamma, x: w @ x + np.sqrt(gamma * x @ solve(z, x)),
        "Add √γ times the width √(xᵀZ⁻¹x) to the centre's prediction.",
        {
            "γ is the radius squared: take its root.": (
                lambda w, z, gamma, x: w @ x + gamma * np.sqrt(x @ solve(z, x))
            ),
            "More data should narrow the interval: the width uses the inverse of Z.": (
                lambda w, z, gamma, x: w @ x + np.sqrt(gamma * x @ z @ x)
            ),
            "That is the error bar alone. Add the centre's prediction.": (
                lambda w, z, gamma, x: np.sqrt(gamma * x @ solve(z, x))
            ),
        },
    ),
    "shadow": Function(
        lambda rng: (_matrix(rng, 4), rng.uniform(2, 9)),
        lambda z, gamma: gamma * inv(z)[:2, :2],
        "The shadow must give the set's own error bar for every x that is zero past entry 2.",
        {
            "That is a slice, and too small. Invert first, and then take the block.": (
                lambda z, gamma: gamma * inv(z[:2, :2])
            ),
            "The radius is missing: multiply by γ.": lambda z, gamma: inv(z)[:2, :2],
        },
    ),
    "unvisited": _unvisited,
    "conversion-center": Function(
        lambda rng: (rng.random((9, 2)), rng.random((9, 3))),
        lambda x, c: solve(np.eye(2) + x.T @ x, x.T @ c).T,
        "The centre is CᵀXZ⁻¹, with Z = I + XᵀX.",
        {
            "That is the transpose. W has one row for each next state.": (
                lambda x, c: solve(np.eye(2) + x.T @ x, x.T @ c)
            ),
            "The regulariser is missing: Z = I + XᵀX.": lambda x, c: solve(x.T @ x, x.T @ c).T,
        },
    ),
    "reward-radius": Function(
        lambda rng: (rng.dirichlet([1, 1], 20), rng.integers(2, size=20), rng.uniform(0.01, 0.2)),
        _reward_radius,
        "For each sample find the error, grow Z, and then update both θ and γ with the new Z.",
        {
            "γ's increment uses Z after the context is added, not before.": (
                lambda x, rewards, delta: _reward_radius(x, rewards, delta, stale=True)
            ),
            "For rewards the starting γ has only half of log(1/δ).": (
                lambda x, rewards, delta: _reward_radius(x, rewards, delta**2)
            ),
        },
    ),
    "false-support": _false_support,
}
